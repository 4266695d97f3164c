"""The checkout's files that git does not track: some a worktree needs, and some it must never see."""

import io
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dotenv import dotenv_values

from loopwright.core import paths, redact
from loopwright.core.errors import UsageError
from loopwright.workspace.repo import Repo
from loopwright.workspace.snapshot import LITTER

# Generated next to the source by a build, and used like source.
BUILD_PRODUCTS = (
    "_version.py", "version.py", "__version__.py", "_*_version.py", "*_pb2.py", "*_pb2_grpc.py", "*.so",
    "*.pyd", "*.dylib", "*.node", "*.mo", "*.egg-info/", "Cargo.lock",
)  # fmt: skip


class Leftovers:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def ignored(self) -> list[str]:
        """A folder that is ignored as a whole is listed once, with a trailing slash."""
        found = self._untracked("--ignored", "--directory")
        # git also lists a folder that is not ignored itself, where everything in it is.
        parents = {f"{parent}/" for path in found for parent in Path(path).parents}
        return [path for path in found if path not in parents]

    @cached_property
    def credentials(self) -> list[str]:
        found = [*self.ignored, *self._untracked(*(f"-x{name}" for name in LITTER))]
        return [path for path in found if paths.is_credential(path)]

    @cached_property
    def build_products(self) -> list[str]:
        return [os.path.normpath(path) for path in self.ignored if paths.matches(BUILD_PRODUCTS, path)]

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """What the `copy` setting names. The values in a file of credentials are secret from here on."""
        found = []
        for pattern in patterns:
            relative = os.path.relpath(self.repo.root / pattern, self.repo.root)
            if relative == "." or relative.split("/")[0] in ("..", ".git"):
                raise UsageError(f"--copy {pattern}: name a file or folder inside the checkout.")
            hits = (
                [self.repo.root / relative] if (self.repo.root / relative).exists() else self.repo.root.glob(relative)
            )
            if not (named := [str(hit.relative_to(self.repo.root)) for hit in hits]):
                raise UsageError(f"--copy {pattern}: the checkout has no such file.", "Paths start at its top folder.")
            found += named
        for path in found:
            if paths.is_credential(path) or path.endswith(".env"):
                values = self.variables_in(path)
                redact.remember([*redact.secrets_among(values), *(v for v in values.values() if not _is_a_word(v))])
        return found

    def variables_in(self, path: str) -> dict[str, str]:
        file = self.repo.root / path
        if not file.is_file() or "env" not in file.name:
            return {}
        text = file.read_text("utf-8-sig", errors="replace")
        return {name: value or "" for name, value in dotenv_values(stream=io.StringIO(text), interpolate=False).items()}

    def _untracked(self, *options: str) -> list[str]:
        return self.repo.git.names("ls-files", "-z", "--others", "--exclude-standard", *options)


def _is_a_word(value: str) -> bool:
    """Such as `development`, whose blanking would only garble the logs."""
    return value in ("development", "production", "localhost", "127.0.0.1", "postgres", "postgresql")
