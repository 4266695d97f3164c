"""Turn a folder's files into a git tree, through an index that the runner owns."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from loopwright.core.errors import UsageError
from loopwright.workspace.git import Git, nul_joined
from loopwright.workspace.repo import Repo

SUBJECT = "Snapshot of uncommitted edits"
# Never work, even in a project whose .gitignore forgets them. No trailing slash: a link must match too.
LITTER = (
    "node_modules", ".venv", "__pycache__", "*.pyc", "*.egg-info", ".pytest_cache", ".mypy_cache",
    ".ruff_cache", ".hypothesis", ".coverage", ".tox", ".nox", ".eslintcache", ".DS_Store",
)  # fmt: skip
GENERATED_FOLDER_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG")
FLAGGED = re.compile(rb"\0([^H\0][^\0]*)")
UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def stage_all(git: Git, leave_out: Callable[[str], bool] = lambda _: False) -> str:
    """Bring git's index up to date with the files, and return its tree."""
    untracked = git.names("ls-files", "-z", "-o", "--exclude-standard", *(f"-x{name}" for name in LITTER))
    marks = [os.path.split(path) for path in untracked if os.path.basename(path) in GENERATED_FOLDER_MARKS]
    generated = tuple(f"{folder}/" for folder, _ in marks if folder)
    # A name that ends in a slash is another repository.
    new = [path for path in untracked if not path.startswith(generated) and not path.endswith("/")]
    words = git.names("diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
    changed = dict(zip(words[1::2], words[::2], strict=True))
    # By force, since git refuses to look at a path below a link, or at a pipe.
    gone = {path for path, status in changed.items() if status == "D" or _is_special(git.cwd / path)}
    present = [path for path in (*changed, *new) if path not in gone]
    for flags, chosen in ((["--force-remove"], gone), (["--add", "--remove", "--replace"], present)):
        if paths := [path for path in chosen if not leave_out(path)]:
            git("update-index", *flags, "-z", "--stdin", stdin=nul_joined(paths))
    return git("write-tree")


def _is_special(path: Path) -> bool:
    return not (os.path.islink(path) or os.path.isfile(path) or os.path.isdir(path)) and os.path.lexists(path)


def require_settled(repo: Repo) -> str:
    """The commit that the checkout stands on, or the reason why no work can start from it."""
    for marker, operation in UNFINISHED.items():
        if (repo.git_dir / marker).exists():
            raise UsageError(
                f"A `git {operation}` is in progress in this checkout.",
                f"Finish it with `git {operation} --continue`, or drop it with `git {operation} --abort`.",
            )
    head = repo.resolve("HEAD")
    if head is None:
        raise UsageError("This repository has no commits yet.", "Make one: `git add -A && git commit -m start`.")
    return head


@contextmanager
def checkout_index(repo: Repo) -> Iterator[Git]:
    """A private copy of the user's index, in which no flag hides an edit."""
    with repo.private_index() as git:
        if (repo.git_dir / "index").exists():
            shutil.copy2(repo.git_dir / "index", git.env["GIT_INDEX_FILE"])  # git relies on its mtime
        flagged = list(map(os.fsdecode, FLAGGED.findall(b"\0" + git.raw("ls-files", "-z", "-v"))))
        if any(line[0] in "Mm" for line in flagged):
            raise UsageError("This checkout has unresolved conflicts.", "Resolve those that `git status` lists.")
        # A file that a sparse checkout leaves out was not deleted.
        if hidden := [line[2:] for line in flagged if line[0] == "h" or os.path.lexists(repo.root / line[2:])]:
            for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
                git("update-index", flag, "-z", "--stdin", stdin=nul_joined(hidden))
        yield git


def checkout_tree(repo: Repo, head: str, leave_out: Callable[[str], bool]) -> str:
    """The checkout as it stands. Paths that are left out stay as they are in `head`, even if staged."""
    with checkout_index(repo) as git:
        tree = stage_all(git, leave_out)
    return repo.edited(tree, {c.path: c.old for c in repo.changes(head, tree) if leave_out(c.path)})


def commit_checkout(repo: Repo, head: str, leave_out: Callable[[str], bool]) -> str:
    """`head`, or a commit on it with the uncommitted edits."""
    tree = checkout_tree(repo, head, leave_out)
    return head if tree == repo.tree_of(head) else repo.commit(tree, head, SUBJECT + "\n")


def uncommitted(repo: Repo) -> list[str]:
    return repo.git.names("ls-files", "-z", "-m", "-o", "--exclude-standard", *(f"-x{name}" for name in LITTER))


def edited_submodules(repo: Repo, base: str) -> list[str]:
    """Those with edits that no snapshot can hold, since a tree records only a submodule's commit."""
    checked_out = (path for path in repo.files(base).submodules() if (repo.root / path / ".git").exists())
    return [path for path in checked_out if Git(repo.root / path)("status", "--porcelain", "-uno")]


@contextmanager
def watch_checkout(repo: Repo, enabled: bool) -> Iterator[list[str]]:
    """Fill the list with the checkout's files that changed meanwhile. They may be the user's edits."""

    def stamps() -> set[tuple[str, int]]:
        dirty = uncommitted(repo) if enabled else []
        return {(p, (repo.root / p).lstat().st_mtime_ns if os.path.lexists(repo.root / p) else 0) for p in dirty}

    changed: list[str] = []
    before = stamps()
    yield changed
    changed += sorted({path for path, _ in before ^ stamps()})
