"""One pass: reconcile, discover, work, remember, tell."""

import time
from contextlib import suppress
from dataclasses import replace

from loopwright.core import timing
from loopwright.core.errors import Interrupted, LoopwrightError, UsageError
from loopwright.core.locks import try_lock
from loopwright.core.loop import Loop
from loopwright.core.records import Event, Outcome, Run, Task
from loopwright.core.text import plain
from loopwright.deliver import branch, landing
from loopwright.discover import commits
from loopwright.engine import start
from loopwright.engine.standing import reporting, telling
from loopwright.engine.standing.discovery import Found, discover
from loopwright.engine.standing.dispatch import Dispatcher
from loopwright.engine.standing.shift import Shift
from loopwright.engine.watcher import Watcher
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

REVERTS_SOUGHT = 50


def run_pass(journal: Journal, repo: Repo, loop: Loop, watcher: Watcher, by_a_person: bool) -> Shift:
    """Raises UsageError for a loop that cannot run as it is written."""
    shift = Shift(journal, repo, loop, watcher, by_a_person, start.new_id(journal))
    book, began = shift.book, time.time()
    with try_lock(repo.state / "passes" / f"{loop.name}.lock") as won:
        state = book.state()
        shift.skipped = _why_not(shift) if won else "Skipped: another pass of this loop is under way."
        if shift.skipped:
            book.set(last_note=shift.skipped)
            return shift
        is_continuation = bool(state.wake_at) and not by_a_person and not _slot_has_come(loop, state.last_pass, began)
        if not is_continuation:
            clock = loop.limits.stop_at
            book.set(halted="", stop_by=timing.next_time_of_day(clock, loop.timezone, began) if clock else None)
        with suppress(Interrupted):
            _work(shift)
        shift.wake(shift.brake.lifts_at if shift.brake and shift.waiting else None)
        if not watcher.stop.is_set():
            book.set(last_pass=began, wake_at=shift.wake_at, last_note=shift.note)
            if all(run.outcome != Outcome.ERROR for run in shift.runs):
                book.set(last_success=began)
        telling.tell(shift, since=began)
    return shift


def find_work(shift: Shift) -> tuple[str, Found]:
    """Settle the loop against the base as it now is, and discover. Nothing is stored."""
    loop, repo = shift.loop, shift.repo
    branch.require_free_names(repo)
    name = landing.base_branch(repo, loop.base)
    landing.fetch(repo, name)
    base = landing.tip(repo, name, is_merging=loop.autonomy == "L3")
    lists = tuple(f"/{source.tasks}" for source in loop.discover if source.tasks)
    loop = start.with_agents(replace(loop, base=name, deny=loop.deny + lists), repo.root, reports=loop.autonomy == "L1")
    needs_checks = loop.autonomy != "L1" or any(source.red for source in loop.discover)
    shift.loop = start.with_checks(loop, repo, base, repo.root) if needs_checks else replace(loop, checks=())
    if loop.autonomy != "L1":
        start.require_judges(shift.loop)
    return base, discover(repo, shift.loop, base, shift.book.state(), shift.spare_id, shift.watcher)


def _work(shift: Shift) -> None:
    try:
        base, found = find_work(shift)
    except UsageError:
        raise
    except LoopwrightError as error:
        _record_failed_read(shift, error)
        return
    events = [each.item.key for each in shift.book.items() if each.item.key.startswith(commits.PREFIX)]
    shift.book.record(found.items, lasting=set(events), seen_commit=base)
    if shift.loop.autonomy == "L1":
        reporting.report(shift, base, found)
    else:
        _notice_reverts(shift, base)
        Dispatcher(shift, base, found).work()


def _why_not(shift: Shift) -> str:
    loop, state = shift.loop, shift.book.state()
    if state.is_disabled:
        return f"It is disabled. Turn it on with `loopwright enable {loop.name}`."
    if timing.has_expired(loop.until, loop.timezone, time.time()):
        return f"It expired on {loop.until} (`until`)."
    if state.halted and not shift.by_a_person:
        return f"It has stopped: {state.halted} Then type `loopwright enable {loop.name}`."
    return ""


def _slot_has_come(loop: Loop, last_pass: float | None, now: float) -> bool:
    return bool(loop.schedule) and timing.next_slot(loop.schedule, loop.timezone, last_pass or 0) <= now


def _record_failed_read(shift: Shift, error: LoopwrightError) -> None:
    """It is a run like any other, so that no view can take it for "all clear"."""
    repo, journal = shift.repo, shift.journal
    run = Run(shift.spare_id, str(repo.root), shift.loop.name, "Find work", repo.resolve("HEAD") or "", time.time())
    run.phase, run.outcome, run.reason = "done", Outcome.ERROR, plain(f"Discovery failed, so nothing is known: {error}")
    start.store(journal, repo, start.Start(run, shift.loop_of_run(), Task("report")))
    journal.log(Event(run.id, time.time(), "outcome", f"{run.outcome}: {run.reason}"))
    shift.ended(run)


def _notice_reverts(shift: Shift, base: str) -> None:
    for run in shift.journal.merged(shift.book.repo, shift.loop.name, REVERTS_SOUGHT):
        if run.merged and landing.is_reverted(shift.repo, run.merged, base):
            with shift.journal.database.transaction():
                shift.book.set(demoted=f"the merge of run {run.id} was reverted")
                run.outcome, run.reason = Outcome.FAILED, f"It was merged as {run.merged[:8]}, and then reverted."
                shift.journal.save(run)
