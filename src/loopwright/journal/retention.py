"""What the journal may forget. The ledger, the runs and the claims on items are never among it."""

from collections.abc import Sequence

from loopwright.journal.database import Database


def quiet_runs(database: Database, repo: str, since: float) -> list[str]:
    """Those that have ended, still have events, have had none since then, and have no call to settle."""
    query = (
        "SELECT id FROM runs WHERE repo = :repo AND created < :since AND outcome IS NOT NULL"
        " AND (SELECT MAX(at) FROM events WHERE run = id) < :since"
        " AND NOT EXISTS (SELECT 1 FROM calls WHERE run = id AND reply IS NULL)"
    )
    return [row[0] for row in database.execute(query, {"repo": repo, "since": since})]


def runs_of_listed_items(database: Database, repo: str) -> set[str]:
    query = "SELECT run FROM items WHERE repo = ? AND gone_at IS NULL AND run IS NOT NULL"
    return {row[0] for row in database.execute(query, [repo])}


def forget_events(database: Database, runs: list[str]) -> None:
    database.execute(f"DELETE FROM events WHERE run IN ({', '.join('?' * len(runs))})", runs)


def pruned_among(database: Database, runs: Sequence[str], before: float) -> list[str]:
    query = (
        f"SELECT id FROM runs WHERE id IN ({', '.join('?' * len(runs))}) AND created < ? AND outcome IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM events WHERE run = id)"
    )
    return [row[0] for row in database.execute(query, [*runs, before])]


def forget_old_rows(database: Database, repo: str, before: float, event_prefix: str) -> None:
    """Notifications, and done items that no run took and that discovery no longer finds."""
    database.execute("DELETE FROM outbox WHERE repo = ? AND COALESCE(sent_at, created) < ?", [repo, before])
    database.execute(
        "DELETE FROM items WHERE repo = ? AND run IS NULL AND done_at < ? AND (gone_at IS NOT NULL OR key LIKE ?)",
        [repo, before, f"{event_prefix}%"],
    )
