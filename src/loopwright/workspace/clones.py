"""A worker's own clone of a repository. Its files are those of the default branch, for the loop files among them."""

from pathlib import Path

from loopwright.core.home import state_home
from loopwright.core.locks import try_lock
from loopwright.workspace.git import Git
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

LOCK_WAIT = 900


def folder() -> Path:
    return state_home() / "clones"


def opened(name: str, url: str) -> Repo:
    path = folder() / name
    with try_lock(folder() / f"{name}.lock", LOCK_WAIT):
        if not (path / ".git" / "index").exists():  # each step is safe to repeat
            path.mkdir(exist_ok=True)
            Git(path)("init", "--quiet", "--template=", "--initial-branch=unused")
            Git(path)("config", "remote.origin.url", url)
            Git(path)("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
            _check_out(Repo(path))
    return Repo(path)


def refresh(repo: Repo) -> None:
    """A person's checkout is left as it is."""
    if repo.root.parent == folder():
        with try_lock(folder() / f"{repo.root.name}.lock", LOCK_WAIT):
            _check_out(repo)


def _check_out(repo: Repo) -> None:
    name, commit = Remote(repo).default()
    if commit != repo.resolve("HEAD") or not (repo.git_dir / "index").exists():
        Remote(repo).fetch(f"+refs/heads/{name}:refs/remotes/origin/{name}")
        repo.git("symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{name}")
        repo.git("checkout", "--quiet", "--force", "--detach", f"refs/remotes/origin/{name}")
