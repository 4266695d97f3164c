"""Three-way merges of trees, with no worktree."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from loopwright.core.errors import ConflictError
from loopwright.core.text import some
from loopwright.workspace.git import GitError
from loopwright.workspace.repo import SYMLINK, Entry, Repo


def merge(repo: Repo, base: str, ours: str, theirs: str) -> str:
    """The tree with both sides' changes since `base`. Raises ConflictError."""
    mine = {change.path: change.new for change in repo.changes(base, ours)}
    wanted = [c for c in repo.changes(base, theirs) if c.path not in mine or mine[c.path] != c.new]
    contested = {change.path: change.new for change in wanted if change.path in mine}
    # These go first, before an agent's .gitattributes is there to say how files merge.
    merged = _merge_lines(repo, base, ours, contested) if contested else ours
    return repo.edited(merged, {change.path: change.new for change in wanted if change.path not in mine})


def merge_with_markers(repo: Repo, base: str, ours: str, theirs: str, name: str) -> tuple[str, list[str]]:
    """The merge, with conflict markers for an agent to resolve, and the paths that conflict."""
    try:
        return merge(repo, base, ours, theirs), []
    except ConflictError as conflict:
        paths = conflict.paths
    clean = merge(repo, base, ours, repo.edited(theirs, {path: repo.files(base).get(path) for path in paths}))
    marked = {
        path: _marked(repo, [repo.files(tree).get(path) for tree in (ours, base, theirs)], name) for path in paths
    }
    return repo.edited(clean, marked), paths


def _merge_lines(repo: Repo, base: str, ours: str, contested: Mapping[str, Entry | None]) -> str:
    conflicts = []
    with repo.private_index() as git:
        git("read-tree", ours)
        for path, entry in contested.items():
            patch = repo.diff(base, repo.edited(base, {path: entry}), "-p", "--binary", "--full-index")
            try:
                git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            except GitError:
                conflicts.append(path)
        if conflicts:
            raise ConflictError(f"the change conflicts with later edits to {some(conflicts)}.", paths=conflicts)
        return git("write-tree")


def _marked(repo: Repo, sides: list[Entry | None], name: str) -> Entry | None:
    ours, _, theirs = sides
    contents = repo.read(sides)
    if not ours or not theirs or SYMLINK in (ours.mode, theirs.mode) or any(b"\0" in text for text in contents):
        return ours or theirs
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, side) for side in ("ours", "base", "theirs")]
        for path, content in zip(paths, contents, strict=True):
            Path(path).write_bytes(content)
        with suppress(GitError):  # its exit code is the number of conflicts
            repo.git("merge-file", "-L", "the others", "-L", "base", "-L", name, *paths)
        return repo.store(Path(paths[0]).read_bytes(), ours.mode)
