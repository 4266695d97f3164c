"""L2 and L3: a run for each item, several at a time, each after those that it names."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace

from loopwright.core.errors import ConflictError
from loopwright.core.loop import Loop
from loopwright.core.records import Item, Outcome, Run, Task
from loopwright.core.text import some
from loopwright.deliver.merge import merge
from loopwright.engine import ownership, start
from loopwright.engine.advance import drive
from loopwright.engine.session import Session
from loopwright.engine.standing import brakes
from loopwright.engine.standing.brakes import Brake
from loopwright.engine.standing.discovery import INSTRUCTION, RED, Found
from loopwright.engine.standing.shift import Shift
from loopwright.journal.loops import Tracked
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

TRIES_AFTER_ERRORS = 3


class Dispatcher:
    def __init__(self, shift: Shift, base: str, found: Found) -> None:
        self.shift, self.base, self.found = shift, base, found
        self.journal, self.loop, self.book = shift.journal, shift.loop, shift.book
        self.active: dict[Future[Run], str] = {}
        self.tracked = {each.item.key: each for each in self.book.items()}
        self.pending = [each for each in self.tracked.values() if each.is_pending]
        self.to_resume = list(self._resumable())
        self.errors: list[Run] = []

    def work(self) -> None:
        with ThreadPoolExecutor(self.loop.parallel) as pool:
            while True:
                while len(self.active) < self.loop.parallel and (job := self._next()):
                    self.active[pool.submit(job[1])] = job[0]
                if not self.active:
                    break
                for future in wait(self.active, return_when=FIRST_COMPLETED).done:
                    del self.active[future]
                    self._take_in(future.result())
        self.shift.waiting = len(self.pending) + len(self.to_resume)

    def _resumable(self) -> Iterator[Run]:
        """Cut off by a crash or by a limit that has lifted. One that a person stopped stays stopped."""
        outcomes = [None, Outcome.INTERRUPTED, Outcome.LIMIT, Outcome.ERROR]
        for run in self.journal.with_outcome(self.book.repo, outcomes):
            tracked = self.tracked.get(run.item or "") if run.loop == self.loop.name else None
            if not tracked or tracked.run != run.id or tracked.gone_at or tracked.item.is_done:
                continue
            if run.outcome == Outcome.LIMIT and (run.resets_at or 0) > time.time():
                self.shift.wake(run.resets_at)
            elif run.outcome == Outcome.LIMIT and not run.resets_at:
                pass  # its own money or time: that is for a person to raise
            elif run.outcome == Outcome.ERROR and not self._may_try_again(run):
                continue
            elif not self.journal.stop_requested(run.id) and not ownership.is_live(run.id):
                yield run

    def _may_try_again(self, run: Run) -> bool:
        endings = [event for event in self.journal.events(run.id) if event.text.startswith("error:")]
        return self.shift.by_a_person or len(endings) < TRIES_AFTER_ERRORS

    def _next(self) -> tuple[str, Callable[[], Run]] | None:
        shift, state = self.shift, self.book.state()
        if shift.watcher.stop.is_set() or shift.is_tripped or state.is_disabled or not (self.to_resume or self.pending):
            return None
        if brake := brakes.on_any_call(self.journal, self.loop, state):
            shift.brake = brake
            return None
        while self.to_resume:
            run, held = self.to_resume.pop(0), ExitStack()
            if held.enter_context(ownership.claim(run.id, wait=1)):
                return run.id, lambda: self._drive(run.id, held)  # noqa: B023 (it returns at once)
            held.close()
        for tracked in list(self.pending):
            if (base := self._base_for(tracked)) is None:
                continue
            shift.brake = brakes.on_new_run(self.journal, shift.repo, self.loop, len(self.active))
            if shift.brake:
                return None
            self.pending.remove(tracked)
            if job := self._begin(tracked.item, base):
                return job
        return None

    def _base_for(self, tracked: Tracked) -> str | None:
        """The commit to start from, or None while the item must wait."""
        if tracked.run and (tracked.run in self.active.values() or ownership.is_live(tracked.run)):
            return None
        repo, base = self.shift.repo, self.shift.fresh_base(self.base)
        for key in tracked.item.after:
            other = next(iter(self.book.items(key)), None)
            if not other or other.gone_at or (other.item.is_done and not other.run):
                continue
            run = self.journal.run(other.run) if other.run and not other.is_pending else None
            if not run or run.outcome != Outcome.VERIFIED:
                if other.item.is_done:
                    continue
                self.book.update(tracked.item.key, note=f"it comes after `{other.item.title}`")
                return None
            try:
                base = _with_result(repo, base, run)
            except ConflictError as conflict:
                self.book.update(
                    tracked.item.key, note=f"the results that it comes after conflict in {some(conflict.paths)}"
                )
                return None
        return base

    def _begin(self, item: Item, base: str) -> tuple[str, Callable[[], Run]] | None:
        shift, is_red = self.shift, item.key == RED
        run_id = shift.spare_id if is_red else start.new_id(self.journal)
        run = Run(run_id, self.book.repo, self.loop.name, item.title, base, time.time(), item=item.key)
        items = [] if item.key in (RED, INSTRUCTION) else [item]
        task = Task("fix" if is_red else "item", self.loop.instruction, items=items, context=self.found.context)
        planned = start.Start(run, shift.loop_of_run(), task, baseline=self.found.red if is_red else None)
        held = ExitStack()
        held.enter_context(ownership.claim(run.id))
        if not start.store(self.journal, shift.repo, planned, claim=lambda: self.book.claim(item, run.id)):
            held.close()
            return None
        return run.id, lambda: self._drive(run.id, held)

    def _drive(self, run_id: str, held: ExitStack) -> Run:
        with held:
            journal = Journal()  # a thread's transactions are its own
            run = journal.run(run_id)
            session = Session(journal, Repo(self.shift.repo.root), run, self.shift.watcher)
            if run.outcome in (Outcome.ERROR, Outcome.LIMIT):
                session.loop = _mended(session, self.shift)
                journal.put(run_id, "loop", session.loop)
            session.say("phase", f"Starting: {run.title}")
            return drive(session)

    def _take_in(self, run: Run) -> None:
        shift = self.shift
        shift.ended(run)
        if run.outcome == Outcome.LIMIT:
            shift.wake(run.resets_at)
        if run.outcome == Outcome.ERROR:
            # A broken base or set-up would fail every item alike, so it is reported once.
            if run.phase == "prepare" or self.book.state().halted or any(run.reason == e.reason for e in self.errors):
                shift.is_tripped = True
                shift.brake = Brake(f"Run {run.id} could not work, and the other items would fail alike.")
            self.errors.append(run)


def _mended(session: Session, shift: Shift) -> Loop:
    """A run that never got to work takes the loop file as it is now. Any other takes only its limits."""
    return shift.loop_of_run() if not session.run.attempts else replace(session.loop, limits=shift.loop.limits)


def _with_result(repo: Repo, base: str, run: Run) -> str:
    result = run.merged or repo.resolve(run.ref("delivered"))
    assert result
    fork = repo.git.optional("merge-base", base, result) or run.base
    if fork in (base, result):
        return result if fork == base else base
    tree = merge(repo, fork, repo.tree_of(base), repo.tree_of(result))
    return base if tree == repo.tree_of(base) else repo.commit(tree, base, f"Merge {run.branch}\n", also=result)
