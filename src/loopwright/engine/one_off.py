"""Runs that start from the checkout, with no loop file: `fix`, `goal` and `verify`."""

import os
import re
import time
from dataclasses import replace
from pathlib import Path

from loopwright.core import paths
from loopwright.core.errors import UsageError
from loopwright.core.loop import Agent, Loop
from loopwright.core.records import Attempt, Decision, Run, Task
from loopwright.core.text import one_line, plain
from loopwright.deliver import branch
from loopwright.engine.settle import SPEC_NAME, protecting, read_spec, require_judges, with_agents, with_checks
from loopwright.engine.start import Start, new_id
from loopwright.journal.store import Journal
from loopwright.workspace import snapshot
from loopwright.workspace.repo import Repo


def start_fix(journal: Journal, repo: Repo, folder: Path, loop: Loop) -> Start:
    base, loop = _from_checkout(repo, folder, loop)
    if not loop.checks:
        raise UsageError("`fix` needs a check to turn green.", "Name one with --check, or let it be detected.")
    named = " and ".join(dict.fromkeys(f"`{check.command}`" for check in loop.checks))
    title = one_line(f"Make {named if len(named) < 60 else 'the checks'} pass")
    return Start(Run(new_id(journal), repo.key, "fix", title, base, time.time()), loop, Task("fix"))


def start_goal(journal: Journal, repo: Repo, folder: Path, loop: Loop, goal: str) -> Start:
    """`goal` is a sentence, or the name of a spec file."""
    if not goal.strip():
        raise UsageError("The goal is empty.", "Say what should be true, or name a spec file.")
    task, title = Task("goal", plain(goal)), one_line(goal, 100)
    path = Path(os.path.normpath(folder.resolve() / os.path.expanduser(goal)))
    spec, exists = os.path.relpath(path, repo.root), os.path.isfile(path)
    if exists:
        task, title = Task("goal", plain(read_spec(path, goal))), one_line(f"Build what {spec} specifies")
    elif re.fullmatch(SPEC_NAME, goal):
        if "://" in goal or not path.is_relative_to(repo.root) or paths.is_denied(spec, loop.deny):
            raise UsageError(f"{goal} is no file, and cannot be drafted there.", "Name one that an agent may write.")
        task, title = Task("goal", spec=spec), one_line(f"Build what {spec} specifies")
    base, loop = _from_checkout(repo, folder, loop)
    require_judges(loop)
    loop = protecting(loop, repo.root, path) if exists else loop
    return Start(Run(new_id(journal), repo.key, "goal", title, base, time.time()), loop, task)


def start_verify(journal: Journal, repo: Repo, folder: Path, loop: Loop, since: str | None) -> Start:
    """The working tree is the one attempt."""
    head = snapshot.require_settled(repo)
    base = repo.fork_point(head, since)
    with snapshot.checkout_index(repo) as git:
        tree = snapshot.stage_all(git, leave_out=paths.is_credential)  # one that is staged is judged
    loop = with_checks(
        with_agents(replace(loop, maker=Agent("cmd:true"), fixer=None, team=None), repo.root), repo, base, folder
    )
    require_judges(loop)
    subjects = repo.git("log", "--format=%s", "-n5", f"{base}..{head}").splitlines()
    title = one_line(f"Verify the change since {base[:8]}" + (f": {'; '.join(subjects)}" if subjects else ""), 400)
    run = Run(new_id(journal), repo.key, "verify", title, base, time.time(), tree=tree, attempts=1)
    repo.keep(run.ref("1-person"), repo.commit(tree, head, "The working tree\n"))
    # An approval of this very change still stands, or a hook that held a push would hold it for ever.
    earlier = (d for other in journal.same_change(run) for d in journal.get(other, "decision", Decision))
    approval = next((decision for decision in earlier if decision.kind == "approve" and decision.tree == tree), None)
    return Start(run, loop, Task("verify"), Attempt(1, "maker", tree), approval)


def _from_checkout(repo: Repo, folder: Path, loop: Loop) -> tuple[str, Loop]:
    head = snapshot.require_settled(repo)
    branch.require_free_names(repo)
    loop = with_agents(loop, repo.root)
    base = snapshot.commit_checkout(repo, head, lambda path: paths.is_denied(path, loop.deny))
    if loop.publish == "pr":
        from loopwright.engine import publishing  # other runs do not pay for importing the client

        loop = publishing.for_checkout(repo, loop, head, is_dirty=base != head)
    return base, with_checks(loop, repo, base, folder)
