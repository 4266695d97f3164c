"""What every ecosystem's environment does: come from the checkout once, and stay as it came."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from loopwright.workspace.environments.seal import Seal


@dataclass(frozen=True)
class Place:
    checkout: Path
    worktree: Path
    private: Path
    """Beside the worktree, for an environment that does not live inside the project."""


class Environment(ABC):
    def __init__(self, place: Place, folder: str) -> None:
        self.place, self.folder = place, folder
        self.name = f"{type(self).__name__.lower()}-{digest([folder])[:6]}"
        self._seal = Seal(place.private.with_name("seals") / self.name)

    @property
    @abstractmethod
    def roots(self) -> list[Path]:
        """Where this worktree's copy lives."""

    @abstractmethod
    def origin(self) -> str:
        """Changes when the user installs or removes something."""

    @abstractmethod
    def copy_from_checkout(self) -> None: ...

    @abstractmethod
    def activate(self, env: dict[str, str]) -> None: ...

    @property
    def folders(self) -> list[str]:
        """The roots that a reset of the worktree must leave alone."""
        worktree = self.place.worktree
        return [str(root.relative_to(worktree)) for root in self.roots if root.is_relative_to(worktree)]

    def provide(self) -> None:
        self._key = self.origin()
        if not self._seal.restore(self._key, self.roots):
            self.copy_from_checkout()
            self.seal()

    def seal(self) -> None:
        self._seal.write(self._key, self.roots)


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:20]


def listing(folders: Iterable[Path]) -> str:
    """A fingerprint of what lies directly in these folders."""
    entries = (entry for folder in folders if folder.is_dir() for entry in os.scandir(folder))
    # Running the code adds caches to a package's folder, so a folder counts by identity, not by time.
    return digest(
        sorted(
            (
                entry.path,
                entry.inode(),
                0 if entry.is_dir() else entry.stat(follow_symlinks=False).st_mtime_ns,
            )
            for entry in entries
            if entry.name not in ("__pycache__", ".cache", ".vite", ".vite-temp")
        )
    )


def prepend_path(env: dict[str, str], folder: Path) -> None:
    env["PATH"] = os.pathsep.join([str(folder), env.get("PATH", os.defpath)])
