"""Write runs' changes into their checkout."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from loopwright.api import reading
from loopwright.core import paths
from loopwright.core.errors import ConflictError, UsageError
from loopwright.core.loop import Agent, Loop
from loopwright.core.records import Attempt, Outcome, Run, Task
from loopwright.core.text import some
from loopwright.deliver.apply import apply as write_into
from loopwright.deliver.merge import merge
from loopwright.engine import ownership, start
from loopwright.engine.advance import drive
from loopwright.engine.session import Session
from loopwright.engine.watcher import Watcher
from loopwright.journal.store import Journal
from loopwright.verify import policy
from loopwright.workspace import pool, snapshot
from loopwright.workspace.repo import Repo


@dataclass
class Applied:
    runs: list[Run] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Denied paths, which only unverified work can hold."""
    conflicts: dict[str, str] = field(default_factory=dict)
    """For each run that was left out of several: why."""


def waiting(folder: Path) -> list[Run]:
    """The verified runs that are not applied, and whose branch a person has neither merged nor deleted."""
    repo = Repo(folder)
    branches = repo.unmerged_branches()
    return [run for run in Journal().unapplied(str(repo.root)) if run.branch in branches]


def apply(run: Run, unverified: bool = False) -> Applied:
    journal, repo = Journal(), reading.repo_of(run)
    tree, deny = _tree_of(run, unverified), journal.get(run.id, "loop", Loop)[0].deny
    pool.require_space(repo)
    denied = {change.path: change.old for change in repo.changes(run.base, tree) if policy.is_denied(change, deny)}
    try:
        written = write_into(repo, _start_of(repo, run), repo.edited(tree, denied))
    except ConflictError as conflict:
        by_hand = f"Commit your edits and `git merge {run.branch}`" if run.branch else "Undo those edits"
        raise ConflictError(conflict.message, conflict.remedy or f"{by_hand}, or start the run again.") from None
    journal.mark_read(run, applied=True)
    return Applied([run], written, list(denied))


def apply_together(runs: Sequence[Run], watcher: Watcher | None = None) -> Applied:
    """Merge them into a snapshot of the checkout, and write that only if it is green. One that conflicts stays out."""
    journal, repo, done = Journal(), reading.repo_of(runs[0]), Applied()
    if len({run.repo for run in runs}) > 1:
        raise UsageError("These runs belong to different checkouts.", "Apply them apart.")
    pool.require_space(repo)
    base = snapshot.commit_checkout(repo, snapshot.require_settled(repo), paths.is_denied)
    tree = repo.tree_of(base)
    for run in sorted(runs, key=lambda run: run.created):
        delivered = _tree_of(run, unverified=False)
        try:
            # What it builds on may be here already, through an earlier run of these.
            is_stacked = any(repo.is_ancestor(other.ref("delivered"), run.base) for other in done.runs)
            tree = merge(repo, run.base if is_stacked else _start_of(repo, run), tree, delivered)
            done.runs.append(run)
        except ConflictError as conflict:
            done.conflicts[run.id] = f"it conflicts in {some(conflict.paths)}"
    if tree != repo.tree_of(base):
        _require_green(journal, repo, done.runs, base, tree, watcher or Watcher())
        done.written = write_into(repo, base, tree)
    for run in done.runs:
        journal.mark_read(run, applied=True)
    return done


def _require_green(journal: Journal, repo: Repo, runs: Sequence[Run], base: str, tree: str, watcher: Watcher) -> None:
    loops = [journal.get(run.id, "loop", Loop)[0] for run in runs]
    checks = tuple({(c.command, c.folder): c for loop in loops for c in loop.checks or ()}.values())
    loop = replace(loops[-1], name="", checks=checks, maker=Agent("cmd:true"), fixer=None, reviewers=(), team=None)
    title = f"Verify together: {some([run.id for run in runs])}"
    run = Run(start.new_id(journal), str(repo.root), "apply", title, base, time.time(), tree=tree, attempts=1)
    repo.keep(run.ref("1-together"), repo.commit(tree, base, title))
    with ownership.claim(run.id):
        start.store(journal, repo, start.Start(run, loop, Task("together"), Attempt(1, "maker", tree)))
        run = drive(Session(journal, repo, run, watcher))
    if run.outcome != Outcome.VERIFIED:
        raise ConflictError(
            f"Nothing was applied: together they did not verify. {run.reason}", "Apply fewer at a time."
        )


def _tree_of(run: Run, unverified: bool) -> str:
    if not run.tree:
        raise UsageError(f"Run {run.id} has no change to apply.", f"See why with `loopwright show {run.id}`.")
    if run.outcome != Outcome.VERIFIED and not unverified:
        raise UsageError(
            f"Run {run.id} is {run.outcome or 'running'}, not verified.",
            f"Read `loopwright diff {run.id}`; to take it all the same, apply it alone with --unverified.",
        )
    return run.tree


def _start_of(repo: Repo, run: Run) -> str:
    """An item that came after others brings their changes along, unless they are applied or merged."""
    journal, start_at = Journal(), run.base
    stacked = [other for other in journal.unapplied(run.repo) if other.loop == run.loop and other.created < run.created]
    for other in reversed(stacked if run.item else []):
        result = repo.resolve(other.ref("delivered"))
        if result and repo.is_ancestor(result, run.base) and not repo.is_ancestor(result, "HEAD"):
            start_at = other.base
    return start_at
