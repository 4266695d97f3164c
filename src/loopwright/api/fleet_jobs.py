"""What a worker does with an id. Each returns the seconds after which there is more to do, if there is."""

import os
import socket
import time

from loopwright.api import loops
from loopwright.api.opening import open_for_work
from loopwright.core import loop_file, timing
from loopwright.core.errors import LoopwrightError, Lost, UsageError
from loopwright.core.records import Event, Outcome, Run
from loopwright.core.text import plain
from loopwright.engine import ownership
from loopwright.engine.advance import drive
from loopwright.engine.session import Session
from loopwright.engine.watcher import Watcher
from loopwright.journal import remotes
from loopwright.journal.database import until_whole
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.workspace import clones
from loopwright.workspace.repo import Repo

SOON = 2.0


def work_on(run_id: str, watcher: Watcher, is_last_try: bool) -> float | None:
    journal = Journal()
    with ownership.claim(run_id, wait=SOON) as won:
        if not won or watcher.stop.is_set():
            return SOON
        journal.database.fence_by(run_id)
        try:
            run = until_whole(lambda: _drive(journal, journal.run(run_id), watcher))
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


def run_pass(remote_id: str, name: str, watcher: Watcher) -> float | None:
    repo = _clone(journal := Journal(), remote_id)
    clones.refresh(repo)
    try:
        loop = loop_file.load(repo.root, name)
    except UsageError as error:  # where `status` and `schedule list` show it
        LoopBook(journal.database, repo.key, name).set(last_note=plain(f"On the default branch: {error}"))
        return None
    shift = loops.run(repo.root, loop, watcher, by_a_person=False)
    if watcher.stop.is_set():
        return SOON
    now = time.time()
    if shift.wake_at and loop.schedule and shift.wake_at < timing.next_slot(loop.schedule, loop.timezone, now):
        return max(shift.wake_at - now, SOON)
    return None


def _drive(journal: Journal, run: Run, watcher: Watcher) -> Run:
    if run.outcome:
        return run
    repo = _clone(journal, remotes.id_of(run.repo))
    clones.refresh(repo, unless_at=run.base)
    session = Session(journal, repo, run, watcher)
    session.say("phase", f"Starting on the worker {os.getpid()}@{socket.gethostname()}: {run.title}")
    return drive(session)


def _clone(journal: Journal, remote_id: str) -> Repo:
    return open_for_work(clones.path_of(remote_id, remotes.url_of(journal.database, remote_id)))[1]


def _give_up(journal: Journal, run: Run, error: Exception) -> None:
    cause = str(error) if isinstance(error, LoopwrightError | OSError) else f"{error!r}. See the workers' logs."
    run.outcome, run.reason = Outcome.ERROR, plain(f"No worker could work on it: {cause}")
    journal.save(run)
    journal.log(Event(run.id, time.time(), "outcome", f"{run.outcome}: {run.reason}"))
