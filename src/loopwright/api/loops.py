"""Loops that stand: run a pass, look at one before it runs, and turn one on or off."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from loopwright.api import syncing
from loopwright.api.opening import open_for_work
from loopwright.core import loop_file, loop_outline
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.core.text import moment
from loopwright.engine.standing import passes, preview
from loopwright.engine.standing.shift import Shift
from loopwright.engine.watcher import Watcher
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal

FRESH_STARTS = 3


@dataclass
class Loops:
    """One broken loop file does not stop the others."""

    sound: list[Loop]
    broken: dict[str, UsageError]


def load(checkout: Path, name: str | None = None) -> Loops:
    """One loop or all of them, the highest priority first."""
    found = Loops([], {})
    for each in [name] if name else loop_outline.names(checkout):
        try:
            found.sound.append(loop_file.load(checkout, each))
        except UsageError as error:
            found.broken[each] = error
    if not found.sound and not found.broken:
        raise UsageError("This repository has no loop in .loops/.", "Write one with `loopwright init`.")
    found.sound.sort(key=lambda loop: -loop.priority)
    return found


def run(folder: Path, loop: Loop, watcher: Watcher, by_a_person: bool = True) -> Shift:
    """One pass."""
    journal, repo = open_for_work(folder)
    require_one_journal(journal, loop)
    if loop.state != "branch":
        return passes.run_pass(journal, repo, loop, watcher, by_a_person)
    from loopwright.engine.sharing.hold import Overtaken, holding

    obstacle = f"Another machine keeps working on `{loop.name}`."
    for _ in range(FRESH_STARTS):
        with suppress(Overtaken), holding(repo, loop) as hold:
            if not hold.obstacle:
                hold.drop_blind_reports()
                return passes.run_pass(journal, repo, loop, watcher, by_a_person)
            obstacle = hold.obstacle
            break
    return Shift(journal, repo, loop, watcher, by_a_person, "", skipped=f"Skipped. {obstacle}")


def require_one_journal(journal: Journal, loop: Loop) -> None:
    if journal.database.is_shared and loop.state == "branch":
        raise UsageError("`state: branch` has no use where the journal is in PostgreSQL.", "Remove that line.")


def sit_out(folder: Path, loops: Sequence[Loop], shifts: Sequence[Shift], watcher: Watcher) -> list[Shift]:
    """Wait for each limit that lifts by itself, and go on. Returns each loop's passes as one."""
    as_written, latest = {loop.name: loop for loop in loops}, {shift.loop.name: shift for shift in shifts}
    while waiting := [(s.wake_at, name) for name, s in latest.items() if s.wake_at and not s.has_failed_read]:
        wake_at, name = min(waiting)
        watcher.say("phase", f"{name}: a limit was reached. Waiting until {moment(wake_at)}.")
        while time.time() < wake_at and not watcher.stop.wait(1):  # by the wall clock, which runs on in sleep
            pass
        if watcher.stop.is_set():
            break
        earlier, latest[name] = latest[name], run(folder, as_written[name], watcher, by_a_person=False)
        latest[name].runs = list({each.id: each for each in (*earlier.runs, *latest[name].runs)}.values())
    return list(latest.values())


def dry_run(folder: Path, loop: Loop, watcher: Watcher) -> preview.Preview:
    if loop.state == "branch":
        require_one_journal(Journal(), loop)
        from loopwright.engine.sharing.exchange import Exchange

        Exchange(open_for_work(folder)[1], loop)(push=False)
    return preview.look_ahead(*open_for_work(folder), loop, watcher)


def switch(folder: Path, name: str, on: bool) -> list[str]:
    """Turning a loop on also lifts all that a person was asked to look at. Returns what was lifted."""
    journal, repo = open_for_work(folder)
    if name not in loop_outline.names(repo.root):
        raise UsageError(f"There is no loop {name!r} in .loops/.", "List them with `loopwright status`.")
    book = LoopBook(journal.database, repo.key, name)
    if not on:
        book.set(is_disabled=1)  # here at once, even if the remote is out of reach
    if not (shared := syncing.shared_loops(repo.root, name)):
        return _switch(journal, book, on)
    from loopwright.engine.sharing.hold import holding

    with holding(repo, shared[0]):
        return _switch(journal, book, on)


def _switch(journal: Journal, book: LoopBook, on: bool) -> list[str]:
    if not on:
        book.set(is_disabled=1)
        return []
    state, unread = book.state(), journal.unread(book.repo, book.name)
    book.set(is_disabled=0, halted="", demoted="", wake_at=time.time() if state.halted else state.wake_at)
    for result in unread:
        journal.mark_read(result)
    lifted = {"It had stopped, and will try again.": state.halted, "It merges again, at L3.": state.demoted}
    return [
        text for text, was in (lifted | {f"Its {len(unread)} unread results count as read.": unread}).items() if was
    ]
