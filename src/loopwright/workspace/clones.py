"""A worker's own clone of a repository. Its files are those of the default branch, for the loop files among them."""

import re
from pathlib import Path

from loopwright.core.home import state_home
from loopwright.core.locks import try_lock
from loopwright.workspace.git import Git
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

LOCK_WAIT = 900


def is_clone(repo: Repo) -> bool:
    return repo.root.is_relative_to(state_home() / "clones")


def path_of(remote_id: str, url: str) -> Path:
    """Made if it is missing. It has the name that `git clone` would give it, which some builds read."""
    name = re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    path = state_home() / "clones" / remote_id / name
    with try_lock(path.parent.with_suffix(".lock"), LOCK_WAIT):
        if not (path / ".git" / "index").exists():  # each step is safe to repeat
            path.mkdir(parents=True, exist_ok=True)
            Git(path)("init", "--quiet", "--template=", "--initial-branch=unused")
            Git(path)("config", "remote.origin.url", url)
            Git(path)("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
            _check_out(Repo(path))
    return path


def refresh(repo: Repo, unless_at: str = "") -> None:
    """A person's checkout is left as it is."""
    if is_clone(repo) and (repo.git_dir / "HEAD").read_text().strip() != unless_at:
        with try_lock(repo.root.parent.with_suffix(".lock"), LOCK_WAIT):
            _check_out(repo)


def _check_out(repo: Repo) -> None:
    name, commit = Remote(repo).default()
    if commit != repo.resolve("HEAD") or not (repo.git_dir / "index").exists():
        Remote(repo).fetch(f"+refs/heads/{name}:refs/remotes/origin/{name}")
        repo.git("symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{name}")
        repo.git("checkout", "--quiet", "--force", "--detach", f"refs/remotes/origin/{name}")
