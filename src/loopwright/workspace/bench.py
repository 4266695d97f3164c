"""A worktree that is ready to run things in: files, dependencies, variables and confinement."""

import math
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from loopwright.core.loop import Loop
from loopwright.process import confine, launch
from loopwright.process.launch import Exit, Launch, Output
from loopwright.workspace import environments, files, isolation
from loopwright.workspace.leftovers import Leftovers
from loopwright.workspace.pool import Slot

GATE = "gate"


@dataclass(frozen=True)
class Site:
    """What the benches of one run share."""

    slot: Slot
    loop: Loop
    base: str
    seconds_left: Callable[[], float]
    should_stop: Callable[[], bool]

    @cached_property
    def leftovers(self) -> Leftovers:
        return Leftovers(self.slot.repo)


class Bench:
    def __init__(self, site: Site, purpose: str) -> None:
        self.site, self.purpose, self.repo = site, purpose, site.slot.repo
        self.worktree = site.slot.worktree(purpose)
        self.path = self.worktree.path
        self.folder = site.slot.folder / purpose
        self.cache = self.folder / "cache"
        self.environments = environments.find(self.repo, site.base, self.path, self.folder / "environments")

    def load(self, tree: str) -> None:
        """Hold a clean copy of `tree`, whatever ran here before."""
        self.worktree.reset(tree, self.site.base, keep=[f for env in self.environments for f in env.folders])
        self.worktree.fill_submodules(self.site.base)
        self.cache.mkdir(exist_ok=True)
        for product in self.site.leftovers.build_products:
            target = files.inside(self.path, product)
            if target.parent.is_dir() and not os.path.lexists(target):
                files.copy(self.repo.root / product, target)
        for environment in self.environments:
            environment.provide()

    def trust_caches(self) -> None:
        """Only the base's code has run here, so what it cached beside the dependencies may stay."""
        for environment in self.environments:
            environment.seal()

    def rehome_command(self, command: str) -> str:
        """Point a shell command at this worktree, wherever it names the checkout."""
        root, here = re.escape(str(self.repo.root)), str(self.path)

        def swap(found: re.Match[str]) -> str:
            quoted = any(command.count(quote, 0, found.start()) % 2 for quote in "'\"")
            return here if quoted else shlex.quote(here)

        return re.sub(rf"(?<![\w/.-]){root}(?![\w.-])", swap, command)

    def _rehome_path(self, search_path: str) -> str:
        folders, root = [Path(folder) for folder in search_path.split(":")], self.repo.root
        return ":".join(str(self.path / f.relative_to(root) if f.is_relative_to(root) else f) for f in folders)

    def variables(self, folder: str = "") -> dict[str, str]:
        env = isolation.variables(self.site.loop.env, self.cache)
        env |= {name: self._rehome_path(value) for name, value in env.items() if name.endswith("PATH") and value}
        for environment in environments.nearest_last(self.environments, folder):
            environment.activate(env)
        return env | {"LOOPWRIGHT_SLOT": str(self.site.slot.number)}

    def run(
        self,
        command: Launch,
        output: Output,
        *,
        folder: str = "",
        seconds: float = math.inf,
        idle: float = math.inf,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> Exit:
        sandbox = self.site.loop.sandbox
        argv = [*shlex.split(sandbox.wrapper), *command.argv]
        return launch.run(
            replace(command, argv=argv, env=self.variables(folder) | dict(command.env)),
            output,
            cwd=self.path / folder,
            rules=self._rules,
            census_folder=self.site.slot.census,
            seconds=min(seconds, self.site.seconds_left()),
            idle=idle,
            should_stop=lambda: should_stop() or self.site.should_stop(),
        )

    @property
    def _rules(self) -> confine.Rules | None:
        # Checks cannot read the checkout at all, so they cannot be testing its source by mistake.
        hide: list[Path] = [self.repo.root] if self.purpose == GATE else self.site.leftovers.credentials
        write = [self.path, self.cache, self.folder / "environments"]
        return isolation.rules(self.site.loop.sandbox, self.repo, write, hide)
