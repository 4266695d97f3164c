"""One pass of one loop, while it is under way and as its result."""

from dataclasses import dataclass, field, replace

from loopwright.core.loop import Loop
from loopwright.core.records import Outcome, Run
from loopwright.deliver import landing
from loopwright.engine.standing.brakes import Brake
from loopwright.engine.watcher import Watcher
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

READ_AGAIN_AFTER = 15 * 60


@dataclass
class Shift:
    journal: Journal
    repo: Repo
    loop: Loop
    watcher: Watcher
    by_a_person: bool
    """Someone typed `run`, rather than a schedule firing."""
    spare_id: str
    runs: list[Run] = field(default_factory=list)
    waiting: int = 0
    brake: Brake | None = None
    wake_at: float | None = None
    is_tripped: bool = False
    has_failed_read: bool = False
    skipped: str = ""

    @property
    def book(self) -> LoopBook:
        return LoopBook(self.journal.database, self.repo.key, self.loop.name)

    @property
    def follows_pulls(self) -> bool:
        loop = self.loop
        return loop.autonomy != "L1" and (loop.publish == "pr" or any(source.pulls for source in loop.discover))

    @property
    def is_remote(self) -> bool:
        """Its work is pushed, so it must hold no private commit."""
        return self.journal.database.is_shared or (self.loop.publish == "pr" and self.loop.autonomy != "L1")

    @property
    def note(self) -> str:
        """What the runs themselves do not say."""
        if self.watcher.stop.is_set() and any(not run.outcome for run in self.runs):
            return "Stopped. The fleet goes on with the runs that it has; end them with `loopwright stop --all`."
        if self.watcher.stop.is_set():
            return "Stopped on request."
        if self.waiting:
            return f"{self.waiting} waiting. " + (self.brake.reason if self.brake else "They come after other items.")
        return self.skipped or ("" if self.runs else "Nothing new. No model was called.")

    @property
    def exit_code(self) -> int:
        codes = [run.outcome.exit_code for run in self.runs if run.outcome]
        codes += [Outcome.LIMIT.exit_code] * bool(self.waiting and self.brake)
        return max([0, *codes, *[Outcome.INTERRUPTED.exit_code] * self.watcher.stop.is_set()])

    def ended(self, run: Run) -> None:
        self.runs.append(run)
        self.watcher.say("note", f"{run.id} {run.outcome or 'goes on'}: {run.title}")

    def wake(self, at: float | None) -> None:
        self.wake_at = min(filter(None, (self.wake_at, at)), default=None)

    def loop_of_run(self) -> Loop:
        """A webhook's address is a secret, and no run needs it."""
        return replace(self.loop, notify=())

    def fresh_base(self, base: str) -> str:
        """At L3 the base moves on with each merge of this pass."""
        if self.loop.autonomy != "L3" or self.loop.publish == "pr":
            return base
        if self.is_remote:
            return landing.remote_tip(self.repo, self.loop.base)
        return landing.tip(self.repo, self.loop.base, is_merging=True)
