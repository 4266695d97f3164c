"""Three-way merges of trees, with no worktree."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from loopwright.core.errors import ConflictError
from loopwright.core.text import some
from loopwright.workspace.git import GitError
from loopwright.workspace.listing import SYMLINK, Entry
from loopwright.workspace.repo import Repo

ASIDE = ".conflict-"
MARKER = re.compile(rb"^(?:<{7} .*?|>{7} .*?|\|{7} .*?|={7})(?=\r?$)", re.MULTILINE)


def merge(repo: Repo, base: str, ours: str, theirs: str) -> str:
    """The tree with both sides' changes since `base`. Raises ConflictError."""
    merged, conflicts = merge_leaving_conflicts(repo, base, ours, theirs)
    if conflicts:
        raise ConflictError(f"the change conflicts with later edits to {some(conflicts)}.", paths=conflicts)
    return merged


def merge_with_markers(repo: Repo, base: str, ours: str, theirs: str, name: str) -> tuple[str, list[str]]:
    """The merge for an agent to finish, and the paths that conflict. What markers cannot show is set aside."""
    merged, conflicts = merge_leaving_conflicts(repo, base, ours, theirs)
    edits, suffix = {}, ASIDE + re.sub(r"\W+", "-", name)
    for path in conflicts:
        sides = [repo.files(tree).get(path) for tree in (ours, base, theirs)]
        if marked := _marked(repo, sides, name):
            edits[path] = marked
        else:
            place = path.replace("/", "-") if any(str(up) in repo.files(ours) for up in Path(path).parents) else path
            edits[place + suffix] = sides[2] or repo.store(f"{name} deleted {path}\n".encode(), "100644")
    return repo.edited(merged, edits), conflicts


def unresolved(repo: Repo, tree: str, marked: str, conflicts: Sequence[str], sides: Sequence[str]) -> list[str]:
    """Where `tree` keeps a marker or a copy that `merge_with_markers` put into `marked`."""
    files, before = repo.files(tree), [repo.files(side) for side in sides]
    left = [path for path in files if ASIDE in path and path in repo.files(marked) and path not in before[0]]
    for path in conflicts:
        now, *earlier = map(MARKER.findall, repo.read([each.get(path) for each in (files, *before)]))
        left += [path] * any(now.count(line) > sum(lines.count(line) for lines in earlier) for line in now)
    return left


def merge_leaving_conflicts(repo: Repo, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
    """A path that conflicts stays as it is in `ours`."""
    mine = {change.path: change.new for change in repo.changes(base, ours)}
    wanted = {c.path: c.new for c in repo.changes(base, theirs) if c.path not in mine or mine[c.path] != c.new}
    # A file and a folder of one name: git's index would let one replace the other.
    written = {Path(path) for path, entry in mine.items() if entry}
    folders = {folder for path in written for folder in path.parents}
    clashes = [p for p, entry in wanted.items() if entry and (Path(p) in folders or written & {*Path(p).parents})]
    wanted = {path: entry for path, entry in wanted.items() if path not in clashes}
    # These go first, before an agent's .gitattributes is there to say how files merge.
    merged, conflicts = _merge_lines(repo, base, ours, {p: entry for p, entry in wanted.items() if p in mine})
    return repo.edited(merged, {p: entry for p, entry in wanted.items() if p not in mine}), clashes + conflicts


def _merge_lines(repo: Repo, base: str, ours: str, contested: Mapping[str, Entry | None]) -> tuple[str, list[str]]:
    conflicts = []
    for path, entry in contested.items():
        if path not in repo.files(base):  # both added it, and `git apply --cached` would write ours into the checkout
            conflicts.append(path)
            continue
        patch = repo.diff(base, repo.edited(base, {path: entry}), "-p", "--binary", "--full-index")
        with repo.private_index() as git:
            git("read-tree", ours)
            try:
                git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            except GitError:
                conflicts.append(path)
            else:
                ours = git("write-tree")
    return ours, conflicts


def _marked(repo: Repo, sides: list[Entry | None], name: str) -> Entry | None:
    ours, base, theirs = sides
    contents = repo.read(sides)
    if not ours or not theirs or SYMLINK in (ours.mode, theirs.mode) or any(b"\0" in text for text in contents):
        return None
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, side) for side in ("ours", "base", "theirs")]
        for path, content in zip(paths, contents, strict=True):
            Path(path).write_bytes(content)
        with suppress(GitError):  # its exit code is the number of conflicts
            repo.git("merge-file", "-L", "the others", "-L", "base", "-L", name, *paths)
        return repo.store(Path(paths[0]).read_bytes(), theirs.mode if base and base.mode == ours.mode else ours.mode)
