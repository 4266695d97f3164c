"""A `verify` run of a given tree, against a base that need not be an ancestor of the checkout."""

import time
from dataclasses import replace

from loopwright.core.errors import UsageError
from loopwright.core.loop import Agent, Loop
from loopwright.core.records import Attempt, Run, Task
from loopwright.engine import ownership, start
from loopwright.engine.advance import drive
from loopwright.engine.session import Session
from loopwright.engine.watcher import Watcher
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

LONGEST = 3000
"""Seconds. The run must end, and say so, before Claude Code ends the hook."""


def judge_tree(journal: Journal, repo: Repo, loop: Loop, base: str, tree: str, watcher: Watcher) -> Run:
    if not loop.checks:
        raise UsageError("No check is known.", "Name `checks` in .loops/defaults.yaml, and start a new conversation.")
    limits = replace(loop.limits, time=min(loop.limits.time, LONGEST))
    loop = replace(loop, maker=Agent("cmd:true"), fixer=None, team=None, reviewers=(), limits=limits, publish="branch")
    title = "Verify a conversation's change"
    run = Run(start.new_id(journal), repo.key, "verify", title, base, time.time(), tree=tree, attempts=1)
    repo.keep(run.ref("1-person"), repo.commit(tree, base, "The working tree\n"))
    with ownership.claim(run.id):
        start.store(journal, repo, start.Start(run, loop, Task("verify"), Attempt(1, "maker", tree)))
        return drive(Session(journal, repo, run, watcher))
