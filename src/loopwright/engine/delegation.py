"""Hand a stored run to the fleet, and wait for it. It goes on whether or not this process does."""

import asyncio
from concurrent.futures import wait
from contextlib import ExitStack, nullcontext

from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from loopwright.core import fleet
from loopwright.core.errors import LoopwrightError
from loopwright.core.records import Outcome, Run
from loopwright.core.text import plain
from loopwright.engine import ownership, temporal, travel
from loopwright.engine.watcher import Watcher
from loopwright.journal import remotes
from loopwright.journal.store import Journal
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

REFUSALS = (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.NOT_FOUND)
WONDER_AFTER = 30


def enlist(journal: Journal, repo: Repo) -> str:
    """Fails before anything is stored, where the fleet cannot be reached. Returns the repository's id."""
    temporal.client()
    return remotes.register(journal.database, repo.key, fleet.without_login(Remote(repo).url))


def hand_over(journal: Journal, repo: Repo, run_id: str, watcher: Watcher, claim: ExitStack | None) -> Run:
    """`claim` is let go once the run is ready. Returns it with no outcome if this process is stopped first."""
    with claim or nullcontext():
        run = journal.run(run_id)
        try:
            if run.phase == "prepare" and repo.resolve(run.ref("base")) and (claim or not ownership.is_live(run_id)):
                travel.Luggage(journal, repo, run).send()
            run.outcome, run.reason, run.resets_at = None, "", None
        except LoopwrightError as error:
            run.outcome, run.reason = Outcome.ERROR, plain(f"Its base could not be pushed for the fleet: {error}")
        if claim:
            journal.save(run)
    while not (run := journal.run(run_id)).outcome and not watcher.stop.is_set():
        ended, waited = temporal.begin(_see_through(temporal.client(), run_id)), 0.0
        while not wait([ended], 0.25).done and not watcher.stop.is_set():
            if (waited := waited + 0.25) == WONDER_AFTER and not journal.events(run_id):
                watcher.say("note", f"{run_id} waits for a free worker. Start one with `loopwright worker`.")
        if not ended.cancel():
            ended.result()
    return run


async def _see_through(client: Client, run_id: str) -> None:
    try:
        await client.execute_workflow(
            fleet.RUNS,
            run_id,
            id=f"run-{run_id}",
            task_queue=fleet.RUNS,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )
    except (RPCError, WorkflowFailureError) as error:  # the journal says whether there is more to do
        if isinstance(error, RPCError) and error.status in REFUSALS:
            raise LoopwrightError(f"Temporal refused run {run_id}: {error}", "Check its namespace and key.") from None
        await asyncio.sleep(1)
