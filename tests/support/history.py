"""A made-up past, written straight into a journal: far more runs than a test or a benchmark could wait for."""

import os
import random
from contextlib import chdir, contextmanager
from unittest import mock

from click.testing import CliRunner

from loopwright.cli import cli
from loopwright.core.loop import Loop
from loopwright.core.records import Attempt, Evidence, Gate, Outcome, Run, Task
from loopwright.journal.store import Journal
from support.project import Typed

DAY = 86400
GATES = [Gate("checks", "passed", "212 of 212 original tests passed"), Gate("review", "passed", "approved")]


def add_run(journal, repo, run_id, at, calls=(), attempts=None, settings=None, **fields):
    """Each call is a dict of the ledger's columns that differ from those of a maker that reported $1."""
    values = {"loop": "backlog", "title": f"Task {run_id}", "base": "0" * 40, "phase": "done", "evidence": GATES}
    run = Run(run_id, str(repo), created=at, **values | {"outcome": Outcome.VERIFIED} | fields)
    attempts = attempts or [Attempt(1, "maker", run.tree or "", "Done as asked.", evidence=Evidence("", GATES))]
    run.attempts = len(attempts)
    journal.add(run)
    journal.put(run_id, "loop", settings or Loop())
    journal.put(run_id, "task", Task("item", "Do it."))
    for attempt in attempts:
        journal.put(run_id, "attempt", attempt, attempt.number)
    for launch, call in enumerate(calls, 1):
        row = {"run": run_id, "attempt": 1, "role": "maker", "name": "", "launch": launch, "agent": "claude:sonnet"}
        row |= {"started": at, "reserved_usd": 4, "cost_usd": 1, "cost_basis": "reported", "reply": "{}"} | call
        journal.database.execute(f"INSERT INTO calls ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    if run.outcome:
        ending = "INSERT INTO events (run, number, at, kind, text) VALUES (?, 1, ?, 'outcome', ?)"
        journal.database.execute(ending, [run_id, at + 1, f"{run.outcome}: {run.reason}"])
    return run


def fill(journal, repo, moments, prefix, **fields):
    """A run at each moment, over three loops. One in ten failed, and the others were applied."""
    draw, settings = random.Random(1), Loop()
    with journal.database.transaction():
        for number, at in enumerate(moments):
            run_id, is_failed = f"{prefix}{number}", number % 10 == 9
            calls = [
                {"agent": "cmd:scripted-maker", "cost_usd": round(draw.uniform(0.1, 0.9), 2)},
                {"agent": "cmd:scripted-reviewer", "cost_usd": round(draw.uniform(0.05, 0.25), 2), "role": "reviewer"},
            ]
            values = {
                "loop": draw.choice(["backlog"] * 4 + ["keep-green", "upgrades"]),
                "branch": f"loopwright/{run_id}",
            }
            values |= {"outcome": Outcome.FAILED, "branch": None, "reason": "Out of attempts."} if is_failed else {}
            add_run(journal, repo, run_id, at, calls, settings=settings, **values | fields)
        mine = "UPDATE runs SET is_read = 1, is_applied = 1 WHERE branch IS NOT NULL AND id LIKE ?"
        journal.database.execute(mine, [f"{prefix}%"])


@contextmanager
def as_user(project):
    """This process, with the project's user's environment and journal."""
    with mock.patch.dict(os.environ, project.user.env, clear=True), chdir(project.path):
        yield Journal()


def typed(*args):
    """Run a command in this process, within `as_user`."""
    done = CliRunner().invoke(cli, args, catch_exceptions=False)
    return Typed(done.exit_code, done.stdout, done.stderr)


def change(project, files):
    """The `base` and `tree` of a run that wrote these files. The checkout stays as it was."""
    base = project.git("rev-parse", "HEAD")
    project.commit(files)
    tree = project.git("rev-parse", "HEAD^{tree}")
    project.git("reset", "-q", "--hard", base)
    return {"base": base, "tree": tree}
