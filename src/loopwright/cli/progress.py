"""Follow a run on stderr: a line an event, and in a terminal a live line of phase, time, spend and action."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from loopwright.cli.views import wrapped
from loopwright.core.records import Event
from loopwright.core.text import dollars, duration, one_line
from loopwright.engine.watcher import Watcher

if TYPE_CHECKING:
    from rich.text import Text

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SPINNER = "|/-\\"


class Progress(Watcher):
    def __init__(self, is_live: bool, names_runs: bool) -> None:
        super().__init__()
        self.is_live, self.names_runs = is_live, names_runs
        self.began = time.monotonic()
        self.phase, self.action = "Starting", ""
        self.spend: dict[str, float] = {}

    def on_spend(self, run: str, usd: float) -> None:
        self.spend[run] = usd

    def on_event(self, event: Event) -> None:
        if event.kind == "phase":
            self.phase, self.action = event.text, ""
        elif event.kind == "tool":
            self.action = one_line(event.text)
        if event.kind == "outcome" or (event.kind == "tool" and self.is_live):
            return
        text = one_line(event.text, 160 if event.kind == "tool" else 600)
        text = f"{event.run} {text}" if self.names_runs and event.run else text
        line = {"plan": event.text, "phase": f"[{self._meter()}] {text}"}.get(event.kind, f"  {text}")
        with suppress(OSError):  # the terminal has closed, and the run must still save its work
            print(wrapped(line, 9 if event.kind == "plan" else 4, sys.stderr), file=sys.stderr)

    def _meter(self) -> str:
        return f"{duration(time.monotonic() - self.began)}, {dollars(sum(list(self.spend.values())))}"

    def __rich__(self) -> "Text":
        from rich.text import Text

        spinner = SPINNER[int(time.monotonic() * 4) % len(SPINNER)]
        parts = (f"{spinner} {self._meter()}", "cyan"), "  ", "Stopping" if self.stop.is_set() else self.phase, "  "
        return Text.assemble(*parts, (self.action, "dim"), no_wrap=True, overflow="ellipsis")


class Log(Watcher):
    """For a worker: a line an event, with the time."""

    def on_event(self, event: Event) -> None:
        if event.kind != "tool":
            with suppress(OSError):
                print(time.strftime("%FT%T"), event.run or "worker", event.text, file=sys.stderr, flush=True)


@contextmanager
def stopping_on_signals(watcher: Watcher) -> Iterator[None]:
    """While it is open, a signal stops the work cleanly instead of ending this process."""
    with ExitStack() as stack:
        for number in SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: watcher.stop.set()))
        yield


@contextmanager
def watching(names_runs: bool = False) -> Iterator[Progress]:
    progress = Progress(sys.stderr.isatty(), names_runs)
    with stopping_on_signals(progress), ExitStack() as stack:
        if progress.is_live:
            from rich.console import Console
            from rich.live import Live

            stack.enter_context(Live(progress, console=Console(stderr=True), transient=True, redirect_stdout=False))
        yield progress
