"""What `watch` and the timer's tick print: a dated line an event, then each pass."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import click

from loopwright.api import reading
from loopwright.api.keeping import Keeper
from loopwright.api.timetable import Timetable
from loopwright.cli import loop_views, progress
from loopwright.core.records import Event
from loopwright.core.text import moment, one_line
from loopwright.engine.standing.shift import Shift


def say(text: str) -> None:
    with suppress(OSError):  # the terminal has closed, and the passes must still save their work
        click.echo(f"{moment(time.time())}  {text}", err=True)


class Lines(progress.Progress):
    """It keeps nothing for each run, since it may live for months."""

    def on_spend(self, run: str, usd: float) -> None:
        pass

    def on_event(self, event: Event) -> None:
        if event.kind not in ("tool", "outcome"):
            say(f"{event.run} {one_line(event.text, 1000)}".strip())


def keep(table: Timetable, until_idle: bool = False, each_round: Callable[[], None] = lambda: None) -> None:
    printing = threading.Lock()

    def show(shift: Shift) -> None:
        with printing, suppress(OSError):
            loop_views.print_shift(shift, err=False)
            for run in shift.runs if table.given else ():  # printing is how this loop delivers
                reading.mark_seen(run, with_diff=False)

    lines = Lines(is_live=False, names_runs=True)
    with progress.stopping_on_signals(lines):
        keeper = Keeper(table, lines, show)
        for name in () if until_idle else (*table.broken, *table.entries):
            table.note_breakage(name)
            keeper.announce(name)
        keeper.keep(until_idle, each_round)
