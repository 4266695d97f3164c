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
    """Calls are only added, and settled once. So sums hold while a day has as many calls, and none was open."""
    query = "SELECT day_start, day_end, calls, body FROM day_sums WHERE repo = ? AND day_start >= ?"
    kept = {(row[0], row[1], row[2]): row[3] for row in database.execute(query, [repo, days[0][0]])}
    for start, end in days:
        calls = database.execute("SELECT COUNT(*) FROM calls WHERE started >= ? AND started < ?", [start, end])[0][0]
        if body := kept.get((start, end, calls)):
            yield [Sum(*row) for row in json.loads(body)]
        else:
            yield _sum_up(database, repo, start, end, calls) if calls else []


def _sum_up(database: Database, repo: str, start: float, end: float, calls: int) -> list[Sum]:
    rows = database.execute(SUMS, [ON_SUBSCRIPTION, repo, start, end])
    sums = [Sum(*(row[column] for column in range(len(Sum._fields)))) for row in rows]
    if all(each.cost_basis for each in sums):
        with suppress(LoopwrightError):  # a full disk need not hide the bill
            database.execute(
                "INSERT INTO day_sums VALUES (?, ?, ?, ?, ?) ON CONFLICT (repo, day_start, day_end)"
                " DO UPDATE SET calls = excluded.calls, body = excluded.body",
                [repo, start, end, calls, json.dumps(sums)],
            )
    return sums


def first_run(database: Database, repo: str, loop: str) -> float | None:
    found: float | None = database.execute("SELECT MIN(created) FROM runs WHERE repo = ? AND loop = ?", [repo, loop])[
        0
    ][0]
    return found
