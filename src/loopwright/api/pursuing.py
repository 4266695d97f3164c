"""A durable goal: `goal` runs, one after another. Its runs in the journal are all the state that it has."""

import hashlib
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from time import time
from typing import Any

from loopwright.api import working
from loopwright.api.opening import open_for_work
from loopwright.api.results import Goal
from loopwright.core import settings
from loopwright.core.errors import UsageError
from loopwright.core.locks import try_lock
from loopwright.core.loop import Loop
from loopwright.core.records import Attempt, Outcome, Run, Task
from loopwright.core.text import clip, count
from loopwright.engine import one_off, ownership, settle, start
from loopwright.engine.watcher import Watcher
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

RESUMABLE = (None, Outcome.INTERRUPTED, Outcome.ERROR, Outcome.LIMIT)


def pursue(folder: Path, name: str, text: str, given: Mapping[str, Any], max_runs: int, watcher: Watcher) -> Goal:
    journal, repo = open_for_work(folder)
    pursuit = Pursuit(journal, repo, folder, name, text, settings.load_loop(repo.root, given))
    while not watcher.stop.is_set():
        # A second caller waits for the first, and then finds its work done.
        with try_lock(repo.state / "goals" / _digest(name), wait=0.2) as won:
            if won and not any(ownership.is_live(run.id) for run in pursuit.runs()[-1:]):
                pursuit.work(max_runs, watcher)
                break
        watcher.stop.wait(0.2)
    runs = pursuit.runs()
    if not runs:
        return Goal(False, [], "Stopped on request.")
    is_over = _is_spent(runs[-1]) and len(runs) >= max_runs
    reason = f"Not met in {count(len(runs), 'run')}, and the cap is {max_runs}. " * is_over + runs[-1].reason
    return Goal(runs[-1].outcome == Outcome.VERIFIED, runs, reason)


class Pursuit:
    def __init__(self, journal: Journal, repo: Repo, folder: Path, name: str, text: str, loop: Loop) -> None:
        self.journal, self.repo, self.folder, self.text, self.loop = journal, repo, folder, text, loop
        self.name, self.key = name, f"goal:{_digest(text)}:{name}"

    def runs(self) -> list[Run]:
        goals = self.journal.latest_of(self.repo.key, "goal", sys.maxsize)
        return [run for run in reversed(goals) if (run.item or "").split(":", 2)[2:] == [self.name]]

    def work(self, max_runs: int, watcher: Watcher) -> None:
        if runs := self.runs():
            if runs[0].item != self.key:
                raise UsageError(f"The goal {self.name!r} was set with another text.", "Give the new goal a new name.")
            if runs[-1].outcome in RESUMABLE and not _is_spent(runs[-1]):
                self._resume(runs[-1], watcher)
        while len(runs := self.runs()) < max_runs and (not runs or _is_spent(runs[-1])) and not watcher.stop.is_set():
            planned = self._after(runs[-1]) if runs else self._first()
            start.store(self.journal, self.repo, planned)
            working.resume(planned.run.id, watcher=watcher)

    def _resume(self, run: Run, watcher: Watcher) -> None:
        if run.outcome == Outcome.ERROR:  # the caller may have mended the setting that it came of
            loop, stored = self._settled(run), self.journal.get(run.id, "loop", Loop)[0]
            if run.phase != "prepare":  # the base was measured with the stored checks
                loop = replace(stored, maker=loop.maker, fixer=loop.fixer, reviewers=loop.reviewers, env=loop.env)
            self.journal.put(run.id, "loop", loop)
        working.resume(run.id, watcher=watcher)

    def _first(self) -> start.Start:
        planned = one_off.start_goal(self.journal, self.repo, self.folder, self.loop, self.text)
        planned.run.item = self.key
        return planned

    def _after(self, last: Run) -> start.Start:
        """On the same base, from the work so far, with the reason why that was not enough."""
        task = self.journal.get(last.id, "task", Task)[0]
        attempts = self.journal.get(last.id, "attempt", Attempt)[: last.attempts]
        evidence = attempts[-1].evidence if attempts else None
        tree = evidence.restart if evidence else last.tree or task.start
        if tree and not self.repo.resolve(f"{tree}^{{tree}}"):  # pruned since
            tree = ""
        why = "\n".join([last.reason, *(attempts[-1].findings if attempts else ())])
        context = f"An earlier run did not meet the goal. Its work is in the worktree. {clip(why, 4000)}"
        run = Run(start.new_id(self.journal), last.repo, "goal", last.title, last.base, time(), item=self.key)
        return start.Start(run, self._settled(last), replace(task, start=tree, context=context))

    def _settled(self, like: Run) -> Loop:
        """The caller's settings as they are now. What was protected, such as a spec file, stays so."""
        loop = settle.with_checks(settle.with_agents(self.loop, self.repo.root), self.repo, like.base, self.folder)
        denied = self.journal.get(like.id, "loop", Loop)[0].deny
        return replace(loop, deny=tuple(dict.fromkeys((*denied, *loop.deny))))


def _is_spent(run: Run) -> bool:
    """It has used its own attempts, money or time. A limit that lifts by itself only pauses it."""
    return run.outcome == Outcome.FAILED or (run.outcome == Outcome.LIMIT and not run.resets_at)


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
