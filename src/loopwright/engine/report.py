"""The report phase of an L1 loop. The reporter reads a disposable copy, and nothing that it writes is kept."""

from dataclasses import dataclass, field
from typing import Any

from loopwright.core.errors import LoopwrightError
from loopwright.core.proposals import Proposal
from loopwright.core.records import Outcome, Reply
from loopwright.core.text import clip, one_line, plain
from loopwright.discover.commits import PREFIX
from loopwright.engine import prompts, proposing
from loopwright.engine.calls import Job, ask
from loopwright.engine.session import Session
from loopwright.engine.steps import Continue, Done, Step

STATES = ("open", "watching", "done")
SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "report": {"type": "string", "description": "Markdown. What needs a person comes first."},
        "items": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"id": {"type": "string"}, "state": {"enum": list(STATES)}, "note": {"type": "string"}},
                "required": ["id", "state"],
            },
        },
    },
    "required": ["report"],
}


@dataclass
class Report:
    text: str
    sorted_into: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For an item's id: its state and a note."""
    proposals: list[Proposal] = field(default_factory=list)


def write_report(session: Session) -> Step:
    offered = proposing.offer(session.loop.propose, session.task.items)
    job = Job(
        agent=session.loop.maker,
        role="reporter",
        attempt=1,
        name="",
        tree=session.repo.tree_of(session.run.base),
        prompt=lambda: prompts.for_reporter(session.task),
        schema=SCHEMA | {"properties": SCHEMA["properties"] | offered},
    )
    report = ask(session, job, _report, "report")
    session.journal.put(session.run.id, "report", report)
    session.run.report = report.text
    return Continue("deliver")


def file_report(session: Session) -> Step:
    """Only now do its items count as seen, so that a pass that fails reports them next time."""
    book, task, run = session.book, session.task, session.run
    if not (reports := session.journal.get(run.id, "report", Report)):
        raise LoopwrightError(f"Run {run.id} has no report.")
    run.report = reports[0].text + proposing.settle(session, reports[0].proposals)
    with session.journal.database.transaction():
        for item in task.items:
            # A commit is news once, and the loop's own instruction is nobody's to do.
            state = "done" if item.key.startswith(PREFIX) else "open" if session.loop.discover else "watching"
            book.update(item.key, handled=item.fingerprint, state=state, note="")
        for tracked in book.items():
            said = next(filter(None, map(reports[0].sorted_into.get, proposing.names_of(tracked.item))), None)
            if said and tracked.handled:
                book.update(tracked.item.key, state=said[0], note=said[1])
        for item in task.resolved:
            book.update(item.key, state="done")
        book.set(seen_context=run.item or "")
    return Done(Outcome.REPORTED, one_line(reports[0].text, 200))


def _report(reply: Reply) -> Report | None:
    result = reply.result or {}
    text, items = result.get("report"), result.get("items")
    if not isinstance(text, str) or not text.strip():
        return None
    report = Report(clip(plain(text).strip(), 30_000), proposals=proposing.read(result.get("proposals")))
    for said in items if isinstance(items, list) else ():
        if isinstance(said, dict) and (state := str(said.get("state")).lower()) in STATES:
            report.sorted_into[str(said.get("id"))] = state, one_line(str(said.get("note") or ""), 300)
    return report
