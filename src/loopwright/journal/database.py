"""One SQLite file shared by every process, and its append-only migrations."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from loopwright.core.errors import LoopwrightError
from loopwright.core.locks import try_lock

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
BUSY_SECONDS = 60


class Database:
    def __init__(self, home: Path) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = home / "journal.db"
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        self._connection.row_factory = sqlite3.Row
        if self._version() != len(MIGRATIONS):
            self._migrate(home)

    def execute(self, sql: str, values: Sequence[Any] | Mapping[str, Any] = ()) -> list[sqlite3.Row]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Exclusive among writers, across processes."""
        with self._lock:
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()

    def checkpoint(self) -> None:
        """Copy the write-ahead log into the main file, so that losing the log after a crash forgets no money."""
        self.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def _version(self) -> int:
        return int(self.execute("PRAGMA user_version")[0][0])

    def _migrate(self, home: Path) -> None:
        with try_lock(home / "journal.lock", BUSY_SECONDS):  # the switch to WAL waits for nobody
            version = self._version()
            if version > len(MIGRATIONS):
                raise LoopwrightError(f"A newer Loopwright wrote {self.path}.", "Upgrade Loopwright.")
            if version == 0 and any(home.glob("runs/*")):
                raise self.damaged("it is empty, though runs were made")
            self.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                for migration in MIGRATIONS[version:]:
                    for statement in migration.read_text().split(";"):
                        self.execute(statement)
                self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def damaged(self, cause: str) -> LoopwrightError:
        return LoopwrightError(
            f"The journal {self.path} is damaged ({cause}), so today's spending is unknown and nothing runs.",
            f"Restore it from a backup, or move {self.path.parent} aside to start afresh. "
            "Branches and the work under refs/loopwright/ are in your repositories and stay.",
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise LoopwrightError(
                f"The journal {self.path} cannot be used: {error}.",
                "Check that its disk has free space and that you may write there.",
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise self.damaged(str(error)) from error
