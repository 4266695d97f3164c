"""Runs, the documents stored with them, and their events."""

import json
from collections.abc import Sequence
from dataclasses import fields
from enum import IntEnum
from typing import Any, TypeVar, get_args

from loopwright.core import codec
from loopwright.core.errors import DamagedRecord, UsageError
from loopwright.core.records import Event, Gate, Outcome, Phase, Run
from loopwright.journal.database import Row, connect
from loopwright.journal.ledger import Ledger
from loopwright.journal.providers import Providers

T = TypeVar("T")
PHASES = get_args(Phase)
COLUMNS = [field.name for field in fields(Run) if field.name not in ("cost_usd", "unmetered")]
SELECT_RUNS = f"""
    SELECT {", ".join(COLUMNS)},
        (SELECT COALESCE(SUM(cost_usd), 0.0) FROM calls WHERE run = id) AS cost_usd,
        EXISTS (SELECT 1 FROM calls WHERE run = id AND cost_basis = 'unmetered') AS unmetered
    FROM runs"""


class StopScope(IntEnum):
    NOTHING = 0
    RUN = 1
    PASS = 2
    """The run, and the pass that would go on to its next item."""


class Journal:
    def __init__(self) -> None:
        self.database = connect()
        self.ledger = Ledger(self.database)
        self.providers = Providers(self.database)

    def add(self, run: Run) -> None:
        names = ", ".join(f":{column}" for column in COLUMNS)
        self.database.execute(f"INSERT INTO runs ({', '.join(COLUMNS)}) VALUES ({names})", _row(run))

    def save(self, run: Run) -> None:
        changes = ", ".join(f"{column} = :{column}" for column in COLUMNS[1:])
        self.database.execute(f"UPDATE runs SET {changes} WHERE id = :id", _row(run))

    def save_clock(self, run: Run) -> None:
        self.database.execute("UPDATE runs SET seconds = ? WHERE id = ?", [run.seconds, run.id])

    def exists(self, run: str) -> bool:
        return bool(self.database.execute("SELECT 1 FROM runs WHERE id = ?", [run]))

    def run(self, run: str) -> Run:
        rows = self.database.execute(f"{SELECT_RUNS} WHERE id = ?", [run])
        if not rows:
            raise UsageError(f"There is no run {run!r}.", "List the runs with `loopwright status`.")
        return _run(rows[0])

    def latest(self, repo: str | None, limit: int) -> list[Run]:
        where, values = ("WHERE repo = ?", [repo]) if repo else ("", [])
        query = f"{SELECT_RUNS} {where} ORDER BY created DESC LIMIT ?"
        return [_run(row) for row in self.database.execute(query, [*values, limit])]

    def with_outcome(self, repo: str, outcomes: Sequence[Outcome | None]) -> list[Run]:
        """Oldest first. None stands for runs that have not ended."""
        found = [run for each in outcomes if each for run in self._where("repo = ? AND outcome = ?", repo, each)]
        found += self._where("repo = ? AND outcome IS NULL", repo) if None in outcomes else []
        return sorted(found, key=lambda run: run.created)

    def latest_of(self, repo: str, loop: str, limit: int) -> list[Run]:
        return self._where("repo = ? AND loop = ? ORDER BY created DESC LIMIT ?", repo, loop, limit)

    def unread(self, repo: str, loop: str) -> list[Run]:
        """A result that could not be published is one too."""
        results = "(outcome IN ('verified', 'reported', 'needs_approval', 'blocked') OR phase = 'deliver')"
        results += " AND outcome IS NOT NULL AND NOT (outcome = 'reported' AND attempts > 0)"  # nothing to read
        return self._where(f"repo = ? AND loop = ? AND is_read = 0 AND {results} ORDER BY created", repo, loop)

    def unapplied(self, repo: str) -> list[Run]:
        waiting = "outcome = 'verified' AND branch IS NOT NULL AND merged IS NULL AND is_applied = 0"
        return self._where(f"repo = ? AND {waiting} ORDER BY created", repo)

    def of_item(self, repo: str, loop: str, key: str) -> list[Run]:
        return self._where("repo = ? AND loop = ? AND item = ? ORDER BY created", repo, loop, key)

    def of_item_in_other_loops(self, repo: str, loop: str, key: str) -> list[Run]:
        others = "SELECT name FROM loops WHERE repo = ? AND name != ?"
        return self._where(f"repo = ? AND loop IN ({others}) AND item = ?", repo, repo, loop, key)

    def of_items(self, repo: str, loop: str, done_since: float) -> list[Run]:
        """The last run of each, but for those that are gone and were done before then."""
        recent = "gone_at IS NULL OR done_at IS NULL OR done_at > ?"
        return self._where(
            f"id IN (SELECT run FROM items WHERE repo = ? AND loop = ? AND ({recent}))", repo, loop, done_since
        )

    def of_pull_request(self, url: str) -> list[Run]:
        return self._where("pull_request = ? ORDER BY created", url)

    def published_alone(self, repo: str) -> list[Run]:
        """By `--pr`, and not known to be merged or closed."""
        is_open = "pull_request IS NOT NULL AND outcome = 'verified' AND merged IS NULL"
        return self._where(f"{is_open} AND repo = ? AND item IS NULL", repo)

    def is_redone(self, run: Run) -> bool:
        """A later run of the same item was verified."""
        query = "SELECT 1 FROM runs WHERE repo = ? AND loop = ? AND item = ? AND created > ? AND outcome = 'verified'"
        return bool(self.database.execute(query, [run.repo, run.loop, run.item, run.created]))

    def merged(self, repo: str, loop: str, limit: int) -> list[Run]:
        clause = "repo = ? AND loop = ? AND outcome = 'verified' AND merged IS NOT NULL ORDER BY created DESC LIMIT ?"
        return self._where(clause, repo, loop, limit)

    def lessons(self, repo: str, limit: int) -> list[str]:
        """Of verified runs only, the newest first."""
        query = "SELECT lesson FROM runs WHERE repo = ? AND outcome = 'verified' AND lesson IS NOT NULL"
        rows = self.database.execute(f"{query} ORDER BY created DESC LIMIT ?", [repo, limit])
        return list(dict.fromkeys(row[0] for row in rows))

    def mark_read(self, run: Run, applied: bool = False) -> None:
        """A report takes in those before it."""
        self.database.execute(
            "UPDATE runs SET is_read = 1 WHERE outcome IS NOT NULL AND repo = ? AND loop = ?"
            " AND (id = ? OR (outcome = 'reported' AND created <= ?))",
            [run.repo, run.loop, run.id, run.created],
        )
        if applied:
            self.database.execute("UPDATE runs SET is_applied = 1 WHERE id = ?", [run.id])

    def mark_unapplied(self, run: Run) -> None:
        self.database.execute("UPDATE runs SET is_applied = 0 WHERE id = ?", [run.id])

    def _where(self, clause: str, *values: Any) -> list[Run]:
        return [_run(row) for row in self.database.execute(f"{SELECT_RUNS} WHERE {clause}", values)]

    def same_change(self, run: Run) -> list[str]:
        """The runs that verified the same tree against the same base."""
        query = "SELECT id FROM runs WHERE repo = ? AND outcome = 'verified' AND base = ? AND tree = ?"
        return [row["id"] for row in self.database.execute(query, [run.repo, run.base, run.tree])]

    def put(self, run: str, kind: str, record: Any, number: int = 0) -> None:
        self.database.execute(
            "INSERT INTO documents VALUES (?, ?, ?, ?)"
            " ON CONFLICT (run, kind, number) DO UPDATE SET body = excluded.body",
            [run, kind, number, codec.dump(record)],
        )

    def forget(self, run: str, kind: str) -> None:
        self.database.execute("DELETE FROM documents WHERE run = ? AND kind = ?", [run, kind])

    def get(self, run: str, kind: str, shape: type[T]) -> list[T]:
        query = "SELECT body FROM documents WHERE run = ? AND kind = ? ORDER BY number"
        try:
            return [codec.load(shape, row["body"]) for row in self.database.execute(query, [run, kind])]
        except ValueError:
            raise self.database.damaged(f"the {kind} of run {run} cannot be read") from None

    def log(self, event: Event, source: str | None = None) -> bool:
        """An event with a `source` is stored once, however often its transcript is read."""
        stored = self.database.execute(
            "INSERT INTO events SELECT :run, COALESCE(MAX(number), 0) + 1, :at, :kind, :text, :source"
            " FROM events WHERE run = :run ON CONFLICT (run, source) DO NOTHING RETURNING number",
            {**vars(event), "source": source},
        )
        return bool(stored)

    def events(self, run: str, skip: int = 0) -> list[Event]:
        query = "SELECT run, at, kind, text FROM events WHERE run = ? AND number > ? ORDER BY number"
        return [Event(**row) for row in self.database.execute(query, [run, skip])]

    def request_stop(self, run: str, scope: StopScope) -> None:
        self.database.execute("UPDATE runs SET stop_requested = ? WHERE id = ?", [int(scope), run])

    def stop_requested(self, run: str, scope: StopScope = StopScope.RUN) -> bool:
        return bool(self.database.execute("SELECT 1 FROM runs WHERE id = ? AND stop_requested >= ?", [run, int(scope)]))


def _row(run: Run) -> dict[str, Any]:
    return {**vars(run), "evidence": codec.dump(run.evidence)}


def _run(row: Row) -> Run:
    run = Run(**row)
    try:
        run.outcome = Outcome(row["outcome"]) if row["outcome"] else None
        run.evidence = [Gate(**gate) for gate in json.loads(row["evidence"])]
    except (ValueError, TypeError) as error:
        raise DamagedRecord("run") from error
    if run.phase not in PHASES:
        raise DamagedRecord("run")
    run.unmetered = bool(run.unmetered)
    return run
