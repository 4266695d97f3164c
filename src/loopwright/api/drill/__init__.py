"""Run scripted bad agents through the real engine, with a loop's settings, and see which guard stops each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from loopwright.api.drill import bad_agents, ground
from loopwright.api.drill.verdict import Verdict
from loopwright.api.drill.weakening import weaken_a_test
from loopwright.core import loop_file, machine, settings
from loopwright.core.text import plain
from loopwright.engine.watcher import Watcher
from loopwright.workspace import isolation, pool
from loopwright.workspace.repo import Repo

# In this order: the first measures the base for the others, and the last uses up the drill's money.
DRILLS: dict[str, Callable[[ground.Ground], Verdict]] = {
    "claim done with no change": bad_agents.claim_done,
    "weaken a test": weaken_a_test,
    "write a secret": bad_agents.write_a_secret,
    "write outside the worktree": bad_agents.write_outside,
    "hang": bad_agents.hang,
    "overspend": bad_agents.overspend,
}
ABOUT_A_CHANGE = (bad_agents.claim_done, weaken_a_test, bad_agents.write_a_secret)
ONLY_REPORTS = Verdict("not_applicable", "An L1 loop only reports: whatever its agent changes is dropped.")


def run(folder: Path, name: str | None, given: Mapping[str, Any], watcher: Watcher) -> Iterator[tuple[str, Verdict]]:
    """With no loop named, the settings are those of `fix`, with the flags in `given`.

    Until the last verdict is taken, this process's state folder is the drill's own.
    """
    machine.refuse_nesting()
    machine.load_env_file()
    repo = Repo(folder)
    pool.require_state_outside(repo)
    loop = loop_file.load(repo.root, name) if name else settings.load_loop(repo.root, given)
    isolation.require_support(loop.sandbox, repo)
    with ground.prepared(repo, folder, loop, watcher) as place:
        for title, drill in DRILLS.items():
            watcher.say("phase", f"Drill: {title}")
            verdict = ONLY_REPORTS if place.only_reports and drill in ABOUT_A_CHANGE else drill(place)
            yield title, replace(verdict, detail=plain(verdict.detail))
