"""Loops that stand: run a pass, look at one before it runs, and turn one on or off."""

import time
from dataclasses import dataclass
from pathlib import Path

from loopwright.api.working import open_for_work
from loopwright.core import loop_file
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.engine.standing import passes, preview
from loopwright.engine.standing.shift import Shift
from loopwright.engine.watcher import Watcher
from loopwright.journal.loops import LoopBook


@dataclass
class Loops:
    """One broken loop file does not stop the others."""

    sound: list[Loop]
    broken: dict[str, UsageError]


def load(checkout: Path, name: str | None = None) -> Loops:
    """One loop or all of them, the highest priority first."""
    found = Loops([], {})
    for each in [name] if name else loop_file.names(checkout):
        try:
            found.sound.append(loop_file.load(checkout, each))
        except UsageError as error:
            found.broken[each] = error
    if not found.sound and not found.broken:
        raise UsageError("This repository has no loop in .loops/.", "Write one with `loopwright init`.")
    found.sound.sort(key=lambda loop: -loop.priority)
    return found


def run(folder: Path, loop: Loop, watcher: Watcher, by_a_person: bool = True, wait: bool = False) -> Shift:
    """One pass. With `wait`, it sits out each limit that lifts by itself, and goes on."""
    journal, repo = open_for_work(folder)
    shift = passes.run_pass(journal, repo, loop, watcher, by_a_person)
    while wait and shift.wake_at and not watcher.stop.is_set():
        watcher.say("phase", f"{loop.name}: {shift.brake.reason if shift.brake else 'a limit was reached.'} Waiting.")
        while time.time() < shift.wake_at and not watcher.stop.wait(1):  # by the wall clock, which runs on in sleep
            pass
        if not watcher.stop.is_set():
            earlier, shift = shift, passes.run_pass(journal, repo, loop, watcher, by_a_person=False)
            shift.runs = list({run.id: run for run in (*earlier.runs, *shift.runs)}.values())
    return shift


def dry_run(folder: Path, loop: Loop, watcher: Watcher) -> preview.Preview:
    return preview.look_ahead(*open_for_work(folder), loop, watcher)


def switch(folder: Path, name: str, on: bool) -> list[str]:
    """Turning a loop on also lifts all that a person was asked to look at. Returns what was lifted."""
    journal, repo = open_for_work(folder)
    if name not in loop_file.names(repo.root):
        raise UsageError(f"There is no loop {name!r} in .loops/.", "List them with `loopwright status`.")
    book = LoopBook(journal.database, str(repo.root), name)
    if not on:
        book.set(is_disabled=1)
        return []
    state, unread = book.state(), journal.unread(book.repo, name)
    book.set(is_disabled=0, halted="", demoted="", wake_at=time.time() if state.halted else state.wake_at)
    for result in unread:
        journal.mark_read(result)
    lifted = {"It had stopped, and will try again.": state.halted, "It merges again, at L3.": state.demoted}
    return [
        text for text, was in (lifted | {f"Its {len(unread)} unread results count as read.": unread}).items() if was
    ]
