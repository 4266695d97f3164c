"""The ledger, summed a day at a time. A day's sums are kept, so that a view does not read its calls again."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from loopwright.core.errors import LoopwrightError
from loopwright.journal.database import Database

# The ledger marks a call as notional only once a usage window is known. The stored loop always says who pays.
ON_SUBSCRIPTION = '%"billing": "subscription"%'
# CROSS JOIN makes SQLite start from the day's calls, and not from every run of the repository.
SUMS = """
    SELECT loop, role, agent, cost_basis, CASE WHEN is_notional = 1 OR EXISTS (
            SELECT 1 FROM documents WHERE documents.run = calls.run AND kind = 'loop' AND body LIKE ?
        ) THEN 1 ELSE 0 END, COUNT(*), SUM(COALESCE(cost_usd, reserved_usd))
    FROM calls CROSS JOIN runs
    WHERE id = run AND repo = ? AND started >= ? AND started < ? AND role != 'first'
    GROUP BY 1, 2, 3, 4, 5"""
STAMP = "SELECT COUNT(*), COUNT(cost_usd), SUM(cost_usd) FROM calls WHERE started >= ? AND started < ?"


class Sum(NamedTuple):
    loop: str
    role: str
    agent: str
    cost_basis: str | None
    """None for calls in flight."""
    is_subscription: int
    calls: int
    usd: float


def by_day(database: Database, repo: str, days: Sequence[tuple[float, float]]) -> Iterator[list[Sum]]:
    """Kept sums hold while the day's stamp is the same, which an index alone can tell."""
    query = "SELECT day_start, day_end, stamp, body FROM day_sums WHERE repo = ? AND day_start >= ?"
    kept = {(row[0], row[1], row[2]): row[3] for row in database.execute(query, [repo, days[0][0]])}
    for start, end in days:
        (row,) = database.execute(STAMP, [start, end])
        stamp = f"{row[0]} calls, {row[1]} settled, {row[2] or 0:.6f}"
        if body := kept.get((start, end, stamp)):
            yield [Sum(*each) for each in json.loads(body)]
        else:
            yield _sum_up(database, repo, start, end, stamp) if row[0] else []


def _sum_up(database: Database, repo: str, start: float, end: float, stamp: str) -> list[Sum]:
    rows = database.execute(SUMS, [ON_SUBSCRIPTION, repo, start, end])
    sums = [Sum(*(row[column] for column in range(len(Sum._fields)))) for row in rows]
    with suppress(LoopwrightError):  # a full disk need not hide the bill
        database.execute(
            "INSERT INTO day_sums VALUES (?, ?, ?, ?, ?) ON CONFLICT (repo, day_start, day_end)"
            " DO UPDATE SET stamp = excluded.stamp, body = excluded.body",
            [repo, start, end, stamp, json.dumps(sums)],
        )
    return sums


def first_run(database: Database, repo: str, loop: str) -> float | None:
    found: float | None = database.execute("SELECT MIN(created) FROM runs WHERE repo = ? AND loop = ?", [repo, loop])[
        0
    ][0]
    return found
