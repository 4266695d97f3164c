"""`loopwright worker`: take jobs until told to stop. The first signal drains it; the second hands its runs back."""

import asyncio
import logging
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from loopwright.api import fleet_jobs
from loopwright.core.errors import LoopwrightError, Lost
from loopwright.core.fleet import PASSES, RUNS
from loopwright.core.text import count, one_line
from loopwright.engine import temporal
from loopwright.engine.watcher import Watcher
from loopwright.fleet.workflows import PassWorkflow, RunWorkflow

BEAT_EVERY = 2
PASS_SLOTS = 8
TRIES = 8
TIDY_EVERY = 3600


async def serve(slots: int, runs: Watcher, passes: Watcher) -> None:
    client, loop, draining = await temporal.connect(_logging_to(runs)), asyncio.get_running_loop(), asyncio.Event()
    threads = ThreadPoolExecutor(slots + PASS_SLOTS)

    def on_signal() -> None:
        if draining.is_set():
            runs.stop.set()
        draining.set()

    async def beating(job: Callable[..., float | None], *args: Any) -> float | None:
        """The lease says who owns a job, so it goes on even if Temporal has given up on this worker."""
        future = loop.run_in_executor(threads, job, *args)
        while not future.done():
            with suppress(asyncio.CancelledError):
                if not (await asyncio.wait([future], timeout=BEAT_EVERY))[0]:
                    activity.heartbeat()
        if not (error := future.exception()):
            return future.result()
        is_known = isinstance(error, LoopwrightError | Lost)
        runs.say("note", f"{args[0]}: {error if is_known else ''.join(traceback.format_exception(error))}")
        # Its text stays here, where it is logged once: Temporal's history holds only ids.
        is_final = job is fleet_jobs.run_pass and is_last()
        raise ApplicationError(type(error).__name__, non_retryable=is_final, category=ApplicationErrorCategory.BENIGN)

    def is_last() -> bool:
        return activity.info().attempt >= TRIES

    @activity.defn(name=RUNS)
    async def work_on(run_id: str) -> float | None:
        return await beating(fleet_jobs.work_on, run_id, runs, is_last())

    @activity.defn(name=PASSES)
    async def run_pass(remote_id: str, name: str) -> float | None:
        info = activity.info()
        tried_since = info.scheduled_time.timestamp() if info.attempt > 1 else None
        return await beating(fleet_jobs.run_pass, remote_id, name, passes, tried_since)

    def worker(queue: str, workflow: type, job: Callable[..., Any], most: int) -> Worker:
        return Worker(
            client,
            task_queue=queue,
            workflows=[workflow],
            activities=[job],
            max_concurrent_activities=most,
            # Whatever is promised to a frozen worker waits for a timeout, so it is promised little.
            max_cached_workflows=0,
            activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            max_heartbeat_throttle_interval=timedelta(seconds=BEAT_EVERY),
            debug_mode=True,  # else a busy machine is taken for a deadlocked workflow
            graceful_shutdown_timeout=timedelta(days=30),
        )

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, on_signal)
    workers = [worker(RUNS, RunWorkflow, work_on, slots), worker(PASSES, PassWorkflow, run_pass, PASS_SLOTS)]
    try:
        async with workers[0], workers[1]:
            runs.say("note", f"Ready, for {count(slots, 'run')} at once.")
            threading.Thread(target=_keep_tidy, args=(passes,), daemon=True).start()
            await draining.wait()
            passes.stop.set()  # a pass only waits, and another worker can do that
            runs.say("note", "Draining: the runs under way will finish. A second signal hands them back at once.")
            await asyncio.gather(*(each.shutdown() for each in workers))
    except RuntimeError as error:
        raise temporal.explained(error) from None


def _keep_tidy(watcher: Watcher) -> None:
    while not watcher.stop.is_set():
        try:
            fleet_jobs.drop_pruned_folders(watcher)
        except (LoopwrightError, Lost, OSError) as error:
            watcher.say("note", f"Old runs' folders were not removed: {error}")
        watcher.stop.wait(TIDY_EVERY)


def _logging_to(watcher: Watcher) -> Runtime:
    """Temporal's own warnings, as during an outage, become short lines of the worker's log."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            watcher.say("note", f"Temporal: {one_line(record.getMessage(), 240)}")

    (logger := logging.getLogger("temporalio")).addHandler(Handler())
    forwarded = LogForwardingConfig(logger, prepend_target_on_message=False)
    return Runtime(telemetry=TelemetryConfig(logging=LoggingConfig("WARN", forwarding=forwarded)))
