"""Gate 1: what no change may hold, whatever the tests say."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from loopwright.core import paths
from loopwright.core.redact import name_secret
from loopwright.workspace.listing import SUBMODULE, SYMLINK, Entry
from loopwright.workspace.repo import Change, Repo

LARGEST_FILE = 5 * 2**20
LARGEST_CHANGE = 25 * 2**20
MOST_FILES = 5000


@dataclass(frozen=True)
class Violation:
    changes: Sequence[Change]
    detail: str
    undo: bool = True
    """The runner takes it back, since the agent may not be allowed to."""
    is_a_persons_right: bool = False


def violations(repo: Repo, changes: Sequence[Change], deny: Sequence[str]) -> list[Violation]:
    if len(changes) > MOST_FILES:
        detail = f"the change touches {len(changes):,} files, over the limit of {MOST_FILES:,}"
        return [Violation(changes, f"{detail}: leave generated files out, or split it", undo=False)]
    found, written = [], []
    for change in changes:
        if is_denied(change, deny):
            is_setting = not paths.is_credential(change.path) and not paths.matches(deny, change.path)
            detail = f"{change.path} is on the denylist: leave it as it was"
            found.append(Violation([change], detail, is_a_persons_right=is_setting or not change.new))
            written += [change] * is_setting
        elif any(entry and entry.mode == SUBMODULE for entry in (change.old, change.new)):
            found.append(
                Violation([change], f"{change.path} is a submodule: leave it as it was", is_a_persons_right=True)
            )
        else:
            written.append(change)
    return found + (list(_oversized(repo, written)) or list(_by_content(repo, written, deny)))


def is_denied(change: Change, deny: Sequence[str]) -> bool:
    is_link = change.new is not None and change.new.mode == SYMLINK
    return paths.is_denied(change.path, deny) or (is_link and paths.is_denied_folder(change.path, deny))


def conflict_markers(repo: Repo, changes: Sequence[Change]) -> list[str]:
    """The files in which a merge of a team's changes is still unresolved."""
    texts = repo.read([change.new for change in changes])
    return [change.path for change, text in zip(changes, texts, strict=True) if b"\n<<<<<<< the others" in b"\n" + text]


def _oversized(repo: Repo, changes: Sequence[Change]) -> Iterator[Violation]:
    """Only growth counts: a large file of the project's own may be edited or moved."""
    entries = [entry for change in changes for entry in (change.old, change.new) if entry]
    sizes: dict[Entry | None, int] = dict(zip(entries, repo.sizes(entries), strict=True))
    moved = {change.old for change in changes if not change.new}
    growth = {c: sizes[c.new] - sizes.get(c.old, 0) for c in changes if c.new and c.new not in moved}
    for change, grown in growth.items():
        if grown > LARGEST_FILE:
            detail = (
                f"{change.path} is {sizes[change.new] / 2**20:.0f} MB, and a file may grow by {LARGEST_FILE >> 20} MB"
            )
            yield Violation([change], f"{detail} at most: leave it out")
    if (total := sum(growth.values())) > LARGEST_CHANGE:
        detail = f"the change adds {total >> 20} MB, over the limit of {LARGEST_CHANGE >> 20} MB"
        yield Violation(changes, f"{detail}: leave generated files out, or split it", undo=False)


def _by_content(repo: Repo, changes: Sequence[Change], deny: Sequence[str]) -> Iterator[Violation]:
    # Of all the files together, so that a sample key may move with its file.
    before = (old.decode(errors="replace") for old in repo.read([change.old for change in changes]))
    known = {line for old in before if name_secret(old) for line in old.splitlines()}
    for change, new in zip(changes, repo.read([change.new for change in changes]), strict=True):
        if change.new and change.new.mode == SYMLINK:
            if _leads_astray(change.path, target := os.fsdecode(new), deny):
                yield Violation([change], f"{change.path} links to {target}: link only to the project's own files")
        elif secret := _added_secret(known, new.decode(errors="replace")):
            line, kind = secret
            yield Violation([change], f"{change.path}:{line} holds {kind}: read it from the environment", undo=False)


def _leads_astray(link: str, target: str, deny: Sequence[str]) -> bool:
    if "/../" in re.sub(r"^(\.\.?/)+", "", f"{target}/"):  # what it steps back from may be another link
        return True
    path = os.path.normpath(os.path.join(os.path.dirname(link), target))
    return f"{path}/".startswith(("/", "../")) or paths.is_denied(path, deny) or paths.is_denied_folder(path, deny)


def _added_secret(known: Collection[str], new: str) -> tuple[int, str] | None:
    if not name_secret(new):
        return None
    lines = new.splitlines()
    for number, line in enumerate(lines, 1):
        # A private key is told from its bare header by the line after it.
        text = "\n".join(lines[number - 1 : number + 1]) if "-----BEGIN" in line else line
        if line not in known and (kind := name_secret(text)):
            return number, kind
    return None
