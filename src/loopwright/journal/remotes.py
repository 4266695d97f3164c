"""The repositories that a fleet works on. Temporal is told only their ids."""

import hashlib

from loopwright.core.errors import LoopwrightError
from loopwright.journal.database import Database


def id_of(repo: str) -> str:
    return hashlib.sha256(ascii(repo).encode()).hexdigest()[:12]


def register(database: Database, repo: str, url: str) -> str:
    query = "INSERT INTO remotes VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET url = excluded.url"
    database.execute(query, [id_of(repo), repo, url])
    return id_of(repo)


def find(database: Database, remote_id: str) -> tuple[str, str]:
    """Its name in the journal, and its address."""
    if not (rows := database.execute("SELECT repo, url FROM remotes WHERE id = ?", [remote_id])):
        raise LoopwrightError(f"The journal knows no repository {remote_id}.", "Is this the fleet's database?")
    return rows[0][0], rows[0][1]
