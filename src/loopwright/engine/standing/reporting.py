"""L1: one report over all that changed."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import takewhile

from loopwright.core import fleet
from loopwright.core.loop import Loop
from loopwright.core.records import Item, Outcome, Run, Task
from loopwright.core.text import count, moment
from loopwright.engine import ownership, start
from loopwright.engine.standing import brakes
from loopwright.engine.standing.brakes import Brake
from loopwright.engine.standing.discovery import Found
from loopwright.engine.standing.shift import Shift
from loopwright.journal.loops import Tracked

MOST_ITEMS = 100
"""In one report. The rest wait for the next."""
FIRST_BACKOFF, LONGEST_BACKOFF = 15 * 60, 12 * 3600


def report(shift: Shift, base: str, found: Found) -> None:
    journal, loop, book = shift.journal, shift.loop, shift.book
    recent = [run for run in journal.latest_of(book.repo, loop.name, 20) if run.item]  # not the failed reads
    unfinished = [
        run for run in takewhile(lambda run: run.outcome != Outcome.REPORTED, recent) if _is_report(shift, run)
    ]
    if unfinished and _may_be_paid_for(shift, unfinished[0]):
        _drive(shift, unfinished[0].id)
        if not shift.runs or shift.runs[-1].outcome != Outcome.REPORTED:
            return
        unfinished = []
    tracked = book.items()
    changed = [each.item for each in tracked if each.is_pending]
    task = task_for(loop, changed, tracked, found)
    has_new_context = bool(loop.context) and found.context_fingerprint != book.state().seen_context
    if not (changed or task.resolved or has_new_context) or shift.watcher.stop.is_set():
        return
    shift.brake = brakes.on_any_call(journal, loop, book.state()) or brakes.on_new_run(journal, shift.repo, loop, 0)
    if not shift.brake and not shift.by_a_person and (pause := _backoff(unfinished)):
        shift.brake = pause
        shift.runs.append(unfinished[0])  # that failure still stands, and this pass must not look like a recovery
    if shift.brake:
        shift.waiting = max(1, len(changed))
        return
    title = f"Report on {count(len(task.items) + len(task.resolved), 'change')}"
    title = changed[0].title if changed and not loop.discover else title
    run = Run(shift.spare_id, book.repo, loop.name, title, base, time.time(), item=found.context_fingerprint)
    for old in unfinished:
        _supersede(shift, old, run)
    _drive(shift, run.id, start.Start(run, shift.loop_of_run(), task))
    if len(changed) > MOST_ITEMS:
        shift.waiting, shift.brake = len(changed) - MOST_ITEMS, Brake(f"One report takes {MOST_ITEMS} items.")


def task_for(loop: Loop, changed: Sequence[Item], tracked: Sequence[Tracked], found: Found) -> Task:
    standing = [each for each in tracked if each.handled and each.state != "done"]
    resolved = [each.item for each in standing if each.gone_at or each.item.is_done]
    previous = "\n".join(f"{each.item.key} [{each.state}] {each.item.title}: {each.note}" for each in standing)
    return Task("report", loop.instruction, "", list(changed[:MOST_ITEMS]), resolved, previous, found.context)


def _is_report(shift: Shift, run: Run) -> bool:
    """The loop may have been at L2 before."""
    return shift.journal.get(run.id, "task", Task)[0].kind == "report"


def _may_be_paid_for(shift: Shift, run: Run) -> bool:
    is_cut_off = run.outcome in (None, Outcome.INTERRUPTED) and not shift.journal.stop_requested(run.id)
    return run.phase == "deliver" or (is_cut_off and run.phase != "done")


def _backoff(unfinished: Sequence[Run]) -> Brake | None:
    """The next pass tries again. After that, a reporter that keeps failing is not paid at every pass."""
    failures = [run for run in unfinished if run.outcome in (Outcome.ERROR, Outcome.LIMIT) and not run.resets_at]
    if len(failures) < 2:
        return None
    until = failures[0].created + min(FIRST_BACKOFF * 2 ** (len(failures) - 2), LONGEST_BACKOFF)
    said = f"{len(failures)} reports in a row failed, so the next waits for {moment(until)}. See run {failures[0].id}."
    return Brake(said) if time.time() < until else None


def _supersede(shift: Shift, old: Run, new: Run) -> None:
    """Resumed later, it would be paid for again, and would file a stale report."""
    with ownership.claim(old.id) as won:
        if won and old.phase != "done":
            old.phase, old.outcome = "done", old.outcome or Outcome.INTERRUPTED
            old.reason = f"{old.reason} Run {new.id} took over its items.".strip()
            shift.journal.save(old)


def _drive(shift: Shift, run_id: str, planned: start.Start | None = None) -> None:
    # A pass with nothing new does not pay for importing the engine.
    from loopwright.engine.advance import drive
    from loopwright.engine.session import Session

    journal = shift.journal
    with ExitStack() as claim:
        if not claim.enter_context(ownership.claim(run_id, wait=1)):
            shift.skipped = f"Skipped: run {run_id} is writing the report."
            return
        if planned:
            start.store(journal, shift.repo, planned)
        if (run := journal.run(run_id)).phase != "done" and fleet.has_workers():
            from loopwright.engine import delegation

            run = delegation.hand_over(journal, shift.repo, run_id, shift.watcher, claim.pop_all())
        elif run.phase != "done":
            run = drive(Session(journal, shift.repo, run, shift.watcher))
        shift.ended(run)
        shift.wake(run.resets_at)
