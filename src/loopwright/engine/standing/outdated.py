"""`discover: outdated`: an item for each dependency of the base that has a newer release."""

import itertools
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from loopwright.core.home import run_folder
from loopwright.core.loop import Loop
from loopwright.core.records import Item
from loopwright.core.sources import Outdated
from loopwright.core.text import plain, some
from loopwright.discover import outdated
from loopwright.discover.outdated import node, python
from loopwright.discover.outdated.base import Said, Survey
from loopwright.engine.watcher import Watcher
from loopwright.process.launch import Launch, Output
from loopwright.workspace import isolation
from loopwright.workspace.bench import GATE, Bench, Site, require_finished
from loopwright.workspace.environments.base import contents
from loopwright.workspace.environments.node.environment import Node
from loopwright.workspace.environments.python.environment import Python
from loopwright.workspace.pool import take_slot
from loopwright.workspace.repo import Repo

DEADLINE = 300
"""For one question to a registry."""


def items(repo: Repo, loop: Loop, base: str, options: Outdated, run: str, watcher: Watcher) -> list[Item]:
    """Asked on the gates' own bench: confined, and only of the projects that a bump would be installed in."""
    isolation.require_support(loop.sandbox, repo)
    watcher.say("phase", f"{loop.name}: looking for newer releases of the dependencies of {base[:8]}")
    passed_over: dict[str, dict[str, None]] = {}
    undated: list[str] = []
    logs, numbers = run_folder(run) / "outdated", itertools.count()
    with take_slot(repo) as slot:
        site = Site(slot, loop, base, lambda: loop.limits.time, watcher.stop.is_set, lambda t: watcher.say("note", t))
        bench = Bench(site, GATE)
        bench.load(repo.tree_of(base))
        survey = Survey(
            bench.path,
            list(repo.files(base)),
            lambda argv, folder: _ask(bench, argv, folder, logs / str(next(numbers))),
            partial(outdated.is_ignored, patterns=options.ignore),
            lambda name, why: passed_over.setdefault(why, {}).update({name: None}),
            datetime.fromtimestamp(int(max(0, time.time() - options.min_age)), UTC) if options.min_age else None,
            undated.append,
        )
        bumps = list(node.bumps(survey, [each.folder for each in bench.environments if isinstance(each, Node)]))
        for environment in bench.environments:
            if isinstance(environment, Python):
                bumps += python.Project(survey, environment).bumps()
    for why, names in passed_over.items():
        watcher.say("note", plain(f"Not looked at, as {why}: {some(list(names), 10)}."))
    if undated:
        these = some(sorted(set(undated)), 10)
        watcher.say("note", plain(f"`min_age` is not applied, as the registry or an old pip gives no dates: {these}."))
    return outdated.items(bumps, options.ignore)


def _ask(bench: Bench, argv: Sequence[str], folder: str, logs: Path) -> Said:
    output = Output(logs)
    # As for an install: the registry's login, and a cache that no agent or check can write to.
    cache = bench.repo.state / "install-cache"
    cache.mkdir(exist_ok=True)
    env = isolation.registry_variables() | bench.variables(folder, cache)
    ended = bench.run(Launch(argv, env, write=[cache], split_stderr=True), output, folder=folder, idle=DEADLINE)
    require_finished(ended, "a package manager")
    out, err = (plain(contents(path).decode(errors="replace")) for path in (output.log, output.stderr))
    return Said(out, err, ended.code if ended.why == "exited" else 1)
