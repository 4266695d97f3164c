"""Locks between processes. The kernel frees them when their owner dies, however it dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def try_lock(path: Path, wait: float = 0) -> Iterator[bool]:
    """Yield whether the lock was won within `wait` seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + wait
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                won = True
            except BlockingIOError:
                won = False
            if won or time.monotonic() >= deadline:
                break
            time.sleep(0.02)
        yield won
