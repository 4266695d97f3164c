"""What a worktree asks of each ecosystem."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Check


class InstallError(LoopwrightError):
    """This tree's dependencies could not be put in place."""


@dataclass(frozen=True)
class Place:
    checkout: Path
    worktree: Path
    private: Path
    """Beside the worktree, for an environment that does not live inside the project."""
    tracked: Sequence[str]
    """The paths of the base, and those that the tree adds."""
    changed: Sequence[str]
    checks: Sequence[Check]
    run: Callable[[Sequence[str], str], None]
    """Run an installer, confined, in a folder of the worktree. Raises InstallError."""

    def named(self, *names: str, under: str = "") -> list[str]:
        prefix = f"{under}/" if under else ""
        return [p for p in self.tracked if p.endswith(names) and os.path.basename(p) in names and p.startswith(prefix)]


class Environment(ABC):
    def __init__(self, place: Place, folder: str) -> None:
        self.place, self.folder = place, folder
        self.name = f"{type(self).__name__.lower()}-{digest([folder])[:6]}"

    @property
    def kept(self) -> list[str]:
        """The worktree's folders that a reset must leave alone."""
        return []

    @property
    def replaces(self) -> list[tuple[Path, Path]]:
        """Folders of programs outside the checkout, each with the folder that stands in for it."""
        return []

    @abstractmethod
    def activate(self, env: dict[str, str], cache: Path) -> None: ...

    def provide(self) -> None:  # noqa: B027
        """Put in place what the worktree's manifests ask for."""

    def finish(self) -> None:  # noqa: B027
        """Make the worktree's source win, and raise if a dependency is not the version asked for."""

    def fingerprint(self) -> str:
        """Equal for two that hold the same packages, given the same manifests."""
        return ""

    def state(self) -> object:
        """Changes with any of its files."""
        return None

    def seal(self) -> None:  # noqa: B027
        """Accept its present state as the clean one."""

    def foreign_source(self) -> str | None:
        """Proof that the project's code would be loaded from outside the worktree, if there is any."""
        return None


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:20]


def listing(folders: Iterable[Path]) -> str:
    """A fingerprint of what lies directly in these folders."""
    entries = (entry for folder in folders if folder.is_dir() for entry in os.scandir(folder))
    # Running the code adds caches to a package's folder, so a folder counts by identity, not by time.
    return digest(
        sorted(
            (entry.path, entry.inode(), 0 if entry.is_dir() else entry.stat(follow_symlinks=False).st_mtime_ns)
            for entry in entries
            if entry.name not in ("__pycache__", ".cache", ".vite", ".vite-temp")
        )
    )


def contents(path: Path) -> bytes:
    return path.read_bytes() if os.path.isfile(path) else b""


def prepend_path(env: dict[str, str], folder: Path) -> None:
    env["PATH"] = os.pathsep.join([str(folder), env.get("PATH", os.defpath)])
