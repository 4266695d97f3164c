"""Give a freshly reset worktree what git does not hold: ignored files, dependencies and the `setup` step."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments.base import Environment, InstallError
from loopwright.workspace.leftovers import ignored_paths
from loopwright.workspace.worktree import Worktree


def copy_in(worktree: Worktree, wanted: Sequence[str], leave_out: Callable[[str], bool]) -> None:
    """Copy from the checkout, but never over what the tree itself holds."""
    for path in wanted:
        source, target = worktree.repo.root / path, files.inside(worktree.path, path)
        if leave_out(path) or not source.exists():
            continue
        if source.is_dir() and target.is_dir() and not target.is_symlink():
            copy_in(worktree, [f"{path}/{name}" for name in os.listdir(source)], leave_out)
        elif not os.path.lexists(target):
            files.copy(source, target)
            for inner in list(target.rglob("*")) if target.is_dir() else ():
                if leave_out(str(inner.relative_to(worktree.path))):
                    files.remove(inner)


def install(environments: Sequence[Environment], setup: Callable[[], None] | None) -> None:
    """Raises the first failure, but only at the end: an agent goes on with whatever could be put in place."""
    failures: list[InstallError] = []

    def works(step: Callable[[], None]) -> bool:
        try:
            step()
        except InstallError as error:
            failures.append(error)
            return False
        return True

    states = {environment: environment.state() for environment in environments if not works(environment.provide)}
    unprovided = dict(zip(states, failures, strict=True))
    failures.clear()
    if setup:
        works(setup)
    for environment in environments:
        if environment in states and environment.state() == states[environment]:  # nor did `setup` install it
            failures.append(unprovided[environment])
        works(environment.finish)
    if failures:
        raise failures[0]


def disown(worktree: Worktree, tree: str, kept: Sequence[str]) -> list[str]:
    """Keep what the runner put there out of every snapshot. Returns the tracked files that it had to put back."""
    git = worktree.git
    added = git.names("ls-files", "-z", "--others", "--exclude-standard", *(f"-x{_literal(path)}" for path in kept))
    # What is ignored is listed too, since an agent may edit .gitignore.
    patterns = map(_literal, (*kept, *added, *ignored_paths(git)))
    with Path(worktree.admin, "info/exclude").open("ab") as exclude:
        exclude.write(os.fsencode("".join(f"\n{pattern}" for pattern in patterns)))
    rewritten = git.names("ls-files", "-z", "--modified")
    if rewritten:
        git("read-tree", "--reset", "-u", tree)
    return rewritten


def _literal(path: str) -> str:
    return "/" + re.sub(r"([*?\[\\ ])", r"\\\1", path).replace("\n", "?")
