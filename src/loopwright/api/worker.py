"""The process behind a `Job`: one call of this package, with its events and its result sent back."""

import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection

from loopwright.core.errors import LoopwrightError
from loopwright.core.records import Event
from loopwright.engine.watcher import Watcher


class Caller(Watcher):
    def __init__(self, line: Connection) -> None:
        super().__init__()
        self.line, self.lock = line, threading.Lock()

    def on_event(self, event: Event) -> None:
        self.send(event)

    def send(self, message: object) -> None:
        with self.lock, suppress(OSError):  # the caller has gone, and the run must still save its work
            self.line.send(message)

    def listen(self, outlives_caller: bool) -> None:
        """All that a caller can say is "stop"."""
        try:
            self.line.recv()
        except (EOFError, OSError):
            if outlives_caller:
                return
        self.stop.set()


def main() -> None:
    gc.disable()  # importing makes many objects and no garbage
    caller = Caller(Connection(int(sys.argv[1])))
    os.set_inheritable(caller.line.fileno(), False)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: caller.stop.set())
    task, arguments, their_path, outlives_caller = caller.line.recv()
    threading.Thread(target=caller.listen, args=(outlives_caller,), daemon=True).start()
    module, _, name = task.partition(".")
    function = getattr(import_module(f"loopwright.api.{module}"), name)
    gc.freeze()
    gc.enable()
    sys.path += [folder for folder in their_path if folder not in sys.path]  # where `python:` functions are found
    try:
        caller.send(function(*arguments, watcher=caller))
    except LoopwrightError as error:
        caller.send(error)
    except OSError as error:
        caller.send(LoopwrightError(f"{error}."))


if __name__ == "__main__":
    main()
