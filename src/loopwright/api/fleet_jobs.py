"""What a worker does with an id. Each returns the seconds after which there is more to do, if there is."""

import os
import socket
import time

from loopwright.api import loops
from loopwright.api.opening import open_for_work
from loopwright.core import loop_file, timing
from loopwright.core.errors import LoopwrightError, Lost, UsageError
from loopwright.core.home import run_folder
from loopwright.core.records import Event, Outcome, Run
from loopwright.core.text import plain
from loopwright.engine import ownership
from loopwright.engine.advance import drive
from loopwright.engine.session import Session
from loopwright.engine.standing.pruning import KEPT_FOR
from loopwright.engine.watcher import Watcher
from loopwright.journal import remotes, retention
from loopwright.journal.database import until_whole
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.workspace import clones, files
from loopwright.workspace.git import GitError
from loopwright.workspace.repo import Repo

SOON = 2.0
REMOTE_OUTAGE_SECONDS = 120
FOLDERS_A_QUERY = 500


def work_on(run_id: str, watcher: Watcher, is_last_try: bool) -> float | None:
    journal = Journal()
    with ownership.claim(run_id, wait=SOON) as won:
        if not won or watcher.stop.is_set():
            return SOON
        journal.database.fence_by(run_id)
        try:
            run = _drive_patiently(journal, run_id, watcher)
        except Exception as error:
            if isinstance(error, Lost) or not is_last_try:  # another worker may do better
                raise
            _give_up(journal, journal.run(run_id), error)
            return None
        if watcher.stop.is_set() and run.outcome == Outcome.INTERRUPTED and not journal.stop_requested(run_id):
            run.outcome, run.reason = None, ""
            journal.save(run)
            return SOON
    return None


def run_pass(remote_id: str, name: str, watcher: Watcher, tried_since: float | None) -> float | None:
    """`tried_since` is when this pass fell due, if Temporal has given it to a worker before."""
    journal = Journal()
    book = LoopBook(journal.database, remotes.find(journal.database, remote_id)[0], name)
    try:
        clones.refresh(repo := _clone(journal, remote_id))
        loop = loop_file.load(repo.root, name)
        if tried_since and _was_made(repo, book, tried_since, watcher):
            wake_at = book.state().wake_at
        else:
            wake_at = loops.run(repo.root, loop, watcher, by_a_person=False).wake_at
    except LoopwrightError as error:  # where `status` and `schedule list` show it
        is_a_mistake = isinstance(error, UsageError)
        book.set(last_note=plain(f"{'On the default branch' if is_a_mistake else 'A worker failed'}: {error}"))
        if is_a_mistake:
            return None
        raise
    if watcher.stop.is_set():
        return SOON
    now = time.time()
    if wake_at and loop.schedule and wake_at < timing.next_slot(loop.schedule, loop.timezone, now):
        return max(wake_at - now, SOON)
    return None


def drop_pruned_folders(watcher: Watcher) -> None:
    """The pass that prunes a run can remove its folder only on its own machine."""
    database, before = Journal().database, time.time() - KEPT_FOR
    here = [folder.name for folder in run_folder("").glob("*")]
    for first in range(0, len(here), FOLDERS_A_QUERY):
        for run_id in retention.pruned_among(database, here[first : first + FOLDERS_A_QUERY], before):
            if watcher.stop.is_set():
                return
            with ownership.claim(run_id) as won:
                try:
                    if won and retention.pruned_among(database, [run_id], before):  # a person may have taken it up
                        files.remove(run_folder(run_id))
                except OSError as error:
                    watcher.say("note", f"The folder of run {run_id} was not removed: {error}")


def _was_made(repo: Repo, book: LoopBook, since: float, watcher: Watcher) -> bool:
    """Temporal may only have lost touch with the worker that makes it. A bare instruction would be paid for twice."""
    while ownership.is_live(ownership.name_in(repo, f"passes/{book.name}")):
        if watcher.stop.wait(SOON):
            return True  # as far as this worker goes
    return (book.state().last_pass or 0) >= since


def _drive_patiently(journal: Journal, run_id: str, watcher: Watcher) -> Run:
    """Work that could not be pushed is on this worker alone, so it keeps the run through an outage of the remote."""
    deadline = None
    while True:
        try:
            return until_whole(lambda: _drive(journal, journal.run(run_id), watcher))
        except GitError as error:
            deadline = deadline or time.monotonic() + REMOTE_OUTAGE_SECONDS
            has_worked = any(call.folder.exists() for call in journal.ledger.calls(run_id))
            if not has_worked or time.monotonic() > deadline:
                raise
            watcher.say("note", f"{run_id} stays here, to be tried again: {error}")
            if watcher.stop.wait(SOON):
                raise


def _drive(journal: Journal, run: Run, watcher: Watcher) -> Run:
    if run.outcome:
        return run
    repo = _clone(journal, remotes.id_of(run.repo))
    clones.refresh(repo, unless_at=run.base)
    session = Session(journal, repo, run, watcher)
    session.say("phase", f"Starting on the worker {os.getpid()}@{socket.gethostname()}: {run.title}")
    return drive(session)


def _clone(journal: Journal, remote_id: str) -> Repo:
    return open_for_work(clones.path_of(remote_id, remotes.find(journal.database, remote_id)[1]))[1]


def _give_up(journal: Journal, run: Run, error: Exception) -> None:
    cause = str(error) if isinstance(error, LoopwrightError | OSError) else f"{error!r}. See the workers' logs."
    run.outcome, run.reason = Outcome.ERROR, plain(f"No worker could work on it: {cause}")
    journal.save(run)
    journal.log(Event(run.id, time.time(), "outcome", f"{run.outcome}: {run.reason}"))
