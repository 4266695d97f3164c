"""One process's stretch of work on one run. Nothing that matters is held only here."""

import time
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from loopwright.core.errors import OutOfTime
from loopwright.core.home import run_folder
from loopwright.core.loop import Loop
from loopwright.core.records import Attempt, Decision, Event, Run, Task
from loopwright.core.text import plain
from loopwright.engine import ownership, travel
from loopwright.engine.errands import Errands
from loopwright.engine.watcher import Watcher
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.verify.baseline import Baseline
from loopwright.workspace import housekeeping
from loopwright.workspace.bench import Bench, Site
from loopwright.workspace.pool import take_slot
from loopwright.workspace.repo import Repo

SAVE_CLOCK_EVERY = 5
ASK_FLEET_EVERY = 1


class Session(ExitStack):
    def __init__(self, journal: Journal, repo: Repo, run: Run, watcher: Watcher) -> None:
        super().__init__()
        self.journal, self.repo, self.run, self.watcher = journal, repo, run, watcher
        journal.database.fence_by(run.id)
        self.luggage = travel.Luggage(journal, repo, run) if travel.travels(journal, run) else None
        if self.luggage:
            self.luggage.receive()
        self.loop = journal.get(run.id, "loop", Loop)[0]
        self.task = journal.get(run.id, "task", Task)[0]
        self.book = LoopBook(journal.database, run.repo, run.loop)
        self.folder = run_folder(run.id)
        self._clock_zero = time.monotonic() - run.seconds
        self.errands = Errands(may_stall=journal.database.is_shared)
        self.callback(self.errands.wait)
        self._asked_at: float | None = None
        self._was_told_to_stop = False
        self._benches: dict[str, Bench] = {}

    @cached_property
    def site(self) -> Site:
        slot = self.enter_context(take_slot(self.repo))
        housekeeping.tidy(slot)
        site = Site(slot, self.loop, self.run.base, self.seconds_left, self.should_stop, partial(self.say, "note"))
        self.enter_context(site.services(self.folder / "services"))
        return site

    def bench(self, purpose: str) -> Bench:
        if purpose not in self._benches:
            self._benches[purpose] = Bench(self.site, purpose)
        return self._benches[purpose]

    @property
    def check_logs(self) -> Path:
        return self.folder / "checks"

    @cached_property
    def baseline(self) -> Baseline:
        return self.journal.get(self.run.id, "baseline", Baseline)[0]

    def attempts(self) -> list[Attempt]:
        # One stored just before a crash counts only once the run's own row says so.
        return self.journal.get(self.run.id, "attempt", Attempt)[: self.run.attempts]

    def decisions(self) -> list[Decision]:
        return self.journal.get(self.run.id, "decision", Decision)

    def attempts_since_decision(self) -> list[Attempt]:
        """A person's `answer` or `retry` starts the count of attempts, and the stop rules, afresh."""
        return self.attempts()[max((decision.after for decision in self.decisions()), default=0) :]

    def is_approved(self, tree: str | None) -> bool:
        return any(decision.kind == "approve" and decision.tree == tree for decision in self.decisions())

    def keep(self, attempt: Attempt) -> None:
        self.journal.put(self.run.id, "attempt", attempt, attempt.number)
        self.run.evidence = attempt.gates

    def save(self) -> None:
        self.run.seconds = time.monotonic() - self._clock_zero
        if self.luggage:
            self.luggage.send(if_named=True)
        self.journal.save(self.run)

    def send(self) -> None:
        """In a fleet: put its new refs on the remote."""
        if self.luggage:
            self.luggage.send()

    def seconds_left(self) -> float:
        return self.loop.limits.time - (time.monotonic() - self._clock_zero)

    def require_time(self, holding_back: float = 0) -> float:
        if (left := self.seconds_left() - holding_back) <= 0:
            raise OutOfTime("The run's time ran out.")
        return left

    def should_stop(self) -> bool:
        """Asked ten times a second while a process runs, which also keeps the stored clock fresh."""
        if (seconds := time.monotonic() - self._clock_zero) > self.run.seconds + SAVE_CLOCK_EVERY:
            self.run.seconds = seconds
            self.errands.add(partial(self.journal.save_clock, self.run))
        return self.watcher.stop.is_set() or self._is_told_to_stop(seconds)

    def _is_told_to_stop(self, seconds: float) -> bool:
        if not self.journal.database.is_shared:
            return self.journal.stop_requested(self.run.id)
        if self._asked_at is None:  # a run that was stopped while it waited for a worker must not begin
            self._asked_at = seconds
            self._ask_whether_to_stop()
        elif self.errands.are_done and seconds > self._asked_at + ASK_FLEET_EVERY:
            self._asked_at = seconds
            self.errands.add(self._ask_whether_to_stop)
        return self._was_told_to_stop or ownership.is_lost(self.run.id)

    def _ask_whether_to_stop(self) -> None:
        self._was_told_to_stop = self.journal.stop_requested(self.run.id)

    def say(self, kind: Literal["plan", "phase", "note", "outcome"], text: str) -> None:
        event = Event(self.run.id, time.time(), kind, plain(text))
        self.journal.log(event)
        self.watcher.on_event(event)
