"""Locks between machines. A lease lasts while its process renews it, by the database's clock.

Each taking raises its epoch, which fences out a holder that was only frozen.
"""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from loopwright.core import fleet
from loopwright.core.errors import LoopwrightError, Lost
from loopwright.journal.postgres import Postgres, held

SECONDS, RENEW_EVERY = 7.0, 1.5
NOW = "EXTRACT(EPOCH FROM clock_timestamp())"

_lock = threading.Lock()
_keeper: list[threading.Thread] = []
_lost: set[tuple[str, int]] = set()


@contextmanager
def try_lease(name: str, wait: float = 0) -> Iterator[bool]:
    """Yield whether it was won within `wait` seconds."""
    database, deadline = _database(), time.monotonic() + wait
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


def alive(names: Collection[str]) -> set[str]:
    rows = _database().execute(f"SELECT name FROM leases WHERE name = ANY(?) AND ends > {NOW}", [list(names)])
    return {row[0] for row in rows}


def _database() -> Postgres:
    return Postgres(fleet.database_url() or "")


def _take(database: Postgres, name: str) -> int | None:
    if name in held:  # by a thread that has not yet learnt that it lost it
        return None
    rows = database.execute(
        f"INSERT INTO leases VALUES (?, 1, {NOW} + {SECONDS}) ON CONFLICT (name) DO UPDATE"
        f" SET epoch = leases.epoch + 1, ends = excluded.ends WHERE leases.ends < {NOW} RETURNING epoch",
        [name],
    )
    if not rows:
        return None
    held[name] = epoch = int(rows[0][0])
    with _lock:
        if not _keeper:
            _keeper.append(threading.Thread(target=_renew, args=[database], daemon=True))
            _keeper[0].start()
    return epoch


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
