"""Write a run's change into the checkout, uncommitted, leaving the index and later edits as they are."""

import os
from pathlib import Path

from loopwright.core.errors import ConflictError
from loopwright.core.text import some
from loopwright.workspace.git import GitError
from loopwright.workspace.repo import Repo
from loopwright.workspace.snapshot import checkout_index, require_settled, stage_all


def apply(repo: Repo, base: str, tree: str) -> list[str]:
    """The paths that were written: all of the change, or nothing."""
    require_settled(repo)
    touched = {change.path for change in repo.changes(base, tree)}
    with checkout_index(repo) as git:
        current = stage_all(git, leave_out=lambda path: path not in touched)
        merged = merge(repo, base, current, tree)
        writes = repo.changes(current, merged)
        replaced = {change.path for change in writes if change.old}
        if blocked := [c.path for c in writes if not c.old and _in_the_way(repo.root, c.path, replaced)]:
            raise ConflictError(f"Nothing was applied: a file of yours is in the way of {some(blocked)}.", "Move it.")
        git.optional("update-index", "-q", "--refresh")
        git("read-tree", "-m", "-u", current, merged)
    return [change.path for change in writes]


def merge(repo: Repo, base: str, ours: str, theirs: str) -> str:
    """The tree with both sides' changes since `base`."""
    mine = {change.path: change.new for change in repo.changes(base, ours)}
    wanted = [c for c in repo.changes(base, theirs) if c.path not in mine or mine[c.path] != c.new]
    contested = {change.path: change.new for change in wanted if change.path in mine}
    merged = repo.edited(ours, {change.path: change.new for change in wanted if change.path not in mine})
    if not contested:
        return merged
    patch = repo.diff(base, repo.edited(base, contested), "-p", "--binary", "--full-index")
    with repo.private_index() as git:
        git("read-tree", merged)
        try:
            git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
        except GitError:
            unmerged = sorted({line.split("\t", 1)[1] for line in git.names("ls-files", "-z", "--unmerged")})
            raise ConflictError(
                f"Nothing was applied: the change conflicts with later edits to {some(unmerged or list(contested))}.",
                "Commit your edits and merge the run's branch, or start again with `loopwright fix`.",
            ) from None
        return git("write-tree")


def _in_the_way(root: Path, path: str, replaced: set[str]) -> bool:
    """git would overwrite an ignored file without a word."""
    target = root / path
    if target.is_dir() and not target.is_symlink():
        return any(str(p.relative_to(root)) not in replaced for p in target.rglob("*") if not p.is_dir())
    parents = (parent for parent in Path(path).parents if str(parent) not in replaced)
    return os.path.lexists(target) or any((root / p).is_file() or (root / p).is_symlink() for p in parents)
