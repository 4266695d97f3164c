"""Where Loopwright keeps its state: always outside the user's checkout."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

SPARE_ROOT = Path("/var/tmp")
NO_EXEC = getattr(os, "ST_NOEXEC", 0)


def state_home() -> Path:
    chosen = os.environ.get("LOOPWRIGHT_HOME")
    return Path(chosen or platformdirs.user_state_dir("loopwright")).expanduser().resolve()


def work_home() -> Path:
    """Where worktrees and their caches live. Nothing there is work, which is saved under refs.

    Not below a folder such as ~/.local if that can be helped: Express and many globs refuse a path with a dot
    folder in it, so tests that pass in the checkout would fail.
    """
    state, spare = state_home(), SPARE_ROOT / f"loopwright-{os.getuid()}"
    if state != Path(platformdirs.user_state_dir("loopwright")).resolve() or not any(
        part.startswith(".") for part in state.parts
    ):
        return state
    with suppress(OSError):
        spare.mkdir(mode=0o700, exist_ok=True)
        found = spare.lstat()
        is_private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077
        if is_private and not os.statvfs(spare).f_flag & NO_EXEC:
            return spare.resolve()
    return state


def run_folder(run: str) -> Path:
    """A run's prompts, transcripts and check logs."""
    return state_home() / "runs" / run
