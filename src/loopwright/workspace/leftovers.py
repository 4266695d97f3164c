"""The checkout's files that git does not track: some a worktree needs, and some it must never see."""

import os
from functools import cached_property
from pathlib import Path

from loopwright.core import paths
from loopwright.workspace.repo import Repo
from loopwright.workspace.snapshot import LITTER

# Generated next to the source by a build, and imported like source.
BUILD_PRODUCTS = (
    "_version.py", "version.py", "__version__.py", "_*_version.py", "*_pb2.py", "*_pb2_grpc.py", "*.so",
    "*.pyd", "*.dylib", "*.node", "*.mo", "*.egg-info/",
)  # fmt: skip


class Leftovers:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def ignored(self) -> list[str]:
        """A folder that is ignored as a whole is listed once, with a trailing slash."""
        return self._untracked("--ignored", "--directory")

    @cached_property
    def credentials(self) -> list[Path]:
        found = [*self.ignored, *self._untracked(*(f"-x{name}" for name in LITTER))]
        return [self.repo.root / path for path in found if paths.is_credential(path)]

    @cached_property
    def build_products(self) -> list[str]:
        return [os.path.normpath(path) for path in self.ignored if paths.matches(BUILD_PRODUCTS, path)]

    def _untracked(self, *options: str) -> list[str]:
        return self.repo.git.names("ls-files", "-z", "--others", "--exclude-standard", *options)
