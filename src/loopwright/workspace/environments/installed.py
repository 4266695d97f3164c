"""An environment that is a folder of packages, keyed by the manifests and lockfiles that describe it.

The checkout's copy serves a tree with the checkout's key. Any other tree gets a real install on top of it.
"""

import re
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from loopwright.core.text import some
from loopwright.workspace.environments import store
from loopwright.workspace.environments.base import Environment, InstallError, Place, digest
from loopwright.workspace.environments.relocate import Moves
from loopwright.workspace.environments.seal import Seal, scan


@dataclass
class Unmet:
    missing: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    """Installed, but not in the version asked for."""


class Installed(Environment):
    used_by: ClassVar[re.Pattern[str]]
    """Matches a check that needs this ecosystem."""

    def __init__(self, place: Place, folder: str) -> None:
        super().__init__(place, folder)
        self._seal = Seal(place.private.with_name("seals") / self.name)
        self.is_reusable = True
        """False once an install has also changed the worktree, which a kept copy would not do again."""

    @property
    @abstractmethod
    def roots(self) -> list[Path]:
        """Where this worktree's copy lives."""

    @abstractmethod
    def key(self, top: Path) -> str:
        """What the manifests under this checkout or worktree ask for."""

    @abstractmethod
    def origin(self) -> str:
        """Changes when the user installs or removes something."""

    @abstractmethod
    def copy_from_checkout(self) -> None: ...

    @abstractmethod
    def relocate(self, moves: Moves) -> None: ...

    @abstractmethod
    def unmet(self) -> Unmet: ...

    @abstractmethod
    def install(self) -> None: ...

    @property
    def kept(self) -> list[str]:
        worktree = self.place.worktree
        return [str(root.relative_to(worktree)) for root in self.roots if root.is_relative_to(worktree)]

    @cached_property
    def is_as_checkout(self) -> bool:
        return self.key(self.place.worktree) == self.key(self.place.checkout)

    @cached_property
    def is_needed(self) -> bool:
        checks = (check for check in self.place.checks if Path(check.folder).is_relative_to(self.folder))
        return any(self.used_by.search(check.command) for check in checks)

    @cached_property
    def _stamp(self) -> str:
        keys = [self.key(self.place.worktree), self.key(self.place.checkout)]  # their difference is what gets dropped
        return digest([self.place.checkout, self.name, keys, self.origin(), self.is_needed])

    def provide(self) -> None:
        if self._seal.restore(self._stamp, self.roots):
            return
        homes = [self.place.worktree, self.place.private]
        if moves := store.fetch(self._stamp, self.roots, homes):
            self.relocate(moves)
        else:
            self.copy_from_checkout()
            unmet = self.unmet()
            must = not self.is_as_checkout or bool(unmet.wrong)
            if must or (unmet.missing and self.is_needed):
                try:
                    self.install()
                except InstallError:
                    if must:
                        raise
                    self.copy_from_checkout()  # the checkout does without them too, and the checks will tell
                    return
                if self.is_reusable:
                    store.put(self._stamp, self.roots, homes)
        self.seal()

    def finish(self) -> None:
        if wrong := self.unmet().wrong:
            raise InstallError(f"The installed packages are not those that the manifests ask for: {some(wrong)}.")

    def fingerprint(self) -> str:
        return self._stamp

    def state(self) -> object:
        return scan(self.roots)

    def seal(self) -> None:
        if self.is_reusable:
            self._seal.write(self._stamp, self.roots)
