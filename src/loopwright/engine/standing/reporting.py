"""L1: one report over all that changed."""

import time

from loopwright.core.records import Outcome, Run, Task
from loopwright.core.text import count
from loopwright.engine import ownership, start
from loopwright.engine.advance import drive
from loopwright.engine.session import Session
from loopwright.engine.standing import brakes
from loopwright.engine.standing.discovery import Found
from loopwright.engine.standing.shift import Shift

MOST_ITEMS = 100
"""In one report. The rest wait for the next."""


def report(shift: Shift, base: str, found: Found) -> None:
    journal, loop, book = shift.journal, shift.loop, shift.book
    for old in journal.with_outcome(book.repo, [None, Outcome.INTERRUPTED]):
        if old.loop == loop.name and old.phase != "done" and not journal.stop_requested(old.id):
            _drive(shift, old)  # its answer may be paid for already
    tracked = book.items()
    changed = [each.item for each in tracked if each.is_pending]
    resolved = [each.item for each in tracked if (each.gone_at or each.item.is_done) and each.handled]
    resolved = [item for item in resolved if book.items(item.key)[0].state != "done"]
    has_news = bool(changed or resolved) or (
        bool(loop.context) and found.context_fingerprint != book.state().seen_context
    )
    if not has_news or shift.watcher.stop.is_set() or any(run.outcome != Outcome.REPORTED for run in shift.runs):
        return
    shift.brake = brakes.on_any_call(journal, loop, book.state()) or brakes.on_new_run(journal, shift.repo, loop, 0)
    if shift.brake:
        shift.waiting = max(1, len(changed))
        return
    standing = [each for each in tracked if each.handled and each.state != "done"]
    previous = "\n".join(f"{each.item.key} [{each.state}] {each.item.title}: {each.note}" for each in standing)
    task = Task("report", loop.instruction, "", changed[:MOST_ITEMS], resolved, previous, found.context)
    title = changed[0].title if not loop.discover else f"Report on {count(len(task.items) + len(resolved), 'change')}"
    run = Run(shift.spare_id, book.repo, loop.name, title, base, time.time(), item=found.context_fingerprint)
    _drive(shift, run, start.Start(run, shift.loop_of_run(), task))
    if len(changed) > MOST_ITEMS and shift.runs[-1].outcome == Outcome.REPORTED:
        shift.spare_id = start.new_id(journal)
        report(shift, base, found)


def _drive(shift: Shift, run: Run, planned: start.Start | None = None) -> None:
    with ownership.claim(run.id, wait=1) as won:
        if won:
            if planned:
                start.store(shift.journal, shift.repo, planned)
            shift.ended(drive(Session(shift.journal, shift.repo, run, shift.watcher)))
            shift.wake(shift.runs[-1].resets_at)
