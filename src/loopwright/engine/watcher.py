"""How a face follows a run, and stops it."""

import threading
import time
from typing import TYPE_CHECKING, Literal

from loopwright.core.records import Event
from loopwright.core.text import plain

if TYPE_CHECKING:
    from loopwright.journal.ledger import Call


class Watcher:
    """Override what you want to hear about. Set `stop` to interrupt the run."""

    def __init__(self) -> None:
        self.stop = threading.Event()

    def on_event(self, event: Event) -> None:
        pass

    def admits(self, call: "Call") -> bool:
        """Asked when a call is reserved and ready. With False it is not launched, and the run halts."""
        return True

    def on_spend(self, run: str, usd: float) -> None:
        """The run's spend so far, the call in flight included."""

    def say(self, kind: Literal["plan", "phase", "note"], text: str) -> None:
        """For what a pass has to say outside any run."""
        self.on_event(Event("", time.time(), kind, plain(text)))
