"""One pass: reconcile, discover, work, remember, tell."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from loopwright.core import fleet, timing
from loopwright.core.errors import ConflictError, Interrupted, LoopwrightError, UsageError
from loopwright.core.home import run_folder
from loopwright.core.loop import Loop
from loopwright.core.records import Event, Outcome, Run, Task
from loopwright.core.text import plain
from loopwright.deliver import branch, landing
from loopwright.discover import commits
from loopwright.engine import ownership, settle, start, travel
from loopwright.engine.standing import reporting, telling
from loopwright.engine.standing.discovery import RED, Found, discover
from loopwright.engine.standing.dispatch import Dispatcher, with_result
from loopwright.engine.standing.shift import READ_AGAIN_AFTER, Shift
from loopwright.engine.watcher import Watcher
from loopwright.journal.database import until_whole
from loopwright.journal.store import Journal
from loopwright.workspace import files
from loopwright.workspace.repo import Repo

FAILED_READ = "Find work"


def run_pass(journal: Journal, repo: Repo, loop: Loop, watcher: Watcher, by_a_person: bool) -> Shift:
    """Raises UsageError for a loop that cannot run as it is written."""
    shift = Shift(journal, repo, loop, watcher, by_a_person, start.new_id(journal))
    book, began = shift.book, time.time()
    with ownership.claim_in(repo, f"passes/{loop.name}") as won:
        journal.database.fence_by(ownership.name_in(repo, f"passes/{loop.name}"))
        state = book.state()
        shift.skipped = _why_not(shift) if won else "Skipped: another pass of this loop is under way."
        if shift.skipped:
            book.set(last_note=shift.skipped)
            return shift
        is_continuation = bool(state.wake_at) and not by_a_person and not _slot_has_come(loop, state.last_pass, began)
        if not is_continuation:
            clock = loop.limits.stop_at
            book.set(halted="", stop_by=timing.next_time_of_day(clock, loop.timezone, began) if clock else None)
        until_whole(lambda: _try(shift))
        _plan_waking(shift, state.wake_at)
        if not watcher.stop.is_set():
            book.set(last_pass=began, wake_at=shift.wake_at, last_note=shift.note)
            if all(run.outcome != Outcome.ERROR for run in shift.runs):
                book.set(last_success=began)
        until_whole(lambda: telling.tell(shift, since=began))
    return shift


def _try(shift: Shift) -> None:
    try:
        with suppress(Interrupted):
            _work(shift)
    finally:
        if shift.journal.exists(shift.spare_id):
            shift.spare_id = start.new_id(shift.journal)
        else:
            files.remove(run_folder(shift.spare_id))


def find_work(shift: Shift, is_preview: bool = False) -> tuple[str, Found]:
    """Settle the loop against the base as it now is, and discover. A preview stores nothing."""
    loop, repo = shift.loop, shift.repo
    branch.require_free_names(repo)
    if fleet.has_workers() and not is_preview:
        from loopwright.engine import delegation

        delegation.enlist(shift.journal, repo, loop)
    name = landing.base_branch(repo, loop.base)
    if shift.is_remote:
        base = landing.remote_tip(repo, name)
    else:
        landing.fetch(repo, name)
        base = landing.tip(repo, name, is_merging=loop.autonomy == "L3")
    lists = tuple(f"/{source.tasks}" for source in loop.discover if source.tasks)
    loop = settle.with_agents(
        replace(loop, base=name, deny=loop.deny + lists), repo.root, reports=loop.autonomy == "L1"
    )
    needs_checks = loop.autonomy != "L1" or any(source.red for source in loop.discover)
    shift.loop = settle.with_checks(loop, repo, base, repo.root) if needs_checks else replace(loop, checks=())
    if loop.autonomy != "L1":
        settle.require_judges(shift.loop)
    found = discover(repo, shift.loop, base, shift.book.state(), shift.spare_id, shift.watcher)
    if shift.follows_pulls:
        from loopwright.engine.standing import following  # other loops do not pay for importing the client

        found.items = following.follow(shift, found.items, is_preview)
    return base, found


def _work(shift: Shift) -> None:
    book = shift.book
    try:
        base, found = find_work(shift)
    except (LoopwrightError, OSError, UnicodeError) as error:
        if shift.watcher.stop.is_set():  # Ctrl-C also reached a helper program
            return
        if isinstance(error, UsageError) and shift.by_a_person:
            raise
        _record_failed_read(shift, error)
        return
    if base != book.state().seen_commit:
        _notice_reverts(shift, base)
    _notice_red_again(shift, base, found)
    book.record(found.items, events=commits.PREFIX, seen_commit=base)
    if shift.loop.autonomy == "L1":
        reporting.report(shift, base, found)
    else:
        Dispatcher(shift, base, found).work()
        if shift.loop.publish == "pr":
            _see_to_pulls(shift)


def _see_to_pulls(shift: Shift) -> None:
    from loopwright.engine.standing import following

    if shift.loop.autonomy == "L3" and any(each.thread.state == "open" for each in shift.book.items()):
        from loopwright.engine.standing import auto_merge

        auto_merge.merge_ready(shift)
    following.retire_questions(shift)
    following.tell(shift)


def _plan_waking(shift: Shift, planned: float | None) -> None:
    if shift.brake and shift.waiting:
        shift.wake(shift.brake.lifts_at)
    if shift.has_failed_read and planned and not shift.wake_at:  # the work that was waiting still is
        shift.wake(max(planned, time.time() + READ_AGAIN_AFTER))
    if shift.wake_at and shift.wake_at >= (shift.book.state().stop_by or math.inf):
        shift.wake_at = None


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


def _record_failed_read(shift: Shift, error: Exception) -> None:
    """It is a run like any other, so that no view can take it for "all clear". Failures in a row share one."""
    repo, journal, book = shift.repo, shift.journal, shift.book
    run = next(iter(journal.latest_of(book.repo, book.name, 1)), None)
    if not run or run.title != FAILED_READ or run.item or run.created < (book.state().last_success or 0):
        run = Run(shift.spare_id, book.repo, book.name, FAILED_READ, repo.resolve("HEAD") or "", time.time())
        run.phase, run.outcome = "done", Outcome.ERROR
        start.store(journal, repo, start.Start(run, shift.loop_of_run(), Task("report")))
    run.reason = plain(f"Discovery failed, so nothing is known: {error}").replace(f"/{shift.spare_id}/", f"/{run.id}/")
    journal.save(run)
    journal.log(Event(run.id, time.time(), "outcome", f"{run.outcome}: {run.reason}"), source="read")
    shift.has_failed_read = True
    if shift.loop.schedule and not shift.by_a_person:  # a laptop that has just woken may have no network yet
        shift.wake(time.time() + max(READ_AGAIN_AFTER, time.time() - run.created))
    shift.ended(run)


def _notice_red_again(shift: Shift, base: str, found: Found) -> None:
    """Tests that were mended and now break again are new work, unless the mend still waits on its branch."""
    journal, book = shift.journal, shift.book
    for old in book.items(RED):
        if (
            old.run
            and old.thread.state != "open"
            and any(item.key == RED for item in found.items)
            and journal.exists(old.run)
        ):
            run = journal.run(old.run)
            travel.fetch(journal, shift.repo, run)
            waits = run in journal.unapplied(book.repo) and run.branch in travel.unmerged_branches(journal, shift.repo)
            was_green = old.gone_at and run.outcome in (Outcome.VERIFIED, Outcome.NOTHING_TO_DO) and not waits
            if was_green or (run.outcome == Outcome.VERIFIED and _has_landed(shift.repo, base, run)):
                book.update(RED, handled="")


def _has_landed(repo: Repo, base: str, run: Run) -> bool:
    try:
        return with_result(repo, base, run) == base
    except ConflictError:
        return False


def _notice_reverts(shift: Shift, base: str) -> None:
    for run in landing.reverted(shift.repo, shift.journal, shift.loop.name, base):
        with shift.journal.database.transaction():
            if shift.loop.autonomy == "L3" or not run.pull_request:
                shift.book.set(demoted=f"the merge of run {run.id} was reverted")
            run.outcome, run.reason = Outcome.FAILED, "It was merged, and then reverted."
            shift.journal.save(run)
