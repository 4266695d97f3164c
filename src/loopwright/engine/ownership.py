"""One process at a time works on a run. Its claim dies with it."""

from contextlib import AbstractContextManager

from loopwright.core.home import run_folder
from loopwright.core.locks import try_lock


def claim(run: str, wait: float = 0) -> AbstractContextManager[bool]:
    return try_lock(run_folder(run) / "lock", wait)


def is_live(run: str) -> bool:
    with claim(run, wait=0.05) as won:  # long enough for another onlooker to let go
        return not won
