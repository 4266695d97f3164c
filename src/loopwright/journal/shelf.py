"""One repository's runs, as the views ask for them. No query here reads more of the past than it is asked about."""

from collections.abc import Sequence
from typing import NamedTuple

from loopwright.core.records import Event, Outcome, Run
from loopwright.journal.store import Journal

# Those that began since then, and the older ones that came to an end since then.
CHANGED = """
    SELECT id, created, outcome FROM runs WHERE repo = ? AND created > ?
    UNION ALL SELECT DISTINCT id, created, outcome FROM events CROSS JOIN runs
    WHERE kind = 'outcome' AND at > ? AND id = run AND repo = ? AND created <= ?"""

OF_PERIOD = "repo = ? AND loop = ? AND created >= ? AND branch IS NOT NULL"
IS_PLAINLY_TAKEN = """outcome = 'verified' AND (merged IS NOT NULL OR is_applied = 1) AND (pull_request IS NULL
    OR (SELECT COUNT(*) FROM runs AS other WHERE other.pull_request = runs.pull_request) = 1)"""


class Delivery(NamedTuple):
    """What the journal knows of the fate of a run that left a branch."""

    id: str
    loop: str
    created: float
    outcome: str | None
    merged: str | None
    is_applied: int
    pull_request: str | None


class Shelf:
    def __init__(self, journal: Journal, repo: str) -> None:
        self.journal, self.repo, self._execute = journal, repo, journal.database.execute

    def page(self, limit: int, loop: str = "", outcome: str = "", before: float | None = None) -> list[Run]:
        """The newest first."""
        given = {"repo = ?": self.repo, "loop = ?": loop, "outcome = ?": outcome, "created < ?": before}
        tests = {test: value for test, value in given.items() if value}
        return self.journal._where(f"{' AND '.join(tests)} ORDER BY created DESC LIMIT ?", *tests.values(), limit)

    def oldest(self, outcomes: Sequence[Outcome], limit: int) -> list[Run]:
        clause = "repo = ? AND outcome = ? ORDER BY created LIMIT ?"
        runs = [run for outcome in outcomes for run in self.journal._where(clause, self.repo, outcome.value, limit)]
        return sorted(runs, key=lambda run: run.created)[:limit]

    def count(self, outcomes: Sequence[Outcome]) -> int:
        query = "SELECT COUNT(*) FROM runs WHERE repo = ? AND outcome = ?"
        return sum(self._execute(query, [self.repo, outcome.value])[0][0] for outcome in outcomes)

    def unended(self, limit: int) -> list[Run]:
        return self.journal._where("repo = ? AND outcome IS NULL ORDER BY created DESC LIMIT ?", self.repo, limit)

    def loops(self) -> list[str]:
        """Every name that a run has had. It steps from one to the next in the index, past their runs."""
        query, names = "SELECT MIN(loop) FROM runs WHERE repo = ? AND loop > ?", [""]
        while name := self._execute(query, [self.repo, names[-1]])[0][0]:
            names.append(name)
        return names[1:]

    def known_as(self, name: str) -> list[Run]:
        """By its id, or by the commit that merged it."""
        found = [run for column in ("id", "merged") for run in self.journal._where(f"{column} = ?", name)]
        return [run for run in found if run.repo == self.repo]

    def is_read(self, run: Run) -> bool:
        return bool(self._execute("SELECT is_read FROM runs WHERE id = ?", [run.id])[0][0])

    def changed(self, since: float, limit: int) -> list[Run]:
        """The newest first."""
        rows = self._execute(f"{CHANGED} ORDER BY created DESC LIMIT ?", [*self._since(since), limit])
        return [self.journal.run(row[0]) for row in rows]

    def tally(self, since: float) -> dict[str | None, int]:
        query = f"SELECT outcome, COUNT(*) FROM ({CHANGED}) AS changed GROUP BY outcome"
        return {row[0]: row[1] for row in self._execute(query, self._since(since))}

    def delivered(self, loop: str, since: float) -> tuple[int, list[Delivery]]:
        """Of the runs that left a branch: how many were taken, each as a result of its own, and all the others."""
        period = (self.repo, loop, since)
        others = self._deliveries(f"{OF_PERIOD} AND ({IS_PLAINLY_TAKEN}) IS NOT TRUE", *period)
        return self._execute(f"SELECT COUNT(*) FROM runs WHERE {OF_PERIOD}", period)[0][0] - len(others), others

    def delivered_with(self, run: Run) -> list[Delivery]:
        """The run, and every other that pushed to its pull request."""
        clause = "pull_request = ?" if run.pull_request else "id = ?"
        return self._deliveries(f"{clause} AND branch IS NOT NULL", run.pull_request or run.id)

    def last_events(self, run: str, limit: int) -> tuple[list[Event], int]:
        """The last few, oldest first, and how many there are."""
        query = "SELECT run, at, kind, text, number FROM events WHERE run = ? ORDER BY number DESC LIMIT ?"
        rows = self._execute(query, [run, limit])
        return [Event(row[0], row[1], row[2], row[3]) for row in reversed(rows)], rows[0][4] if rows else 0

    def looks(self) -> tuple[float, float] | None:
        """When the last digest that held news ended, and when it began."""
        rows = self._execute("SELECT latest, previous FROM looks WHERE repo = ?", [self.repo])
        return (rows[0][0], rows[0][1]) if rows else None

    def look(self, since: float, until: float) -> None:
        self._execute(
            "INSERT INTO looks VALUES (?, ?, ?)"
            " ON CONFLICT (repo) DO UPDATE SET latest = excluded.latest, previous = excluded.previous",
            [self.repo, until, since],
        )

    def _deliveries(self, clause: str, *values: str | float) -> list[Delivery]:
        rows = self._execute(f"SELECT {', '.join(Delivery._fields)} FROM runs WHERE {clause}", values)
        return [*map(Delivery._make, rows)]

    def _since(self, since: float) -> list[str | float]:
        return [self.repo, since, since, self.repo, since]
