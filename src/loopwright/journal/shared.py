"""What this journal last knew of a loop's folder on the state branch."""

import json
import secrets
import time
from typing import Any

from loopwright.core.records import Run
from loopwright.journal.database import Database

Files = dict[str, Any]
"""The JSON files of one loop's folder, by their paths in it."""
LEASE = "lease.json"


class SharedBook:
    def __init__(self, database: Database, repo: str, loop: str) -> None:
        self._database, self._key = database, [repo, loop]

    def machine(self) -> str:
        """This checkout's name in a lease. It is random, so it says nothing of the machine."""
        query = "INSERT INTO shared (repo, loop, machine) VALUES (?, ?, ?) ON CONFLICT (repo, loop) DO NOTHING"
        self._database.execute(query, [*self._key, secrets.token_hex(6)])
        return str(self._get("machine"))

    def agreed(self) -> Files:
        """The common ancestor of the next merge."""
        return dict(json.loads(self._get("agreed") or "{}"))

    def agree(self, files: Files) -> None:
        lease = files.get(LEASE, {})
        self._database.execute(
            "UPDATE shared SET agreed = ?, holder = ?, held_until = ? WHERE repo = ? AND loop = ?",
            [json.dumps(files), lease.get("machine", ""), lease.get("until", 0), *self._key],
        )

    def held_elsewhere_until(self) -> float | None:
        """It may be past: only the remote knows whether the lease was renewed."""
        until: float | None = self._get("CASE WHEN holder NOT IN ('', machine) THEN held_until END")
        return until

    def _get(self, value: str) -> Any:
        rows = self._database.execute(f"SELECT {value} FROM shared WHERE repo = ? AND loop = ?", self._key)
        return rows[0][0] if rows else None


def is_live_elsewhere(database: Database, run: Run) -> bool:
    until = SharedBook(database, run.repo, run.loop).held_elsewhere_until()
    return run.outcome is None and (until or 0) > time.time()
