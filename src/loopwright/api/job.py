"""Work under way in a process of its own, so that the engine shares nothing with the caller's."""

import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Generator, Iterator
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import IO, Any, Generic, TypeVar

from loopwright.core.errors import LoopwrightError
from loopwright.core.records import Event
from loopwright.core.text import one_line

T = TypeVar("T")
Link = Future["tuple[Event, Link] | None"]
"""Events form a chain, which any number of threads and event loops can follow from its start."""


class Job(Generic[T]):
    """It has started already. Iterate it for its events; `wait()` or `await` it for its result."""

    def __init__(self, task: str, arguments: tuple[object, ...], outlives_caller: bool = False) -> None:
        self._result: Future[T] = _promise()
        self._run_id: Future[str | None] = _promise()
        self._first: Link = _promise()
        self._lock = threading.Lock()
        self._line, theirs = Pipe()
        complaints = tempfile.TemporaryFile()  # noqa: SIM115 (`_follow` closes it)
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "loopwright.api.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=complaints,
                stderr=complaints,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._tell((task, arguments, [*map(str, sys.path)], outlives_caller))
        threading.Thread(target=self._follow, args=(process, complaints), name="loopwright job", daemon=True).start()

    @property
    def done(self) -> bool:
        return self._result.done()

    def run_id(self, timeout: float | None = None) -> str | None:
        """Wait for the first run to begin. None if the job ended without one."""
        return self._run_id.result(timeout)

    def wait(self, timeout: float | None = None) -> T:
        """Raises what kept the job from running, or TimeoutError, after which the job goes on."""
        return self._result.result(timeout)

    def stop(self) -> None:
        """Ask it to stop, and return at once. Its runs end as `interrupted`, with their work kept."""
        self._tell("stop")

    def __iter__(self) -> Iterator[Event]:
        link = self._first
        while found := link.result():
            event, link = found
            yield event
        self.wait()

    async def __aiter__(self) -> AsyncIterator[Event]:
        link = self._first
        while found := await self._awaited(link):
            event, link = found
            yield event
        self.wait()

    def __await__(self) -> Generator[Any, None, T]:
        return self._awaited(self._result).__await__()

    async def _awaited(self, future: Future[Any]) -> Any:
        """Work that nobody waits for any more would still cost money, so a cancelled task stops its job."""
        import asyncio

        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            self.stop()
            raise

    def _tell(self, message: object) -> None:
        with self._lock, suppress(OSError):  # it has ended
            self._line.send(message)

    def _follow(self, process: "subprocess.Popen[bytes]", complaints: IO[bytes]) -> None:
        link, last = self._first, None
        with suppress(EOFError, OSError):
            while isinstance(message := self._line.recv(), Event):
                if message.run and not self._run_id.done():
                    self._run_id.set_result(message.run)
                link, latest = _promise(), link
                latest.set_result((message, link))
            last = message
        with self._lock:
            self._line.close()
        with complaints:
            if last is None:
                process.wait()
                last = _died(process.returncode, complaints)
        if isinstance(last, Exception):
            self._result.set_exception(last)
        else:
            self._result.set_result(last)
        if not self._run_id.done():
            self._run_id.set_result(None)
        link.set_result(None)
        process.wait()


def _promise() -> Future[Any]:
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()  # so that one waiter cannot cancel it for all
    return future


def _died(code: int, complaints: IO[bytes]) -> LoopwrightError:
    complaints.seek(0)
    said = complaints.read().decode(errors="replace").strip()
    why = one_line(said.rpartition("\n")[2], 300).rstrip(".") or f"exit code {code}"
    error = LoopwrightError(f"The job's process died: {why}.", "A run that it had begun can be resumed.")
    if said:
        error.add_note(said[-4000:])
    return error
