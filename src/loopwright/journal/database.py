"""What the journal needs of a database. SQLite and PostgreSQL run the same SQL and append-only migrations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar

from loopwright.core import fleet
from loopwright.core.errors import LoopwrightError, Undone
from loopwright.core.home import state_home
from loopwright.journal.tally import Tally

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
MOST_BREAKS = 5
Values = Sequence[Any] | Mapping[str, Any]
T = TypeVar("T")
Row = Any
"""Read by place or by name."""


class Database(ABC):
    name: str
    is_shared = False
    """Between machines."""
    tally: Tally | None = None
    """None where a server guards the data."""

    @abstractmethod
    def execute(self, sql: str, values: Values = ()) -> list[Row]: ...

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Exclusive among writers, across processes."""

    def checkpoint(self) -> None:  # noqa: B027
        """Make what is committed as safe as it can be."""

    def fence_by(self, lease: str) -> None:  # noqa: B027
        """Refuse writes once another process has taken this lease. A lock on one machine is never taken."""

    def require_fence(self) -> None:  # noqa: B027
        """Raise as a write would. Call it before an effect outside the journal."""

    def migrate_from(self, version: int) -> None:
        if version > len(MIGRATIONS):
            raise LoopwrightError(f"A newer Loopwright wrote the journal {self.name}.", "Upgrade Loopwright.")
        for migration in MIGRATIONS[version:]:
            for statement in filter(str.strip, migration.read_text().split(";")):
                self.execute(statement)

    def damaged(self, cause: str) -> LoopwrightError:
        return LoopwrightError(
            f"The journal {self.name} is damaged ({cause}), so today's spending is unknown and nothing runs.",
            "Restore it from a backup.",
        )


def until_whole(work: Callable[[], T]) -> T:
    """For work that is safe to repeat after a crash: a transaction that was cut off is no worse."""
    for _ in range(MOST_BREAKS):
        with suppress(Undone):
            return work()
    return work()


def connect() -> Database:
    if url := fleet.database_url():
        from loopwright.journal.postgres import Postgres

        return Postgres(url)
    from loopwright.journal.sqlite import SQLite

    return SQLite(state_home())
