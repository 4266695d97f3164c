"""Write runs' changes into their checkout."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from loopwright.api import reading
from loopwright.api.opening import open_for_work
from loopwright.core import paths
from loopwright.core.errors import ConflictError, LoopwrightError, UsageError
from loopwright.core.loop import Agent, Loop
from loopwright.core.records import Attempt, Outcome, Run, Task
from loopwright.core.text import some
from loopwright.deliver.apply import apply as write_into
from loopwright.deliver.merge import merge
from loopwright.engine import ownership, start, travel
from loopwright.engine.advance import drive
from loopwright.engine.session import Session
from loopwright.engine.standing.discovery import INSTRUCTION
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
    journal, repo = Journal(), Repo(folder)
    branches = travel.unmerged_branches(journal, repo)
    runs = [run for run in journal.unapplied(repo.key) if run.branch in branches]
    # Each pass of a bare instruction is work of its own. Any other item was done again because it had changed.
    return [run for run in runs if run.item == INSTRUCTION or not journal.is_redone(run)]


def apply_all(runs: Sequence[Run], unverified: bool = False, watcher: Watcher | None = None) -> Applied:
    """An item that came after others brings along those that are neither applied nor merged."""
    if len({run.repo for run in runs}) > 1:
        raise UsageError("These runs belong to different checkouts.", "Apply them apart.")
    for run in runs:
        _tree_of(run, unverified and len(runs) == 1)
    needs = {run.id: _comes_after(run) for run in runs}
    every = {each.id: each for run in runs for each in (*needs[run.id], run)}
    if len(every) > 1 and not unverified:
        return _apply_together(sorted(every.values(), key=lambda run: run.created), watcher or Watcher())
    if len(every) > 1:
        raise UsageError(f"--unverified takes one run, and this is {some(list(every))}.", "Apply them in turn.")
    return apply(runs[0], unverified) if runs else Applied()


def apply(run: Run, unverified: bool = False) -> Applied:
    journal, repo = Journal(), reading.repo_of(run)
    tree, deny = _tree_of(run, unverified), journal.get(run.id, "loop", Loop)[0].deny
    pool.require_space(repo)
    denied = {change.path: change.old for change in repo.changes(run.base, tree) if policy.is_denied(change, deny)}
    try:
        written = write_into(repo, _start_of(repo, run), repo.edited(tree, denied))
    except ConflictError as conflict:
        name = run.ref("delivered") if travel.travels(journal, run) else run.branch
        by_hand = f"Commit your edits and `git merge {name}`" if run.branch else "Undo those edits"
        raise ConflictError(conflict.message, conflict.remedy or f"{by_hand}, or start the run again.") from None
    journal.mark_read(run, applied=True)
    return Applied([run], written, list(denied))


def _apply_together(runs: Sequence[Run], watcher: Watcher) -> Applied:
    """Merge them into a snapshot of the checkout, and write that only if it is green. One that conflicts stays out."""
    (journal, repo), done = open_for_work(reading.repo_of(runs[0]).root), Applied()
    base = snapshot.commit_checkout(repo, snapshot.require_settled(repo), paths.is_denied)
    tree, unapplied = repo.tree_of(base), {run.id for run in journal.unapplied(runs[0].repo)}
    for run in runs:
        if run.outcome != Outcome.VERIFIED:
            done.conflicts[run.id] = f"it is {run.outcome or 'running'}, not verified"
        elif missing := [other.id for other in _comes_after(run) if other.id in done.conflicts]:
            done.conflicts[run.id] = f"it comes after {some(missing)}"
        else:
            try:
                tree = merge(repo, _start_of(repo, run), tree, _tree_of(run, unverified=False))
                done.runs.append(run)
            except ConflictError as conflict:
                if run.id in unapplied:  # else it is here already, and was built on since
                    done.conflicts[run.id] = f"it conflicts in {some(conflict.paths)}"
    if tree != repo.tree_of(base):
        _require_green(journal, repo, done.runs, base, tree, watcher)
        done.written = write_into(repo, base, tree)
    for run in done.runs:
        journal.mark_read(run, applied=True)
    return done


def _require_green(journal: Journal, repo: Repo, runs: Sequence[Run], base: str, tree: str, watcher: Watcher) -> None:
    loops = [journal.get(run.id, "loop", Loop)[0] for run in runs]
    loop = replace(
        loops[-1],
        name="",
        checks=tuple({(c.command, c.folder): c for loop in loops for c in loop.checks or ()}.values()),
        holdout=tuple(dict.fromkeys(check for loop in loops for check in loop.holdout)),
        copy=tuple(dict.fromkeys(path for loop in loops for path in loop.copy)),
        env=tuple(dict.fromkeys(name for loop in loops for name in loop.env)),
        setup=" && ".join(dict.fromkeys(f"({loop.setup})" for loop in loops if loop.setup)),
        services=next((loop.services for loop in loops if loop.services), None),
        maker=Agent("cmd:true"),
        fixer=None,
        reviewers=(),
        team=None,
    )
    task = Task("together", holds_fix=any(journal.get(run.id, "task", Task)[0].kind == "fix" for run in runs))
    title = f"Verify together: {some([run.id for run in runs])}"
    run = Run(start.new_id(journal), repo.key, "apply", title, base, time.time(), tree=tree, attempts=1)
    repo.keep(run.ref("1-together"), repo.commit(tree, base, title))
    with ownership.claim(run.id):
        start.store(journal, repo, start.Start(run, loop, task, Attempt(1, "maker", tree)))
        run = drive(Session(journal, repo, run, watcher))
    if run.outcome == Outcome.FAILED:
        raise ConflictError(f"Nothing was applied: they are red together. {run.reason}", "Apply fewer at a time.")
    if run.outcome != Outcome.VERIFIED:
        raise LoopwrightError(f"Nothing was applied: they could not be verified together. {run.reason}")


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
    """A drafted spec joined the run's base, and belongs to its change all the same."""
    return repo.resolve(run.ref("spec^")) or run.base


def _comes_after(run: Run) -> list[Run]:
    """The runs whose results it started from, and which the checkout lacks."""
    if not run.item:
        return []
    journal, repo = Journal(), reading.repo_of(run)
    named = repo.git("log", "--format=%(trailers:key=Loopwright-Run,valueonly)", f"HEAD..{run.base}").split()
    others = [journal.run(each) for each in named if journal.exists(each)]
    unapplied = {other.id for other in journal.unapplied(run.repo)}
    return [other for other in others if other.id in unapplied or other.outcome != Outcome.VERIFIED]
