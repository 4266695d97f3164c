"""Hand a stored run to the fleet, and wait for it. It goes on whether or not this process does."""

import asyncio
import os
import time
from concurrent.futures import wait
from contextlib import ExitStack
from typing import Any

from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from loopwright.core import fleet
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Loop
from loopwright.core.records import Outcome, Run
from loopwright.core.text import plain
from loopwright.engine import functions, ownership, temporal, travel
from loopwright.engine.settle import cast
from loopwright.engine.watcher import Watcher
from loopwright.journal import remotes
from loopwright.journal.store import Journal
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

LOOK_EVERY = 3
"""Temporal tells at once of a run that a worker ends. Only the journal tells of one that a person stops."""
WONDER_AFTER = 15


def enlist(journal: Journal, repo: Repo, loop: Loop) -> str:
    """Fails before anything is stored, where the fleet could not do the work. Returns the repository's id."""
    commands = [*(agent.agent for agent in cast(loop)), *(check.command for check in loop.checks or ())]
    if function := next((each for each in commands if each.startswith(functions.PREFIX)), None):
        raise UsageError(
            f"`{function}` is bound to this machine's Python, so a worker cannot run it.",
            "Call it from a command: a `cmd:` agent, or a check such as `python -m NAME`.",
        )
    url = Remote(repo).url
    temporal.client()
    return remotes.register(
        journal.database, repo.key, repo.key if os.path.isabs(repo.key) else fleet.without_login(url)
    )


def hand_over(journal: Journal, repo: Repo, run_id: str, watcher: Watcher, claim: ExitStack | None) -> Run:
    """`claim` is let go once the run is ready. Returns it with no outcome if this process is stopped first."""
    with claim or ExitStack() as stack:
        if claim or stack.enter_context(ownership.claim(run_id)):
            _make_ready(journal, repo, journal.run(run_id), is_new=bool(claim))
    watcher.say("note", f"{run_id} is with the fleet. Follow it with `loopwright logs {run_id} -f`.")
    began, has_wondered, ended = time.monotonic(), False, None
    while not watcher.stop.is_set() and not _has_ended(journal, run_id):
        if not ended or ended.done():
            ended = temporal.begin(_see_through(temporal.client(), run_id))
        look_at = time.monotonic() + LOOK_EVERY
        while not wait([ended], 0.25).done and not watcher.stop.is_set() and time.monotonic() < look_at:
            pass
        if ended.done():
            ended.result()
        elif not has_wondered and time.monotonic() > began + WONDER_AFTER:
            has_wondered = True
            if not ownership.is_live(run_id):
                watcher.say("note", f"{run_id} waits for a free worker. Start one with `loopwright worker`.")
    if ended:
        ended.cancel()
    if not (run := journal.run(run_id)).outcome:  # this process was stopped, perhaps before Temporal heard of it
        wait([temporal.begin(_start(temporal.client(), run_id))], LOOK_EVERY)
    return run


def _make_ready(journal: Journal, repo: Repo, run: Run, is_new: bool) -> None:
    """One that the fleet has already may have been stored by a pass that died before it sent the base."""
    if not is_new and (run.outcome or run.phase != "prepare"):
        return
    journal.database.fence_by(run.id)
    try:
        travel.Luggage(journal, repo, run).see_off()
        run.outcome, run.reason, run.resets_at = None, "", None
    except LoopwrightError as error:
        run.outcome, run.reason = Outcome.ERROR, plain(f"It could not be sent to the fleet: {error}")
    journal.save(run)


def _has_ended(journal: Journal, run_id: str) -> bool:
    """Asked in this order, since a worker that hands a run back clears its outcome before it lets go."""
    return not ownership.is_live(run_id) and bool(journal.run(run_id).outcome)


async def _start(client: Client, run_id: str) -> WorkflowHandle[Any, None]:
    return await client.start_workflow(
        fleet.RUNS,
        run_id,
        id=f"run-{run_id}",
        task_queue=fleet.RUNS,
        task_timeout=temporal.TASK_TIMEOUT,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
    )


async def _see_through(client: Client, run_id: str) -> None:
    try:
        await (await _start(client, run_id)).result()
    except (RPCError, WorkflowFailureError) as error:  # the journal says whether there is more to do
        if isinstance(error, RPCError) and error.status in temporal.REFUSALS:
            raise temporal.explained(error) from None
        await asyncio.sleep(1)
