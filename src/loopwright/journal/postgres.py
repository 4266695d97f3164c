"""The journal on PostgreSQL, shared by every machine of a fleet.

As in SQLite there is one writer at a time, so the same SQL keeps the same promises. A write also fails unless the
leases that its `Database` is fenced by are still this process's.
"""

import atexit
import logging
import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any, TypeVar

import psycopg
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool

from loopwright.core import fleet, redact
from loopwright.core.errors import LoopwrightError, Lost, Undone, UsageError
from loopwright.core.text import one_line
from loopwright.journal.database import MIGRATIONS, Database, Row, Values

CONNECTIONS = 8
OUTAGE_SECONDS = 120
# Under any stricter default, a writer would not see what was written while it waited for its turn.
ONE_WRITER = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(hashtext('loopwright'))"
# A process that is frozen in a transaction must not hold up the fleet.
BEGIN = f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s'; {ONE_WRITER}"
FENCE = psycopg.sql.SQL("SELECT 1 / COUNT(*) FROM leases WHERE name = {} AND epoch = {}")
"""Plain SQL has no other way to fail on a condition."""
HOW = {"autocommit": True, "cursor_factory": psycopg.ClientCursor, "connect_timeout": 10, "client_encoding": "utf8"}
# Else a server that vanishes without a word, as in a failover, is waited for as long as the kernel likes.
HOW |= {"keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 5, "tcp_user_timeout": 15_000}
BROKEN = (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout)
Connection = psycopg.Connection[Any]
T = TypeVar("T")

held: dict[str, int] = {}
"""The epoch of each lease that this process has taken."""
broke_at = -math.inf
"""When a connection of this process last failed, by the monotonic clock."""
_thread = threading.local()
_opening = threading.Lock()
_writing = threading.RLock()
"""Writers queue here, and leave the other connections to readers and to the renewal of leases."""
_migrated: set[str] = set()
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


class Columns(tuple[Any, ...]):
    """A row that is read by place or by name, as SQLite's are."""

    names: Sequence[str]

    def keys(self) -> Sequence[str]:
        return self.names

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)


class Postgres(Database):
    is_shared = True
    name = "in PostgreSQL"

    def __init__(self, url: str) -> None:
        self._fences: dict[str, int] = {}
        with _opening:
            self._pool = _pool(url)
            if url not in _migrated:
                self._migrate()
                _migrated.add(url)

    def fence_by(self, lease: str) -> None:
        if epoch := held.get(lease):
            self._fences[lease] = epoch

    def require_fence(self) -> None:
        self._run(self._guards(), "SELECT 1")

    def execute(self, sql: str, values: Values = ()) -> list[Row]:
        if sql.lstrip().startswith("SELECT"):
            return self._run([], sql, values)
        with _writing:
            return self._run([ONE_WRITER, *self._guards()], sql, values)

    def execute_unlocked(self, sql: str, values: Values) -> list[Row]:
        return self._run([], sql, values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with _writing, ExitStack() as stack:
            _thread.connection = connection = _patiently(partial(self._begin, stack))
            try:
                yield
                self._run([], "COMMIT")
            finally:
                _thread.connection = None
                if connection.info.transaction_status != TransactionStatus.IDLE:
                    connection.close()  # which rolls back, and cannot fail

    def _begin(self, stack: ExitStack) -> Connection:
        with ExitStack() as trying:
            connection = trying.enter_context(self._pool.connection())
            connection.execute(BEGIN)
            stack.enter_context(trying.pop_all())
            return connection

    def _guards(self) -> list[str]:
        """A lease that was given back fences no more, even if another thread has taken it since."""
        fences = [(name, epoch) for name, epoch in list(self._fences.items()) if held.get(name) == epoch]
        return [FENCE.format(*fence).as_string().replace("%", "%%") for fence in fences]

    def _run(self, before: list[str], sql: str, values: Values = ()) -> list[Row]:
        """All in one message, which the server runs as one transaction without waiting for this process."""
        whole, bound = ";\n".join([*before, _translated(sql)]), _bound(values)

        def alone() -> list[Row]:
            with self._pool.connection() as connection:
                return _last_rows(connection.execute(whole, bound))

        try:
            own = getattr(_thread, "connection", None)
            return _last_rows(own.execute(whole, bound)) if own else _patiently(alone)
        except psycopg.errors.DivisionByZero:
            raise Lost("Another process has taken this work over.") from None
        except psycopg.errors.ProgramLimitExceeded as error:  # such as an item's id that is too long for an index
            raise LoopwrightError(f"The journal cannot store this: {one_line(str(error), 200)}") from None
        except BROKEN as error:
            raise Undone(f"The connection to the journal broke: {one_line(str(error), 200)}") from None
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
            said = one_line(str(error), 200)
            raise LoopwrightError(f"The journal cannot be written: {said}.", "Let its user own the database.") from None
        except psycopg.ProgrammingError as error:
            said = f"The database is not a journal of this Loopwright: {one_line(str(error).splitlines()[0], 200)}."
            raise LoopwrightError(said, "Give it an empty one, and every machine the same version.") from None

    def _migrate(self) -> None:
        has_table = self.execute("SELECT to_regclass('migrations')")[0][0]
        if has_table and self._version() == len(MIGRATIONS):
            return
        with self.transaction():
            self.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)")
            self.migrate_from(self._version())
            self.execute("INSERT INTO migrations VALUES (?) ON CONFLICT DO NOTHING", [len(MIGRATIONS)])

    def _version(self) -> int:
        return int(self.execute("SELECT COALESCE(MAX(version), 0) FROM migrations")[0][0])


@cache
def _pool(url: str) -> ConnectionPool[Connection]:
    try:
        parts = psycopg.conninfo.conninfo_to_dict(url)
        redact.remember([url, str(parts.get("password", ""))])
        # A bare @ or / in a password moves the rest of it to these, where an error would show it.
        if any("@" in str(parts.get(name, "")) for name in ("host", "port", "dbname")):
            raise psycopg.ProgrammingError
        with psycopg.connect(url, connect_timeout=10) as first:  # the pool would keep the cause to itself
            if (encoding := first.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
                raise UsageError(f"A database in {encoding} cannot hold every text.", "Create one with `-E UTF8`.")
    except psycopg.ProgrammingError:
        remedy = "Write postgresql://USER@HOST/NAME. In a password, write %40 for an @ and %2F for a /."
        raise UsageError(f"{fleet.DATABASE} is no address.", remedy) from None
    except psycopg.OperationalError as error:
        said = one_line(str(error), 300)
        raise LoopwrightError(f"The journal cannot be reached: {said}", f"Check {fleet.DATABASE}.") from None
    pool: ConnectionPool[Connection] = ConnectionPool(
        url, kwargs=HOW, min_size=1, max_size=CONNECTIONS, timeout=2, reconnect_timeout=0.5, open=True
    )
    atexit.register(pool.close, 0.1)
    return pool


def _patiently(action: Callable[[], T]) -> T:
    """Sit out a restart of the server. Any write that stands alone is safe to repeat."""
    global broke_at
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return action()
        except psycopg.errors.ProgramLimitExceeded:  # waiting does not mend it
            raise
        except BROKEN as error:
            if (broke_at := time.monotonic()) > deadline:
                raise Lost(f"The journal is out of reach: {one_line(str(error), 200)}") from None
            time.sleep(0.05)


def _last_rows(cursor: psycopg.Cursor[Any]) -> list[Row]:
    while cursor.nextset():
        pass
    if not (columns := cursor.description):
        return []
    return list(map(_shape(tuple(column.name for column in columns)), cursor.fetchall()))


@cache
def _shape(names: tuple[str, ...]) -> type[Columns]:
    return type("Columns", (Columns,), {"names": names})


@cache
def _translated(sql: str) -> str:
    def placeholder(found: re.Match[str]) -> str:
        return "%s" if found[0] == "?" else f"%({found[1]})s" if found[1] else found[0]

    return re.sub(r"'[^']*'|\?|(?<!:):(\w+)", placeholder, sql.replace("%", "%%"))


def _bound(values: Values) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, str):
            return str(value).replace("\0", "\ufffd")  # PostgreSQL's text cannot hold one
        return int(value) if isinstance(value, bool) else value

    return {k: plain(v) for k, v in values.items()} if isinstance(values, Mapping) else [plain(v) for v in values]
