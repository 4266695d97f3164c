"""Temporal only sees to it that some worker is at each job. All state is in the journal, so nothing is replayed."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from loopwright.core.fleet import PASSES, RUNS

SILENT_FOR = timedelta(seconds=8)
"""A little longer than a lease lasts, so that the next worker finds it free."""
AGAIN = RetryPolicy(
    initial_interval=timedelta(seconds=1), backoff_coefficient=1.3, maximum_interval=timedelta(minutes=1)
)


async def until_done(activity: str, *ids: str) -> None:
    """The activity answers with the seconds after which there is more to do, or with nothing."""
    while pause := await workflow.execute_activity(
        activity, args=ids, start_to_close_timeout=timedelta(days=30), heartbeat_timeout=SILENT_FOR, retry_policy=AGAIN
    ):
        await workflow.sleep(pause)
        if workflow.info().is_continue_as_new_suggested():
            workflow.continue_as_new(args=ids)


@workflow.defn(name=RUNS, sandboxed=False)
class RunWorkflow:
    @workflow.run
    async def run(self, run_id: str) -> None:
        await until_done(RUNS, run_id)


@workflow.defn(name=PASSES, sandboxed=False)
class PassWorkflow:
    @workflow.run
    async def run(self, remote_id: str, loop: str) -> None:
        await until_done(PASSES, remote_id, loop)
