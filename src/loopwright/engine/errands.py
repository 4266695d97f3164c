"""The journal's work while an agent runs.

The runner meters an agent between looks at the journal, so a shared journal that is out of reach must not hold it up.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor


class Errands:
    """Done in order: in a thread of their own if `may_stall`, and else at once."""

    def __init__(self, may_stall: bool) -> None:
        self._thread = ThreadPoolExecutor(1) if may_stall else None
        self._last: Future[None] | None = None
        self._failure: Exception | None = None

    @property
    def are_done(self) -> bool:
        """Raises what one of them raised."""
        is_idle = not self._last or self._last.done()
        if self._failure:
            raise self._failure
        return is_idle

    def add(self, errand: Callable[[], None]) -> None:
        if self._thread:
            self._last = self._thread.submit(self._try, errand)
        else:
            errand()

    def wait(self) -> None:
        if self._thread and self._last:
            self._thread.submit(lambda: None).result()

    def _try(self, errand: Callable[[], None]) -> None:
        try:
            if not self._failure:
                errand()
        except Exception as error:
            self._failure = error
