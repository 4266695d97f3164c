"""Make the repository's own packages come from the worktree, whether they were linked or copied."""

import filecmp
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments.node.manifests import dependencies, local_path, read_json, resolve

NOT_SOURCE = {"node_modules", ".git"}


def links(roots: Iterable[Path]) -> list[Path]:
    return [path for root in roots for path in (*root.glob("*"), *root.glob("@*/*")) if path.is_symlink()]


def mend_links(roots: Iterable[Path], checkout: Path, worktree: Path) -> None:
    """Mend links out of the repository, and those back into it by way of a global folder, as `npm link` makes."""
    for link in links(roots):
        target = (checkout / link.relative_to(worktree)).resolve()
        if not link.resolve().is_relative_to(worktree) or not target.is_relative_to(checkout):
            link.unlink()
            link.symlink_to(target)


def refresh_copies(packages: Sequence[Path], worktree: Path) -> None:
    """yarn and pnpm copy a `file:` dependency, and pnpm an injected one. A copy would not see a change."""
    members = {str(read_json(package / "package.json").get("name")): package for package in packages}
    pending = [(package, package) for package in packages]
    for source, home in pending:
        for name, spec in dependencies(source).items():
            wanted = members.get(name) if spec.startswith("workspace:") else local_path(source, spec)
            if not wanted or not wanted.is_dir() or not (found := resolve(home, name, worktree)):
                continue
            copy = found.resolve()
            if all(path.is_relative_to(worktree) for path in (wanted, copy)) and (wanted, copy) not in pending:
                pending.append((wanted, copy))
                if "node_modules" in copy.relative_to(worktree).parts:
                    _mirror(wanted, copy)


def _mirror(source: Path, copy: Path) -> None:
    """Write only what differs, since any write costs the next user a fresh copy of the environment."""
    for name in {*os.listdir(source), *os.listdir(copy)} - NOT_SOURCE:
        new, old = source / name, copy / name
        if new.is_symlink():
            if old.resolve() != new.resolve():
                files.remove(old)
                old.symlink_to(new)
        elif new.is_dir():
            if old.is_symlink() or not old.is_dir():
                files.remove(old)
                old.mkdir()
            _mirror(new, old)
        elif not (new.is_file() and old.is_file() and filecmp.cmp(new, old, shallow=False)):
            files.remove(old)
            if new.is_file():
                files.write(old, new.read_bytes(), new.stat().st_mode)
