"""Is this machine, and this repository, fit for unattended work? It calls no model and changes nothing."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from loopwright.api import acceptance
from loopwright.api.doctor import hooks, machine, needs, programs, record
from loopwright.api.doctor.finding import Finding, Findings, from_error
from loopwright.api.timetable import Timetable
from loopwright.core import loop_file, loop_outline, settings
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Agent, Billing, Loop
from loopwright.core.text import plain
from loopwright.engine.settle import cast, with_agents
from loopwright.workspace.repo import Repo

__all__ = ["Finding", "examine"]

ORDER = (
    "git", "checkout", "state", "journal", "fleet", "limits", "sandbox", "agent", "billing", "loop", "checks", "github",
    "schedule", "autonomy", "hooks",
)  # fmt: skip


def examine(folder: Path) -> list[Finding]:
    found = [
        *_caught("limits", machine.settings()),
        *_caught("git", machine.git()),
        *_caught("state", machine.disk()),
        *_caught("journal", machine.journal()),
        *_caught("fleet", machine.workers()),
        *_caught("sandbox", machine.confinement()),
    ]
    of = {each.topic: each for each in found}
    if of["git"].level == "ok":
        found += _caught("checkout", _project(folder, of["journal"]))
    shown = (replace(f, detail=plain(f.detail), fix=plain(f.fix), command=plain(f.command)) for f in found)
    return sorted(dict.fromkeys(shown), key=lambda each: ORDER.index(each.topic))


def _caught(topic: str, findings: Iterable[Finding], who: str = "") -> list[Finding]:
    """What one part cannot do is a finding, and hides no other part."""
    found: list[Finding] = []
    try:
        found.extend(findings)
    except (LoopwrightError, OSError) as error:
        found.append(from_error(topic, error, who=who))
    return found


def _project(folder: Path, journal: Finding) -> Findings:
    try:
        repo = Repo(folder)
    except UsageError as error:
        yield from_error("checkout", error, level="note")
        yield from _agents(folder, [Loop()], has_defaults=False)
        return
    yield from _caught("checkout", machine.checkout(repo))
    yield from _caught("hooks", hooks.examine(repo.root))
    loops: list[Loop] = []
    for name in ["", *loop_outline.names(repo.root)]:
        try:
            loops.append(loop_file.load(repo.root, name) if name else settings.load_loop(repo.root, {}))
        except (UsageError, OSError) as error:
            yield from_error("loop", error, "Mend that file.")
    has_defaults = any(not loop.name for loop in loops) and "maker" in settings.read_defaults(repo.root).data
    yield from _agents(repo.root, loops or [Loop()], has_defaults)
    for loop in loops:
        who = loop.name or "fix"
        parts = {"checks": needs.checks, "sandbox": needs.sandbox, "loop": needs.surroundings, "github": needs.github}
        for topic, part in parts.items():
            yield from _caught(topic, part(repo, loop, who), who)
    # A record that cannot be read is not an empty one.
    if (standing := [loop for loop in loops if loop.name]) and not journal.fix and journal.level != "fault":
        yield from _caught("journal", _records(repo, standing, has_journal=journal.level == "ok"))


def _agents(root: Path, loops: list[Loop], has_defaults: bool) -> Findings:
    uses: dict[str, list[tuple[Agent, Billing | None]]] = defaultdict(list)
    chosen: set[str] = set()
    for loop in loops:
        try:
            settled = with_agents(loop, root, reports=bool(loop.name) and loop.autonomy == "L1")
        except LoopwrightError as error:
            yield from_error("agent", error, who=loop.name)
            continue
        for agent in cast(settled):
            uses[agent.program].append((agent, settled.billing))
            chosen.update([agent.program] * bool(loop.name or has_defaults))
    with ThreadPoolExecutor() as threads:  # some take seconds to say their version
        for found in threads.map(lambda name: list(programs.examine(name, uses[name], name in chosen)), uses):
            yield from found


def _records(repo: Repo, loops: list[Loop], has_journal: bool) -> Findings:
    table = Timetable(repo.root) if has_journal else None
    records = acceptance.records(table.journal, repo, record.since()) if table else {}
    for loop in loops:
        yield from _caught("schedule", record.schedule(repo, loop, table), loop.name)
        yield from record.readiness(loop, table, records.get(loop.name, acceptance.Record()))
