"""Locks between machines. A lease lasts while its process renews it, by the database's clock.

Each taking raises its epoch, which fences out a holder that was only frozen.
"""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from loopwright.core.errors import LoopwrightError, Lost
from loopwright.journal import postgres
from loopwright.journal.postgres import Postgres, held

SECONDS, RENEW_EVERY = 7.0, 1.5
NOW = "EXTRACT(EPOCH FROM clock_timestamp())"
# Nobody could renew while the server was down, so its start renews them all.
LASTS = f"leases.ends > 0 AND {NOW} < GREATEST(leases.ends, EXTRACT(EPOCH FROM pg_postmaster_start_time()) + {SECONDS})"

_lost: set[tuple[str, int]] = set()


@contextmanager
def try_lease(url: str, name: str, wait: float = 0) -> Iterator[bool]:
    """Yield whether it was won within `wait` seconds."""
    database, deadline = _renewing(url), time.monotonic() + wait
    while not (epoch := _take(database, name)) and time.monotonic() < deadline:
        time.sleep(0.1)
    try:
        yield bool(epoch)
    finally:
        if epoch:
            del held[name]
            _lost.discard((name, epoch))
            with suppress(Lost):  # it ends by itself
                database.execute_unlocked("UPDATE leases SET ends = 0 WHERE name = ? AND epoch = ?", [name, epoch])


def is_lost(name: str) -> bool:
    return (name, held.get(name)) in _lost


def alive(url: str, names: Collection[str]) -> set[str]:
    return _alive(Postgres(url), names) if names else set()


def _alive(database: Postgres, names: Collection[str]) -> set[str]:
    """After an outage, their holders get the time to renew them. A long recovery or a failover outlasts `LASTS`."""
    rows = database.execute(f"SELECT name, {LASTS} FROM leases WHERE name = ANY(?) AND ends > 0", [list(names)])
    return {name for name, lasts in rows if lasts or time.monotonic() < postgres.broke_at + SECONDS}


def _take(database: Postgres, name: str) -> int | None:
    # Another thread may hold it, and not have learnt yet that it lost it.
    if name in held or _alive(database, [name]):
        return None
    rows = database.execute(
        f"INSERT INTO leases VALUES (?, 1, {NOW} + {SECONDS}) ON CONFLICT (name) DO UPDATE"
        f" SET epoch = leases.epoch + 1, ends = excluded.ends WHERE NOT ({LASTS}) RETURNING epoch",
        [name],
    )
    if rows:
        held[name] = rows[0][0]
    return held[name] if rows else None


@cache
def _renewing(url: str) -> Postgres:
    database = Postgres(url)
    threading.Thread(target=_renew, args=[database], daemon=True).start()
    return database


def _renew(database: Postgres) -> None:
    """Not behind the one writer, so that a busy journal lets no lease run out."""
    mine = "unnest(CAST(? AS TEXT[]), CAST(? AS INTEGER[])) AS mine (name, epoch)"
    while True:
        time.sleep(RENEW_EVERY)
        if not (leases := held.copy()):
            continue
        values = [list(leases), list(leases.values())]
        with suppress(Lost, LoopwrightError):
            same = "leases.name = mine.name AND leases.epoch = mine.epoch AND ends > 0"
            database.execute_unlocked(f"UPDATE leases SET ends = {NOW} + {SECONDS} FROM {mine} WHERE {same}", values)
            query = f"SELECT name, mine.epoch FROM leases JOIN {mine} USING (name) WHERE leases.epoch > mine.epoch"
            _lost.update((name, epoch) for name, epoch in database.execute(query, values))
