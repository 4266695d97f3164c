"""A worktree that is ready to run things in: files, dependencies, variables and confinement."""

import math
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from loopwright.core import paths
from loopwright.core.errors import Interrupted, OutOfTime
from loopwright.core.loop import Loop
from loopwright.core.text import clip
from loopwright.process import confine, launch
from loopwright.process.launch import Exit, Launch, Output, shell
from loopwright.workspace import environments, furnish, holdout, isolation, services
from loopwright.workspace.environments.base import Environment, InstallError, Place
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
    note: Callable[[str], None]

    @cached_property
    def leftovers(self) -> Leftovers:
        return Leftovers(self.slot.repo)

    @cached_property
    def copies(self) -> list[str]:
        return self.leftovers.matching(self.loop.copy)

    @cached_property
    def held(self) -> holdout.Held:
        return holdout.find(self.slot.repo, self.base, self.loop)

    @contextmanager
    def services(self, logs: Path) -> Iterator[None]:
        if not self.loop.services:
            yield
            return
        self.note("starting the services")
        worktree = self.slot.worktree("services")
        worktree.reset(self.base, self.base)
        furnish.copy_in(worktree, self.copies, lambda _: False)
        env = isolation.granted_variables(self.loop.env, self.slot.number, for_checks=False)
        output = Output(logs)
        with services.running(self.slot, self.loop.services, worktree.path, env, output, self.must_end, self.note):
            yield

    def must_end(self) -> None:
        """For a wait with no process of its own to end: raise if the run was stopped or is out of time."""
        if self.should_stop():
            raise Interrupted
        if self.seconds_left() <= 0:
            raise OutOfTime("The run's time ran out while it was waiting for its services, or for its turn.")


class Bench:
    def __init__(self, site: Site, purpose: str) -> None:
        self.site, self.purpose, self.repo = site, purpose, site.slot.repo
        self.worktree = site.slot.worktree(purpose)
        self.path = self.worktree.path
        self.folder = site.slot.folder / purpose
        self.cache, self.private = self.folder / "cache", self.folder / "environments"
        self.environments: list[Environment] = []
        self.rewritten: list[str] = []
        """Tracked files that the last install wanted to change, such as a lockfile that is behind."""
        self._shows_holdout = False

    def load(self, tree: str, granted: Sequence[str] = (), with_holdout: bool = False) -> None:
        """Hold a clean copy of `tree`, whatever ran here before. An agent sees only the credentials `granted`."""
        site = self.site
        changed = [change.path for change in self.repo.changes(site.base, tree)]
        in_base = self.repo.files(site.base)
        tracked = [*in_base, *(path for path in changed if path not in in_base)]
        place = Place(self.repo.root, self.path, self.private, tracked, changed, site.loop.checks or (), self._install)
        self.environments = environments.find(place)
        kept = [folder for environment in self.environments for folder in environment.kept]
        self._shows_holdout = with_holdout
        tree = self._lay_out(tree, kept)
        self.worktree.fill_submodules(site.base)
        for folder in (self.cache, self.private):
            folder.mkdir(exist_ok=True)

        def is_withheld(path: str) -> bool:
            if not with_holdout and any((self.repo.root / path).is_relative_to(held) for held in site.held.places):
                return True
            return paths.is_credential(path) and self.purpose != GATE and not paths.matches(granted, path)

        furnish.copy_in(
            self.worktree, [*site.leftovers.build_products, *site.copies, *site.held.untracked], is_withheld
        )
        self._has_installed, self.rewritten = False, []
        try:
            setup = shell(self.rehome_command(site.loop.setup)) if site.loop.setup else None
            furnish.install(self.environments, (lambda: self._install(setup, "")) if setup else None)
        except InstallError:
            if self.purpose == GATE:
                raise  # an agent goes on without, since mending the manifest may be its job
        finally:
            if self._has_installed or site.copies or self.purpose != GATE:
                self.rewritten = furnish.disown(self.worktree, tree, kept)

    def _lay_out(self, tree: str, kept: Sequence[str]) -> str:
        """Reset the worktree, without the held-out files and without the history that holds them."""
        base = self.site.base
        if self._shows_holdout or not (withheld := dict.fromkeys(self.site.held.tracked)):
            self.worktree.reset(tree, base, keep=kept)
            return tree
        tree = self.repo.edited(tree, withheld)
        base = self.repo.commit(self.repo.edited(self.repo.tree_of(base), withheld), None, "The base\n")
        self.worktree.reset(tree, base, keep=kept)
        self.worktree.stand_alone(base, tree)
        return tree

    def trust_caches(self) -> None:
        """Only the base's code has run here, so what it cached beside the dependencies may stay."""
        for environment in self.environments:
            environment.seal()

    def rehome_command(self, command: str) -> str:
        """Point a shell command at this worktree, wherever it names the checkout or the user's Python."""
        moves = {str(self.repo.root): str(self.path)}
        for theirs, ours in (pair for environment in self.environments for pair in environment.replaces):
            named = re.findall(rf"{re.escape(str(theirs))}/([\w.-]+)", command)
            moves |= {str(theirs / name): str(ours / name) for name in named if (ours / name).exists()}

        def swap(found: re.Match[str]) -> str:
            quoted = any(command.count(quote, 0, found.start()) % 2 for quote in "'\"")
            return moves[found[0]] if quoted else shlex.quote(moves[found[0]])

        either = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
        return re.sub(rf"(?<![\w/.-])(?:{either})(?![\w.-])", swap, command)

    def variables(self, folder: str = "", cache: Path | None = None) -> dict[str, str]:
        slot, cache = self.site.slot, cache or self.cache
        env = isolation.variables(cache) | services.names(slot)
        env |= isolation.granted_variables(self.site.loop.env, slot.number, for_checks=self.purpose == GATE)
        env |= {name: self._rehome_path(value) for name, value in env.items() if name.endswith("PATH") and value}
        if (npmrc := Path.home() / ".npmrc") in isolation.granted_paths(self.repo, self.site.loop.sandbox.read):
            env["npm_config_userconfig"] = str(npmrc)
        for environment in environments.nearest_last(self.environments, folder):
            environment.activate(env, cache)
        return env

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
        argv = [*shlex.split(self.site.loop.sandbox.wrapper), *command.argv]
        return launch.run(
            replace(command, argv=argv, env=self.variables(folder) | dict(command.env)),
            output,
            cwd=self.path / folder,
            rules=self._rules(),
            census_folder=self.site.slot.census,
            seconds=min(seconds, self.site.seconds_left()),
            idle=idle,
            should_stop=lambda: should_stop() or self.site.should_stop(),
        )

    def _rules(self) -> confine.Rules | None:
        site = self.site
        # Checks cannot read the checkout at all, so they cannot be testing its source by mistake.
        leftovers = site.leftovers
        secrets = (
            [""] if self.purpose == GATE else [*leftovers.credentials, *leftovers.tracked_credentials, *site.copies]
        )
        hide = [*(self.repo.root / path for path in secrets), *(() if self._shows_holdout else site.held.places)]
        rules = isolation.rules(site.loop.sandbox, self.repo, [self.path, self.cache, self.private], hide)
        if rules and site.held.tracked and not self._shows_holdout:
            rules["read"].remove(str(self.repo.common_dir / "objects"))
        return rules

    def _install(self, argv: Sequence[str], folder: str) -> None:
        # Installers have a cache of their own, which no agent or check can write to.
        cache, output = self.repo.state / "install-cache", Output(self.folder / "install")
        cache.mkdir(exist_ok=True)
        self._has_installed = True
        words = argv[2:] if argv[0] == "/bin/sh" else [Path(argv[0]).name, *argv[1:]]
        shown = " ".join(words).replace(f"{self.path}/", "").replace(str(self.path), ".")
        if "\n" not in shown:
            self.site.note(f"running `{shown}`")
        env = isolation.registry_variables() | self.variables(folder, cache) | {"UV_NO_SYNC": "0"}
        command = Launch(argv, env, write=[cache], erase=f"{self.path}/")
        ended = self.run(command, output, folder=folder, idle=self.site.loop.limits.idle)
        require_finished(ended, f"`{clip(shown, 200)}`")
        if ended.code:
            raise InstallError(
                f"`{clip(shown, 200)}` failed:\n{output.tail(1500)}\n",
                "Name the right command with --setup. A private registry may need `--sandbox read=~/.npmrc`.",
            )

    def _rehome_path(self, search_path: str) -> str:
        root = str(self.repo.root)
        folders = search_path.split(":")
        return ":".join(str(self.path) + f[len(root) :] if Path(f).is_relative_to(root) else f for f in folders)


def require_finished(ended: Exit, what: str) -> None:
    if ended.why == "stopped":
        raise Interrupted
    if ended.why == "timeout":
        raise OutOfTime(f"The run's time ran out while {what} was running.")
