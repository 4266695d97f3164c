"""Gate 1: what no change may hold, whatever the tests say."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loopwright.core import paths
from loopwright.core.redact import name_secret
from loopwright.workspace.repo import SUBMODULE, SYMLINK, Change, Repo

LARGEST_FILE = 5 * 2**20
LARGEST_CHANGE = 25 * 2**20
MOST_FILES = 5000


@dataclass(frozen=True)
class Violation:
    changes: Sequence[Change]
    detail: str
    undo: bool = True
    """The runner takes it back, since the agent may not be allowed to."""


def violations(repo: Repo, changes: Sequence[Change], deny: Sequence[str]) -> list[Violation]:
    if len(changes) > MOST_FILES:
        detail = f"the change touches {len(changes):,} files, over the limit of {MOST_FILES:,}"
        return [Violation(changes, f"{detail}: leave generated files out, or split it", undo=False)]
    denied = [change for change in changes if paths.is_denied(change.path, deny)]
    found = [Violation([c], f"{c.path} is on the denylist: leave it as it was") for c in denied]
    written = [change for change in changes if change.new and change not in denied]
    return found + (list(_oversized(repo, written)) or list(_by_content(repo, written)))


def _oversized(repo: Repo, changes: Sequence[Change]) -> Iterator[Violation]:
    sizes = repo.sizes([change.new for change in changes if change.new])
    for change, size in zip(changes, sizes, strict=True):
        if size > LARGEST_FILE and (not change.old or size - repo.sizes([change.old])[0] > LARGEST_FILE):
            detail = f"{change.path} is {size / 2**20:.0f} MB, and a file may grow by {LARGEST_FILE >> 20} MB"
            yield Violation([change], f"{detail} at most: leave it out")
    if sum(sizes) > LARGEST_CHANGE:
        detail = f"the changed files hold {sum(sizes) >> 20} MB, over the limit of {LARGEST_CHANGE >> 20} MB"
        yield Violation(changes, f"{detail}: leave generated files out, or split it", undo=False)


def _by_content(repo: Repo, changes: Sequence[Change]) -> Iterator[Violation]:
    contents = zip(repo.read([c.old for c in changes]), repo.read([c.new for c in changes]), strict=True)
    for change, (old, new) in zip(changes, contents, strict=True):
        assert change.new
        if change.new.mode == SYMLINK:
            target = os.path.normpath(os.path.join(os.path.dirname(change.path), os.fsdecode(new)))
            if target.startswith(("/", "../")) or target == ".." or paths.is_denied(target):
                yield Violation([change], f"{change.path} links to {target}: link only to the project's own files")
        elif change.new.mode == SUBMODULE:
            continue
        elif secret := _added_secret(old.decode(errors="replace"), new.decode(errors="replace")):
            line, kind = secret
            yield Violation([change], f"{change.path}:{line} holds {kind}: read it from the environment", undo=False)


def _added_secret(old: str, new: str) -> tuple[int, str] | None:
    if not name_secret(new):
        return None
    known, lines = set(old.splitlines()), new.splitlines()
    for number, line in enumerate(lines, 1):
        # A private key is told from its bare header by the line after it.
        text = "\n".join(lines[number - 1 : number + 1]) if "-----BEGIN" in line else line
        if line not in known and (kind := name_secret(text)):
            return number, kind
    return None
