"""Write a run's change into the checkout, uncommitted, leaving the index and later edits as they are."""

import os
from pathlib import Path

from loopwright.core.errors import ConflictError
from loopwright.core.text import some
from loopwright.deliver.merge import merge
from loopwright.deliver.undo import all_or_nothing
from loopwright.workspace.git import nul_joined
from loopwright.workspace.repo import Repo
from loopwright.workspace.snapshot import checkout_index, require_settled, stage_all


def apply(repo: Repo, base: str, tree: str) -> list[str]:
    """The paths that were written: all of the change, or nothing."""
    require_settled(repo)
    touched = {change.path for change in repo.changes(base, tree)}
    with checkout_index(repo) as git:
        current = stage_all(git, leave_out=lambda path: path not in touched)
        try:
            merged = merge(repo, base, current, tree)
        except ConflictError as conflict:
            raise ConflictError(f"Nothing was applied: {conflict.message}") from None
        writes = repo.changes(current, merged)
        replaced = {change.path for change in writes if change.old}
        if blocked := [c.path for c in writes if not c.old and _in_the_way(repo.root, c.path, replaced)]:
            raise ConflictError(f"Nothing was applied: a file of yours is in the way of {some(blocked)}.", "Move it.")
        if locked := [change.path for change in writes if not _is_writable(repo.root / change.path)]:
            raise ConflictError(f"Nothing was applied: you may not write {some(locked)}.", "Check its folder's owner.")
        if outside_sparse := [c.path for c in writes if c.old and not os.path.lexists(repo.root / c.path)]:
            git("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=nul_joined(outside_sparse))
        with all_or_nothing(repo, [repo.root / change.path for change in writes]):
            git.optional("update-index", "-q", "--refresh")
            git("read-tree", "-m", "-u", current, merged)
    return [change.path for change in writes]


def _is_writable(path: Path) -> bool:
    return os.access(next(folder for folder in path.parents if folder.is_dir()), os.W_OK)


def _in_the_way(root: Path, path: str, replaced: set[str]) -> bool:
    """git would overwrite an ignored file without a word."""
    target = root / path
    if target.is_dir() and not target.is_symlink():
        inside = (p for p in target.rglob("*") if p.is_symlink() or not p.is_dir())
        return any(str(p.relative_to(root)) not in replaced for p in inside)
    parents = (parent for parent in Path(path).parents if str(parent) not in replaced)
    return os.path.lexists(target) or any((root / p).is_file() or (root / p).is_symlink() for p in parents)
