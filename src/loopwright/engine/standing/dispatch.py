"""L2 and L3: a run for each item, several at a time, each after those that it names."""

import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace

from loopwright.core import fleet
from loopwright.core.errors import ConflictError, LoopwrightError, Undone
from loopwright.core.loop import Loop
from loopwright.core.records import Item, Outcome, Run, Task
from loopwright.core.text import plain, some
from loopwright.deliver.merge import merge
from loopwright.engine import ownership, start, travel
from loopwright.engine.standing import brakes, rivals
from loopwright.engine.standing.brakes import Brake
from loopwright.engine.standing.discovery import INSTRUCTION, RED, Found, for_red
from loopwright.engine.standing.shift import READ_AGAIN_AFTER, Shift
from loopwright.journal.loops import Tracked
from loopwright.journal.store import Journal, StopScope
from loopwright.workspace.repo import Repo

TRIES_AFTER_ERRORS = 3
SHARED_LIMITS = ("usd_per_day", "usd_per_month", "calls_per_day")


@dataclass(frozen=True)
class Taken:
    """A run that this process holds the claim on, or that the fleet has already."""

    run: Run
    claim: ExitStack | None


class Dispatcher:
    def __init__(self, shift: Shift, base: str, found: Found) -> None:
        self.shift, self.base, self.found = shift, base, found
        self.journal, self.loop, self.book = shift.journal, shift.loop, shift.book
        self.active: dict[Future[Run], Run] = {}
        self.tracked = {each.item.key: self._as_work(each) for each in self.book.items()}
        self.to_resume = list(self._resumable())
        if any(run.item == INSTRUCTION for run in self.to_resume):  # finishing that run is this pass's work
            self.book.update(INSTRUCTION, handled=self.tracked[INSTRUCTION].item.fingerprint)
            self.tracked[INSTRUCTION] = self.book.items(INSTRUCTION)[0]
        self.pending = [each for each in self.tracked.values() if each.is_pending]
        self.errors: set[str] = set()
        self.is_base_sound = False

    def work(self) -> None:
        try:
            self._work()
        except Undone:  # the pass begins again, and must not forget the runs that it has waited for
            for future, run in self.active.items():
                self._take_in(run, future.result())
            raise

    def _work(self) -> None:
        with ThreadPoolExecutor(self.loop.parallel) as pool:
            while True:
                while len(self.active) < self._width() and (taken := self._next()):
                    self.active[pool.submit(self._drive, taken)] = taken.run
                if not self.active:
                    break
                for future in wait(self.active, None if self.is_base_sound else 0.1, FIRST_COMPLETED).done:
                    self._take_in(self.active.pop(future), future.result())
        self.shift.waiting = len(self.pending) + len(self.to_resume)

    def _width(self) -> int:
        """One run goes ahead until the base has proved sound, so that a broken one is met once."""
        self.is_base_sound |= any(self.journal.run(run.id).phase != "prepare" for run in self.active.values())
        return self.loop.parallel if self.is_base_sound else 1

    def _as_work(self, tracked: Tracked) -> Tracked:
        if tracked.is_only_reported:
            self.book.update(tracked.item.key, handled="", note="")
            return replace(tracked, handled="", note="")
        return tracked

    def _resumable(self) -> Iterator[Run]:
        """Cut off by a crash, an error or a limit that has lifted. One that a person stopped stays stopped."""
        outcomes = [None, Outcome.INTERRUPTED, Outcome.LIMIT, Outcome.ERROR]
        for run in self.journal.with_outcome(self.book.repo, outcomes):
            tracked = self.tracked.get(run.item or "") if run.loop == self.loop.name else None
            if tracked and ownership.is_with_fleet(run):
                yield run  # to wait for it, and to hand it over if a crash came first
                continue
            if not tracked or tracked.run != run.id or tracked.gone_at or tracked.item.is_done:
                continue
            if tracked.is_pending and run.item != INSTRUCTION:
                continue  # the item has changed, and gets a new run
            if run.outcome == Outcome.LIMIT and not run.resets_at:
                continue  # its own money or time: that is for a person to raise
            if run.outcome == Outcome.ERROR and not self._may_try_again(run):
                continue
            if not self.journal.stop_requested(run.id) and not ownership.is_live(run.id):
                yield run

    def _may_try_again(self, run: Run) -> bool:
        """Preparing and delivering call no model, and giving up on them would only move on to fail the next item."""
        if self.shift.by_a_person or run.phase in ("prepare", "deliver"):
            return True
        return sum(event.text.startswith("error:") for event in self.journal.events(run.id)) < TRIES_AFTER_ERRORS

    def _next(self) -> Taken | None:
        shift = self.shift
        if shift.watcher.stop.is_set() or shift.is_tripped or not (self.to_resume or self.pending):
            return None
        shift.brake = brakes.on_any_call(self.journal, self.loop, self.book.state())
        return None if shift.brake else self._resume_one() or self._begin_one()

    def _resume_one(self) -> Taken | None:
        for run in list(self.to_resume):
            # A person may have raised the cap. If not, trying costs nothing.
            if (run.resets_at or 0) > time.time() and not self.shift.by_a_person:
                self.shift.wake(run.resets_at)
                self.shift.brake = Brake(run.reason, run.resets_at)
                continue
            self.to_resume.remove(run)
            if ownership.is_with_fleet(run):
                return Taken(run, None)
            with ExitStack() as claim:  # kept after an error, it would have the runs under way wait for its money
                is_won = claim.enter_context(ownership.claim(run.id, wait=1))
                # A person may have taken it up since the pass began.
                if is_won and (now := self.journal.run(run.id)).outcome == run.outcome:
                    self._refresh(now)
                    return Taken(now, claim.pop_all())
        return None

    def _refresh(self, run: Run) -> None:
        """A run that never got to work starts from the loop file and the base as they are now."""
        journal, loop = self.journal, self._loop_for(run.item)
        stored = journal.get(run.id, "loop", Loop)[0]
        if run.attempts or run.outcome not in (Outcome.ERROR, Outcome.LIMIT):
            shared = {name: getattr(loop.limits, name) for name in SHARED_LIMITS}
            loop = replace(stored, limits=replace(stored.limits, **shared))
        elif self.tracked[run.item or ""].item.head:
            loop = stored  # it belongs to its pull request's branch as that was
        elif not journal.ledger.calls(run.id) and (base := self._base_for(self.tracked[run.item or ""])):
            run.base, run.phase = base, "prepare"
            self.shift.repo.keep(run.ref("base"), base)
            if run.item == RED:
                journal.put(run.id, "baseline", self.found.red)
        elif loop != stored:
            run.phase = "prepare"  # its checks may be others now
        journal.save(run)
        journal.put(run.id, "loop", loop)

    def _begin_one(self) -> Taken | None:
        busy = {run.id for run in self.active.values()}
        for tracked in list(self.pending):
            if tracked.run and (tracked.run in busy or ownership.is_live(tracked.run)):
                continue
            if (base := self._base_for(tracked)) is None:
                continue
            if brake := brakes.on_new_run(self.journal, self.shift.repo, self.loop, len(self.active)):
                self.shift.brake = brake
                return None
            self.pending.remove(tracked)
            if (taken := self._begin(tracked, base)) or self.shift.is_tripped:
                return taken
        return None

    def _base_for(self, tracked: Tracked) -> str | None:
        """The commit to start from, or None while the item must wait."""
        key, results = tracked.item.key, []
        for other in (other for name in tracked.item.after for other in self.book.items(name)):
            has_run = other.run and not other.is_pending and self.journal.exists(other.run)
            run = self.journal.run(other.run or "") if has_run else None
            is_settled = bool(other.gone_at or other.item.is_done)
            if other.thread.state == "merged":
                continue  # the base holds it
            if run and run.outcome == Outcome.VERIFIED and self.loop.publish != "pr":
                results.append((run, is_settled))
            elif not is_settled:
                self.book.update(key, note=f"it comes after `{other.item.title}`")
                return None
        base = self.base if key == RED else self.shift.fresh_base(self.base)  # red was measured on this one
        for run, is_settled in results:
            travel.fetch(self.journal, self.shift.repo, run)
            try:
                base = with_result(self.shift.repo, base, run)
            except ConflictError as conflict:
                if not is_settled:  # else a person has landed it in their own way
                    self.book.update(key, note=f"the results that it comes after conflict in {some(conflict.paths)}")
                    return None
        return base

    def _begin(self, tracked: Tracked, base: str) -> Taken | None:
        shift, item, is_red = self.shift, tracked.item, tracked.item.key == RED
        run_id = shift.spare_id if is_red else start.new_id(self.journal)
        run = Run(run_id, self.book.repo, self.loop.name, item.title, base, time.time(), item=item.key)
        items = [] if item.key in (RED, INSTRUCTION) else [item]
        task = Task("fix" if is_red else "item", self.loop.instruction, items=items, context=self.found.context)
        task = replace(task, holds_fix=item.key.startswith("ci-") and any(each.ci for each in self.loop.discover))
        planned = start.Start(run, self._loop_for(item.key), task, baseline=self.found.red if is_red else None)
        if not (placed := self._placed(tracked, planned)):
            return None
        with ExitStack() as claim:
            claim.enter_context(ownership.claim(run.id))
            if start.store(self.journal, shift.repo, placed, claim=lambda: self._claim(item, run)):
                return Taken(placed.run, claim.pop_all())
        return None

    def _claim(self, item: Item, run: Run) -> bool:
        """Another loop may have taken one of its asks since they were read. The next pass sees what is left."""
        return rivals.on(self.shift, item).leave_free(item) and self.book.claim(item, run.id)

    def _placed(self, tracked: Tracked, planned: start.Start) -> start.Start | None:
        if not self.shift.follows_pulls:
            return planned
        from loopwright.engine.standing import follow_up

        try:
            return follow_up.placed(self.shift, tracked, planned)
        except LoopwrightError as error:  # not knowing whether it has a pull request is no reason to make a second
            self.pending.append(tracked)
            self.shift.is_tripped, self.shift.brake = True, Brake(plain(str(error)), time.time() + READ_AGAIN_AFTER)
            return None

    def _loop_for(self, key: str | None) -> Loop:
        return for_red(self.shift.loop_of_run()) if key == RED else self.shift.loop_of_run()

    def _drive(self, taken: Taken) -> Run:
        if not taken.claim or fleet.has_workers():
            from loopwright.engine import delegation

            return delegation.hand_over(Journal(), self.shift.repo, taken.run.id, self.shift.watcher, taken.claim)
        # A pass with nothing new does not pay for importing the engine.
        from loopwright.engine.advance import drive
        from loopwright.engine.session import Session

        with taken.claim:
            journal = Journal()  # a thread's transactions are its own
            session = Session(journal, self.shift.repo, journal.run(taken.run.id), self.shift.watcher)
            session.say("phase", f"Starting: {taken.run.title}")
            try:
                return drive(session)
            except LoopwrightError as error:  # as when a crash's work cannot be saved: the other items go on
                if session.run.phase != "done":
                    session.run.outcome, session.run.reason = Outcome.ERROR, plain(str(error))
                    session.save()
                session.say("outcome", f"error: {error}")
                return journal.run(taken.run.id)

    def _take_in(self, before: Run, run: Run) -> None:
        shift = self.shift
        shift.ended(run)
        self.is_base_sound |= run.phase != "prepare"
        if self.journal.stop_requested(run.id, StopScope.PASS):
            shift.is_tripped, shift.brake = True, Brake("`stop --all` ended this pass.")
        if run.outcome in (Outcome.LIMIT, Outcome.ERROR):
            shift.wake(run.resets_at)
        if run.outcome == Outcome.ERROR:
            # A broken base, set-up or agent would fail every item alike. Known failures do not hold up the rest.
            is_base = run.phase == "prepare" and not self.tracked[run.item or ""].item.after
            if is_base or (run.reason in self.errors and before.outcome != Outcome.ERROR):
                shift.is_tripped = True
                shift.brake = Brake(f"Run {run.id} could not work, and the other items would fail alike.")
            self.errors.add(run.reason)


def with_result(repo: Repo, base: str, run: Run) -> str:
    """A commit that holds both. It is `base` itself if that holds the result already."""
    result = run.merged or repo.resolve(run.ref("delivered"))
    if not result:  # only what a person has dealt with is pruned
        return base
    fork = repo.git.optional("merge-base", base, result) or run.base
    if fork in (base, result):
        return result if fork == base else base
    tree = merge(repo, fork, repo.tree_of(base), repo.tree_of(result))
    return base if tree == repo.tree_of(base) else repo.commit(tree, base, f"Merge {run.branch}\n", also=result)
