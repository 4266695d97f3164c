"""The journal as one SQLite file, shared by every process of a machine."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loopwright.core.errors import LoopwrightError
from loopwright.core.locks import try_lock
from loopwright.core.text import one_line
from loopwright.journal.database import MIGRATIONS, Database, Row, Values
from loopwright.journal.tally import Tally

BUSY_SECONDS = 60
GARBLED = ("Could not decode", "no such ", "unsupported file format")


class SQLite(Database):
    def __init__(self, home: Path) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = home / "journal.db"
        self.name = str(self.path)
        self.tally = Tally(home / "tally")
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        weakref.finalize(self, self._connection.close)  # a service opens many
        self._connection.row_factory = sqlite3.Row
        if self._version() != len(MIGRATIONS):
            self._migrate(home)

    def execute(self, sql: str, values: Values = ()) -> list[Row]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()

    def checkpoint(self) -> None:
        """Copy the write-ahead log into the main file, so that losing the log after a crash forgets no call."""
        self.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def require_sound(self) -> None:
        """It reads the whole file, so it is for when something has gone wrong."""
        if (said := self.execute("PRAGMA integrity_check(1)")[0][0]) != "ok":
            raise self.damaged(one_line(said, 80))

    def damaged(self, cause: str) -> LoopwrightError:
        error = super().damaged(cause)
        error.remedy = (
            f"Restore it from a backup, or move {self.path.parent} aside to start afresh. "
            "Branches and the work under refs/loopwright/ are in your repositories and stay."
        )
        return error

    def _version(self) -> int:
        return int(self.execute("PRAGMA user_version")[0][0])

    def _migrate(self, home: Path) -> None:
        with try_lock(home / "journal.lock", BUSY_SECONDS):  # the switch to WAL waits for nobody
            version = self._version()
            if version == 0 and any(home.glob("runs/*")):
                raise self.damaged("it is empty, though runs were made")
            self.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                self.migrate_from(version)
                self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if str(error).startswith(GARBLED):
                raise self.damaged(one_line(str(error), 80)) from error
            raise LoopwrightError(
                f"The journal {self.path} cannot be used: {error}.",
                "Check that its disk has free space and that you may write there.",
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise self.damaged(str(error)) from error
        except UnicodeDecodeError as error:  # SQLite's complaint quotes the garbled bytes
            raise self.damaged("its schema is garbled") from error
