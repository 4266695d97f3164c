"""Copy and remove folders whose contents an agent may have arranged."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from loopwright.core.errors import LoopwrightError


def remove(path: Path) -> None:
    """Links are unlinked, never followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        make_writable(path)
        shutil.rmtree(path)


def make_writable(folder: Path) -> None:
    _system("chmod", "-R", "u+rwX", folder)


def copy(source: Path, target: Path) -> None:
    """A real copy, cloned where the file system can. A hard link would let writes reach the original."""
    remove(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    clone = ["--reflink=auto"] if sys.platform == "linux" else []
    done = _system("cp", "-a", *clone, source.resolve(), target)
    if done.returncode:
        remove(target)
        cause = done.stderr.decode(errors="replace").partition("\n")[0]
        raise LoopwrightError(f"Could not copy {source}: {cause}.", "Check the free space and permissions.")


def inside(root: Path, relative: str) -> Path:
    """A path that the runner may write: no link on the way leads out of `root`."""
    path = root / relative
    if not path.parent.resolve().is_relative_to(root):
        raise LoopwrightError(f"{relative} leads out of the worktree through a link.")
    return path


def write(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Replace the file or link, rather than write through it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(content)


def size(path: Path) -> int:
    """The bytes on disk at or below a path. Links are not followed."""
    counted = _system("du", "-sk", path).stdout.split()
    return int(counted[0]) * 1024 if counted else 0


def _system(*argv: str | Path) -> subprocess.CompletedProcess[bytes]:
    """The system's own tool, even where a scheduler's PATH lacks it."""
    return subprocess.run(argv, env={"PATH": f"{os.defpath}:{os.environ.get('PATH', '')}"}, capture_output=True)
