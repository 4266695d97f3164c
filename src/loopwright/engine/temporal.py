"""This process's connection to Temporal, for code that is not asynchronous."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

from temporalio.client import Client
from temporalio.envconfig import ClientConfig

from loopwright.core import machine, redact
from loopwright.core.errors import LoopwrightError
from loopwright.core.text import one_line

T = TypeVar("T")
_connecting = threading.Lock()


async def connect() -> Client:
    """Temporal's own variables give the address, the namespace, TLS and the API key."""
    settings = machine.settings("TEMPORAL_")
    redact.remember([settings.get("TEMPORAL_API_KEY", "")])
    try:
        config = ClientConfig.load_client_connect_config(disable_file=True, override_env_vars=settings)
        return await Client.connect(**config)
    except (RuntimeError, ValueError, OSError) as error:
        raise LoopwrightError(
            f"Temporal cannot be reached at {settings.get('TEMPORAL_ADDRESS')}: {one_line(str(error), 300)}",
            "Start it, or check TEMPORAL_ADDRESS, TEMPORAL_API_KEY and the TEMPORAL_TLS variables.",
        ) from None


def client() -> Client:
    with _connecting:
        return _client()


def begin(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


@cache
def _client() -> Client:
    return begin(connect()).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
