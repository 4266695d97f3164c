"""Slots: numbered sets of worktrees that one run uses at a time, and that later runs reuse."""

import itertools
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.home import state_home, work_home
from loopwright.core.locks import try_lock
from loopwright.process import census
from loopwright.workspace import services
from loopwright.workspace.git import GitError
from loopwright.workspace.repo import Repo
from loopwright.workspace.worktree import Worktree

LEAST_FREE_BYTES = 20 * 2**20
RESCUE_WAIT = 120


@dataclass(frozen=True)
class Slot:
    repo: Repo
    number: int

    @property
    def folder(self) -> Path:
        return self.repo.state / str(self.number)

    @property
    def lock(self) -> Path:
        return self.repo.state / f"{self.number}.lock"

    @property
    def census(self) -> Path:
        return self.folder / "processes"

    def worktree(self, purpose: str) -> Worktree:
        # It has the checkout's name, which some builds and tests read.
        return Worktree(self.repo, self.folder / purpose / "tree" / self.repo.root.name, self.folder / purpose / "git")

    def promise(self, purpose: str, ref: str, parent: str) -> None:
        """An agent is about to work here. Whoever holds the slot next saves that work before anything else."""
        draft = self.folder / f"{purpose}.draft"
        draft.write_text(json.dumps({"ref": ref, "parent": parent}))
        draft.replace(self.folder / f"{purpose}.unsaved")

    def save(self, purpose: str) -> None:
        promise = self.folder / f"{purpose}.unsaved"
        if not promise.exists():
            return
        wanted = json.loads(promise.read_text())
        worktree = self.worktree(purpose)
        if worktree.admin.is_dir():
            commit = self.repo.commit(worktree.snapshot(), wanted["parent"], "Work as the agent left it")
            self.repo.keep(wanted["ref"], commit)
        promise.unlink()

    def recover(self, needed: str = "") -> bool:
        """End what a crashed run left running, then save what it left unsaved.

        Work that cannot be saved stays where it is, and is an error only for the run whose ref is `needed`.
        """
        for file in self.census.glob("*.json"):
            census.reap(file)
        for promise in self.folder.glob("*.unsaved"):
            try:
                self.save(promise.stem)
            except GitError as error:
                if _is_owed(self.repo, promise, needed):
                    raise GitError(str(error), f"The work is still in {self.worktree(promise.stem).path}.") from None
        services.settle_debt(self)
        return not any(self.folder.glob("*.unsaved"))


@contextmanager
def take_slot(repo: Repo) -> Iterator[Slot]:
    for number in itertools.count():
        slot = Slot(repo, number)
        with try_lock(slot.lock) as won:
            if won and slot.recover():
                slot.folder.mkdir(exist_ok=True)
                yield slot
                return


def recover_idle_slots(repo: Repo, needed: str = "") -> None:
    for lock in repo.state.glob("*.lock"):
        if lock.stem.isdigit():
            with try_lock(lock) as won:
                if won:
                    Slot(repo, int(lock.stem)).recover(needed)


def rescue(repo: Repo, ref: str) -> None:
    """Return once the work that a crashed run owed this ref is saved, here or by the slot's next holder."""
    deadline = time.monotonic() + RESCUE_WAIT
    recover_idle_slots(repo, ref)
    while any(_is_owed(repo, promise, ref) for promise in repo.state.glob("*/*.unsaved")):
        if time.monotonic() > deadline:
            raise LoopwrightError(f"Another process is still saving {ref}.", "Try again.")
        time.sleep(0.05)
        recover_idle_slots(repo, ref)


def _is_owed(repo: Repo, promise: Path, ref: str) -> bool:
    """Not to a run whose history is gone, as after a fresh clone in the same place."""
    try:
        wanted = json.loads(promise.read_text())
    except FileNotFoundError:
        return False
    return bool(wanted["ref"] == ref and repo.resolve(wanted["parent"] + "^{commit}"))


def require_state_outside(repo: Repo) -> None:
    if state_home().is_relative_to(repo.root):
        raise UsageError(
            f"Loopwright's state folder {state_home()} lies inside this checkout.",
            f"Set LOOPWRIGHT_HOME to a folder outside {repo.root}.",
        )


def require_space(repo: Repo) -> None:
    state_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in (state_home(), work_home(), repo.common_dir):
        if (free := shutil.disk_usage(folder).free) < LEAST_FREE_BYTES:
            raise LoopwrightError(
                f"The disk that holds {folder} is full ({free // 2**20} MB free).",
                "Free some space, or set LOOPWRIGHT_HOME to a folder on another disk.",
            )
