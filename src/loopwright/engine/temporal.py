"""This process's connection to Temporal, for code that is not asynchronous."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from loopwright.core import fleet, machine
from loopwright.core.errors import LoopwrightError
from loopwright.core.text import one_line

REFUSALS = (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED)
TASK_TIMEOUT = timedelta(seconds=3)
"""A workflow's step takes milliseconds. This is how long one waits that went to a frozen worker."""
T = TypeVar("T")
_connecting = threading.Lock()


async def connect(runtime: Runtime | None = None) -> Client:
    """Temporal's own variables give the address, the namespace, TLS and the API key."""
    try:
        settings = machine.settings("TEMPORAL_")
        config = ClientConfig.load_client_connect_config(disable_file=True, override_env_vars=settings)
        client = await Client.connect(**config, runtime=runtime)
        await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=client.namespace))
    except (RuntimeError, ValueError, OSError, RPCError) as error:
        raise explained(error) from None
    return client


def explained(error: BaseException) -> LoopwrightError:
    return LoopwrightError(
        f"Temporal at {machine.setting(fleet.TEMPORAL)} cannot be used: {one_line(str(error), 300)}",
        "Start it, or check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS variables.",
    )


def client() -> Client:
    with _connecting:
        return _client()


def begin(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


def ask(request: Coroutine[Any, Any, T]) -> T:
    try:
        return begin(request).result()
    except RPCError as error:
        raise explained(error) from None


def count_workers() -> int:
    """Temporal remembers one for five minutes."""
    question = DescribeTaskQueueRequest(namespace=client().namespace, task_queue=TaskQueue(name=fleet.RUNS))
    return len(ask(client().workflow_service.describe_task_queue(question)).pollers)


@cache
def _client() -> Client:
    """With no log, which would end up among a command's output."""
    return begin(connect(Runtime(telemetry=TelemetryConfig(logging=None)))).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
