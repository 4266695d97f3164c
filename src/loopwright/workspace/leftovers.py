"""The checkout's files that git does not track: some a worktree needs, and some it must never see."""

import glob
import io
import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dotenv.parser import parse_stream

from loopwright.core import paths, redact
from loopwright.core.errors import UsageError
from loopwright.workspace.git import Git
from loopwright.workspace.repo import Repo
from loopwright.workspace.snapshot import LITTER

# Generated next to the source by a build, and used like source.
BUILD_PRODUCTS = (
    "_version.py", "version.py", "__version__.py", "_*_version.py", "*_pb2.py", "*_pb2_grpc.py", "*.so",
    "*.pyd", "*.dylib", "*.node", "*.mo", "*.egg-info/", "Cargo.lock", "go.work", "go.work.sum",
)  # fmt: skip
# A name and its value in JSON, YAML, TOML or an ini file.
SETTING = re.compile(r"""([\w.-]{1,200})["']? *[:=] *["']?([^\s"',]+)""")
# To blank these would only garble the logs, and to find one in a change would be a false alarm.
HARMLESS = re.compile(r"development|production|postgres(ql)?|(\w+://)?(localhost|127\.0\.0\.1)(:\d+)?/?")


class Leftovers:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def ignored(self) -> list[str]:
        return ignored_paths(self.repo.git)

    @cached_property
    def credentials(self) -> list[str]:
        found = [*self.ignored, *_untracked(self.repo.git, *(f"-x{name}" for name in LITTER))]
        return [path for path in found if paths.is_credential(path)]

    @cached_property
    def tracked_credentials(self) -> list[str]:
        """The checkout's copy may hold real values where the committed one has placeholders."""
        found = self.repo.git.names("ls-files", "-z", "--cached", "--ignored", *(f"-x{p}" for p in paths.CREDENTIALS))
        return [path for path in found if paths.is_credential(path)]

    def uncommitted(self, base: str, patterns: Sequence[str]) -> list[str]:
        """The files that match and may differ from `base`."""
        if not patterns:
            return []
        found = [*self.repo.git.names("diff-index", "-z", "--name-only", base, "--"), *_untracked(self.repo.git)]
        return [path for path in found if paths.matches(patterns, path) and not paths.matches(LITTER, path)]

    @cached_property
    def build_products(self) -> list[str]:
        return [os.path.normpath(path) for path in self.ignored if paths.matches(BUILD_PRODUCTS, path)]

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """What the `copy` setting names. The values in a file of credentials are secret from here on."""
        named = [path for pattern in patterns for path in self._named(pattern)]
        if not named:
            return []
        literal = [f":(literal){path}" for path in named]
        inner = self.repo.git.names("ls-files", "-z", "--others", "--", *literal)
        for path in filter(paths.is_credential, {*named, *inner}):
            redact.remember(self._secrets_in(path))
        # A tracked file is the tree's to hold. A copy would bring back one that a change has deleted.
        tracked = self.repo.git.names("ls-files", "-z", "--", *literal)
        return [path for name in named for path in self._all_but(tracked, name)]

    def variables_in(self, path: str) -> dict[str, str]:
        file = self.repo.root / path
        if not file.is_file() or "env" not in file.name:
            return {}
        text = file.read_text("utf-8-sig", errors="replace")
        bindings = parse_stream(io.StringIO(text))
        return {binding.key: binding.value or "" for binding in bindings if binding.key}

    def _named(self, pattern: str) -> list[str]:
        root = self.repo.root
        relative = os.path.relpath(root / pattern, root)
        if relative == "." or relative.split("/")[0] in ("..", ".git"):
            raise UsageError(f"--copy {pattern}: name a file or folder inside the checkout.")
        hits = glob.glob(relative, root_dir=root, recursive=True, include_hidden=True)
        hits = [relative] if (root / relative).exists() else [hit for hit in hits if ".git" not in hit.split("/")]
        if not hits:
            raise UsageError(f"--copy {pattern}: the checkout has no such file.", "Paths start at its top folder.")
        return list(map(os.path.normpath, hits))

    def _all_but(self, tracked: Sequence[str], path: str) -> list[str]:
        below = [other for other in tracked if other.startswith(f"{path}/")]
        if not below or not (self.repo.root / path).is_dir():
            return [] if path in tracked else [path]
        return [found for name in os.listdir(self.repo.root / path) for found in self._all_but(below, f"{path}/{name}")]

    def _secrets_in(self, path: str) -> list[str]:
        file = self.repo.root / path
        text = file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
        values = self.variables_in(path) or dict(SETTING.findall(text))
        passwords = re.findall(r"://[^\s/:@]*:([^\s/@]+)@", text)
        # Logs are redacted a line at a time.
        lines = [line for value in (*values.values(), *passwords) for line in value.splitlines()]
        return [*redact.secrets_among(values), *(line for line in lines if not HARMLESS.fullmatch(line))]


def ignored_paths(git: Git) -> list[str]:
    """A folder that is ignored as a whole is listed once, with a trailing slash."""
    found = _untracked(git, "--ignored", "--directory")
    # git also lists a folder that is not ignored itself, where everything in it is.
    parents = {f"{parent}/" for path in found for parent in Path(path).parents}
    return [path for path in found if path not in parents]


def _untracked(git: Git, *options: str) -> list[str]:
    return git.names("ls-files", "-z", "--others", "--exclude-standard", *options)
