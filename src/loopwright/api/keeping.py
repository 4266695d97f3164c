"""Keep loops on their schedules, each pass in a thread of its own."""

import gc
import hashlib
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wakepy import keep

from loopwright.api import loops
from loopwright.api.breakage import News
from loopwright.api.opening import open_for_work
from loopwright.api.timetable import Entry, Timetable
from loopwright.core import settings, timing
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.locks import try_lock
from loopwright.core.text import count, moment, plain
from loopwright.engine.standing import telling
from loopwright.engine.standing.shift import Shift
from loopwright.engine.watcher import Watcher

POLL = 0.5
HEAD_START = 30
"""Seconds for which a pass keeps those of a lower priority waiting."""
SEND_EVERY = 30
OVERLAP = "Skipped: another pass of this loop is under way."


@dataclass(frozen=True)
class UnderWay:
    thread: threading.Thread
    priority: int
    since: float


class Keeper:
    def __init__(self, table: Timetable, watcher: Watcher, on_pass: Callable[[Shift], None]) -> None:
        self.table, self.watcher, self.on_pass = table, watcher, on_pass
        self.under_way: dict[str, UnderWay] = {}
        self.sender, self.next_send = threading.Thread(), 0.0

    def keep(self, until_idle: bool = False, each_round: Callable[[], None] = lambda: None) -> None:
        """Short waits and a fresh look at the wall clock, because a timer stands still while the machine sleeps."""
        try:
            while not self.watcher.stop.is_set():
                for name in self.table.reload():
                    self.table.note_breakage(name)
                    self.announce(name)
                self._start_what_is_due()
                self._start_sending()
                each_round()
                if until_idle and not self.under_way and not self.sender.is_alive():
                    return
                time.sleep(POLL)
        finally:
            self.watcher.stop.set()
            for each in self.under_way.values():
                each.thread.join()
            if self.sender.is_alive():
                self.sender.join()

    def announce(self, name: str) -> None:
        if name in self.table.broken:
            self.watcher.say("note", f"Error in the loop {name}: {self.table.broken[name]}")
        elif entry := self.table.entries.get(name):
            at = self.table.next_pass(entry)
            coming = at and ("due now" if at <= time.time() else f"next pass at {moment(at)}")
            self.watcher.say("note", f"{name}: {coming or self.table.resting(entry.loop) or 'no pass is scheduled'}")

    def _start_what_is_due(self) -> None:
        self.under_way = {name: each for name, each in self.under_way.items() if each.thread.is_alive()}
        for entry in self.table.due():
            loop, now = entry.loop, time.monotonic()
            yields = any(
                each.priority > loop.priority and now < each.since + HEAD_START for each in self.under_way.values()
            )
            if loop.name not in self.under_way and not yields and not self._is_busy(entry):
                thread = threading.Thread(target=self._take_turn, args=(entry,))
                self.under_way[loop.name] = UnderWay(thread, loop.priority, now)
                thread.start()

    def _start_sending(self) -> None:
        """In a thread, so that an address that hangs delays no pass. A pass sends its own news."""
        if time.monotonic() >= self.next_send and not self.sender.is_alive():
            self.next_send = time.monotonic() + SEND_EVERY
            if unsent := [news for news in self.table.with_news() if news.loop.name not in self.under_way]:
                self.sender = threading.Thread(target=self._send, args=(unsent,))
                self.sender.start()

    def _send(self, unsent: Sequence[News]) -> None:
        for news in unsent:
            try:
                problems = telling.flush(*open_for_work(self.table.repo.root), news.loop, news.needs)
            except (LoopwrightError, OSError) as error:
                problems = [f"{news.loop.name} cannot notify: {error}"]
            for problem in problems:
                self.watcher.say("note", problem)

    def _is_busy(self, entry: Entry) -> bool:
        book = self.table.book(entry.loop.name)
        with try_lock(self.table.file(entry.loop, "turn")) as has_turn:
            if not has_turn:
                return True
            with try_lock(self.table.file(entry.loop, "lock")) as is_free:
                if not is_free and book.state().last_note != OVERLAP:
                    book.set(last_note=OVERLAP)
                return not is_free

    def _take_turn(self, entry: Entry) -> None:
        with try_lock(self.table.file(entry.loop, "turn")) as won:
            if won and self.table.is_due(entry):  # another scheduler may have served the slot meanwhile
                self._run(entry)
        gc.collect()  # a pass's journal connection is in a cycle, and holds its files until a rare full collection

    def _run(self, entry: Entry) -> None:
        table, loop = self.table, entry.loop
        book, tries, missed = table.book(loop.name), table.tries(loop), table.missed(entry)
        caught_up = f"Catching up on {count(len(missed), 'missed slot')} since {moment(missed[0])}." if missed else ""
        if missed:
            tries.missed += len(missed)
            self.watcher.say("note", f"{loop.name}: {caught_up}")
        table.save(loop, tries := replace(tries, began=time.time(), unfinished=tries.unfinished + 1))
        try:
            with keep.running(on_fail="pass"):
                shift = loops.run(table.repo.root, loop, self.watcher, by_a_person=False)
        except Exception as error:  # whatever ails one loop, the others go on
            cause = plain(str(error) if isinstance(error, LoopwrightError | OSError) else repr(error))
            if tries.unfinished == 1 or not book.state().last_note.endswith(cause):
                self.watcher.say("note", f"Error in the loop {loop.name}: {cause}")
            book.set(last_note=f"It could not run: {cause}")
            return
        table.save(loop, replace(tries, unfinished=0))
        if missed:
            book.set(last_note=f"{caught_up} {shift.note}".strip())
        self.on_pass(shift)
        if not self.watcher.stop.is_set():
            self.announce(loop.name)


def without_a_file(root: Path, every: str, prompt: str, context: Sequence[str], given: Mapping[str, Any]) -> Timetable:
    """An L1 loop, due now. Its name comes from what it asks, so that a restart keeps its memory and its budget."""
    try:
        schedule = timing.check_schedule(every if every.strip() else "never")
    except ValueError as error:
        raise UsageError(f"--every {error} (got {every!r}).") from None
    name = "watch-" + hashlib.sha256(ascii([prompt, *context]).encode()).hexdigest()[:6]
    loop = replace(
        settings.load_loop(root, given),
        name=name,
        instruction=prompt,
        schedule=schedule,
        context=tuple(context),
        autonomy="L1",
        discover=(),
    )
    table = Timetable(root, given=loop)
    table.book(name).set(halted="", wake_at=time.time())
    return table
