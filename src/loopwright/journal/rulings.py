"""What the runner did on GitHub for its reporters."""

from loopwright.core import codec
from loopwright.core.proposals import Ruling
from loopwright.journal.store import Journal

KIND = "ruling"


def of_run(journal: Journal, run: str) -> list[Ruling]:
    """In the order of its proposals."""
    return journal.get(run, KIND, Ruling)


def keep(journal: Journal, run: str, place: int, ruling: Ruling) -> None:
    journal.put(run, KIND, ruling, place)


def acted_on(journal: Journal, repo: str, loop: str | None = None, since: float = 0) -> list[Ruling]:
    """Those that took effect or may have, of one loop or of all."""
    query = "SELECT body FROM documents JOIN runs ON id = run WHERE repo = ? AND kind = ? AND loop = COALESCE(?, loop)"
    stored = (codec.load(Ruling, row[0]) for row in journal.database.execute(query, [repo, KIND, loop]))
    return [ruling for ruling in stored if ruling.state != "refused" and ruling.at >= since]
