"""Keep worktrees and tool caches bounded on disk. Nothing here is work: that is saved under refs."""

import time
from pathlib import Path

from loopwright.core.home import work_home
from loopwright.core.locks import try_lock
from loopwright.workspace import files
from loopwright.workspace.pool import Slot

DAY = 86400
IDLE_DAYS = 14
LARGEST_CACHE = 5 * 2**30


def tidy(slot: Slot) -> None:
    """Once a day for each slot, by its holder."""
    stamp = slot.folder / "tidied"
    if stamp.exists() and time.time() - stamp.stat().st_mtime < DAY:
        return
    stamp.touch()
    caches = [*slot.folder.glob("*/cache"), *slot.folder.glob("*/environments"), *slot.folder.glob("*/tree/*/target")]
    for cache in [*caches, *[slot.repo.state / "install-cache"] * (slot.number == 0)]:
        if cache.resolve() == cache and files.size(cache) > LARGEST_CACHE:
            files.remove(cache)
    for other in work_home().glob("repos/*/*/tidied"):
        _drop_if_idle(other.parent)


def _drop_if_idle(folder: Path) -> None:
    with try_lock(folder.with_name(f"{folder.name}.lock")) as won:
        stamp = folder / "tidied"
        is_idle = won and stamp.exists() and time.time() - stamp.stat().st_mtime > IDLE_DAYS * DAY
        owes = [*folder.glob("*.unsaved"), *folder.glob("*.owed"), *folder.glob("processes/*.json")]
        if is_idle and not owes:
            files.remove(folder)
            if not any(folder.parent.glob("*/tidied")):
                files.remove(folder.with_name("install-cache"))
