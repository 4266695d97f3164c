"""When a loop is due: the one rule, for `watch` and for the system's timer. It imports no engine."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice, takewhile
from pathlib import Path

from loopwright.api.breakage import News, news_of
from loopwright.core import loop_file, loop_outline, settings, timing
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.journal.loops import LoopBook, LoopState
from loopwright.journal.outbox import MOST_TRIES, Outbox
from loopwright.journal.shared import SharedBook
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

BROKEN = "Its file is broken: "
LATE = 120
"""Seconds after which a slot counts as missed."""
MOST_MISSED = 10_000
LONGEST_BACKOFF = 3600


@dataclass(frozen=True)
class Entry:
    loop: Loop
    written: float


@dataclass
class Tries:
    """What the scheduler itself remembers of a loop."""

    version: str = ""
    began: float = 0
    unfinished: int = 0
    """Passes in a row that crashed or could not run."""
    missed: int = 0


class Timetable:
    def __init__(
        self, folder: Path, names: Sequence[str] | None = (), given: Loop | None = None, slack: float = 0
    ) -> None:
        """Empty `names` stand for every loop file, and None for none. An interval may be `slack` early."""
        self.repo, self.journal = Repo(folder), Journal()
        self.names, self.given, self.slack = names, given, slack
        self.entries = {given.name: Entry(given, time.time())} if given else {}
        self.broken: dict[str, UsageError] = {}
        self._seen: dict[str, object] = {}

    def reload(self) -> list[str]:
        """Take in edited, new and deleted files. Returns the names of those that were read anew."""
        if self.given:
            return []
        root, changed = self.repo.root, []
        names = () if self.names is None else self.names or loop_outline.names(root)
        for name in self._seen.keys() - set(names):
            self._forget(name)
        for name in names:
            path = loop_outline.path_of(root, name)
            if (stamp := (_stamp(path), _stamp(root / settings.DEFAULTS))) != self._seen.get(name):
                self._forget(name)
                self._seen[name] = stamp
                changed.append(name)
                try:
                    self.entries[name] = Entry(loop_file.load(root, name), path.stat().st_mtime)
                except UsageError as error:
                    self.broken[name] = error
                except (OSError, ValueError) as error:
                    self.broken[name] = UsageError(f".loops/{name}.md cannot be read: {error}.")
        return changed

    def note_breakage(self, name: str) -> bool:
        """Keep in the journal whether its file is broken. True if that is news."""
        note, book = f"{BROKEN}{self.broken[name]}" if name in self.broken else "", self.book(name)
        old = book.state().last_note
        is_news = note != old and bool(note or old.startswith(BROKEN))
        if is_news:
            book.set(last_note=note)
        return is_news

    def book(self, name: str) -> LoopBook:
        return LoopBook(self.journal.database, self.repo.key, name)

    def due(self) -> list[Entry]:
        """The highest priority first."""
        return sorted(filter(self.is_due, self.entries.values()), key=lambda entry: -entry.loop.priority)

    def with_news(self) -> list[News]:
        """Those with a notification to send now, or with a halt or a broken file that no pass is left to tell."""

        def is_due(news: News) -> bool:
            outbox = Outbox(book := self.book(news.loop.name))
            is_untold = {*news.needs, *["halted"] * bool(book.state().halted)} - outbox.told().alerts.keys()
            return bool(is_untold) or any(each.tries < MOST_TRIES and each.is_due for each in outbox.unsent())

        of_broken = filter(None, (news_of(self.repo.root, name) for name in self.broken))
        return list(filter(is_due, [*(News(entry.loop) for entry in self.entries.values()), *of_broken]))

    def is_due(self, entry: Entry) -> bool:
        return (at := self.next_pass(entry)) is not None and at <= time.time()

    def next_pass(self, entry: Entry) -> float | None:
        """In the past if it is due. None if it rests, or has nothing to wait for."""
        loop, now = entry.loop, time.time()
        state = self.book(loop.name).state()
        if self.resting(loop):
            return None
        wake_at = state.wake_at
        if wake_at and state.last_pass and wake_at <= state.last_pass:  # a limit outlasts the end that it named
            wake_at = state.last_pass + 60
        times = [wake_at, now if self._was_cut_off(state) else None]
        if loop.schedule:
            slot = timing.next_due(loop.schedule, loop.timezone, state.last_pass, entry.written)
            times.append(slot - min(self.slack, (timing.interval(loop.schedule) or 0) / 2))
        at = min(filter(None, times), default=None)
        tries = self.tries(loop)
        if at and tries.unfinished > 1 and (state.last_pass or 0) < tries.began <= now:
            at = max(at, tries.began + min(15 * 2 ** min(tries.unfinished, 10), LONGEST_BACKOFF))
        if at and loop.state == "branch":
            at = max(at, SharedBook(self.journal.database, state.repo, loop.name).held_elsewhere_until() or 0)
        return None if at is None or timing.has_expired(loop.until, loop.timezone, at) else at

    def resting(self, loop: Loop) -> str:
        state = self.book(loop.name).state()
        if state.is_disabled:
            return "disabled"
        if timing.has_expired(loop.until, loop.timezone, time.time()):
            return f"expired on {loop.until}"
        return f"stopped: {state.halted}" if state.halted else ""

    def missed(self, entry: Entry) -> list[float]:
        """The slots that passed with no pass begun. One pass makes up for them all."""
        loop, cutoff = entry.loop, time.time() - LATE
        last = max(self.book(loop.name).state().last_pass or 0, self.tries(loop).began)
        if not loop.schedule or (not last and timing.interval(loop.schedule)):
            return []
        slots = timing.slots(loop.schedule, loop.timezone, last or entry.written)
        return list(islice(takewhile(lambda slot: slot < cutoff, slots), MOST_MISSED))

    def tries(self, loop: Loop) -> Tries:
        """An edit to the loop earns it a fresh try."""
        try:
            tries = Tries(**json.loads(self.file(loop, "tries").read_text()))
        except (FileNotFoundError, ValueError, TypeError):
            tries = Tries()
        if tries.version != (version := hashlib.sha256(ascii(loop).encode()).hexdigest()[:16]):
            tries.version, tries.unfinished = version, 0
        return tries

    def save(self, loop: Loop, tries: Tries) -> None:
        self.file(loop, "draft").write_text(json.dumps(asdict(tries)))
        self.file(loop, "draft").replace(self.file(loop, "tries"))

    def file(self, loop: Loop, kind: str) -> Path:
        return self.repo.state / "passes" / f"{loop.name}.{kind}"

    def _was_cut_off(self, state: LoopState) -> bool:
        """For a pass that a person started. A scheduled one that dies leaves its slot unserved, and so is due."""
        runs = self.journal.with_outcome(state.repo, [None])
        unended = [run for run in runs if run.loop == state.name and run.created > (state.last_pass or 0)]
        if not unended:
            return False
        from loopwright.engine import ownership

        return not all(ownership.is_live(run.id) for run in unended)

    def _forget(self, name: str) -> None:
        for held in (self._seen, self.entries, self.broken):
            held.pop(name, None)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size
