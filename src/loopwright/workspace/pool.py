"""Slots: numbered sets of worktrees that one run uses at a time, and that later runs reuse."""

import itertools
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from loopwright.core.errors import LoopwrightError
from loopwright.core.locks import try_lock
from loopwright.process import census
from loopwright.workspace import services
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
        if worktree.path.is_dir() and worktree.admin.is_dir():
            commit = self.repo.commit(worktree.snapshot(), wanted["parent"], "Work as the agent left it")
            self.repo.keep(wanted["ref"], commit)
        promise.unlink()

    def recover(self) -> None:
        """End what a crashed run left running, then save what it left unsaved."""
        for file in self.census.glob("*.json"):
            census.reap(file)
        for promise in self.folder.glob("*.unsaved"):
            self.save(promise.stem)
        services.settle_debt(self)


@contextmanager
def take_slot(repo: Repo) -> Iterator[Slot]:
    for number in itertools.count():
        slot = Slot(repo, number)
        with try_lock(slot.lock) as won:
            if won:
                slot.folder.mkdir(exist_ok=True)
                slot.recover()
                yield slot
                return


def recover_idle_slots(repo: Repo) -> None:
    for lock in repo.state.glob("*.lock"):
        if lock.stem.isdigit():
            with try_lock(lock) as won:
                if won:
                    Slot(repo, int(lock.stem)).recover()


def rescue(repo: Repo, ref: str) -> None:
    """Return once the work that a crashed run owed this ref is saved, here or by the slot's next holder."""
    deadline = time.monotonic() + RESCUE_WAIT
    recover_idle_slots(repo)
    while _is_unsaved(repo, ref):
        if time.monotonic() > deadline:
            raise LoopwrightError(f"Another process is still saving {ref}.", "Try again.")
        time.sleep(0.05)
        recover_idle_slots(repo)


def _is_unsaved(repo: Repo, ref: str) -> bool:
    for promise in repo.state.glob("*/*.unsaved"):
        try:
            if json.loads(promise.read_text())["ref"] == ref:
                return True
        except FileNotFoundError:
            continue
    return False


def require_space(repo: Repo) -> None:
    repo.state.mkdir(parents=True, exist_ok=True)
    for folder in (repo.state, repo.common_dir):
        if (free := shutil.disk_usage(folder).free) < LEAST_FREE_BYTES:
            raise LoopwrightError(
                f"The disk that holds {os.path.dirname(folder)} is full ({free // 2**20} MB free).",
                "Free some space, or set LOOPWRIGHT_HOME to a folder on another disk.",
            )
