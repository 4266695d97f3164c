"""Read the journal."""

import time
from collections.abc import Iterator
from pathlib import Path

from loopwright.core.errors import UsageError
from loopwright.core.records import Attempt, Event, Outcome, Run
from loopwright.core.redact import redact
from loopwright.engine import ownership
from loopwright.journal.ledger import Call
from loopwright.journal.shared import is_live_elsewhere
from loopwright.journal.shelf import Shelf
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

WAITING = (Outcome.NEEDS_APPROVAL, Outcome.BLOCKED)


def runs(folder: Path | None, limit: int = 20) -> list[Run]:
    """The newest first: those of the checkout around `folder`, or all."""
    journal = Journal()
    return [as_it_stands(journal, r) for r in journal.latest(Repo(folder).key if folder else None, limit)]


def run(run_id: str) -> Run:
    journal = Journal()
    return as_it_stands(journal, journal.run(run_id))


def run_in(checkout: Path, run_id: str) -> Run:
    if (found := run(run_id)).repo != Repo(checkout).key:
        raise UsageError(f"Run {run_id} belongs to another repository.")
    return found


def inbox(folder: Path) -> list[Run]:
    """The runs that wait for a person's decision, oldest first."""
    return Journal().with_outcome(Repo(folder).key, WAITING)


def mark_seen(found: Run, with_diff: bool) -> None:
    """A person has read it. An approval is bound to the tree whose diff they were shown."""
    journal = Journal()
    if not Shelf(journal, found.repo).is_read(found):
        journal.mark_read(found)
    if found.outcome == Outcome.NEEDS_APPROVAL and with_diff:
        journal.put(found.id, "seen", found.tree)


def attempts(found: Run) -> list[Attempt]:
    return Journal().get(found.id, "attempt", Attempt)[: found.attempts]


def calls(found: Run) -> list[Call]:
    return Journal().ledger.calls(found.id)


def diff(found: Run, attempt: int | None = None, stat: bool = False) -> str:
    """The run's change, or one attempt exactly as its agent left it. Secrets are blanked."""
    tree = found.tree
    if attempt is not None:
        if not 1 <= attempt <= found.attempts:
            raise UsageError(
                f"Run {found.id} has no attempt {attempt}; it made {found.attempts}.",
                f"See `loopwright show {found.id}`.",
            )
        tree = attempts(found)[attempt - 1].tree
    options = ("--stat", "-M") if stat else ("-p", "-M")
    if not tree:
        return ""
    if not (repo := repo_of(found)).resolve(f"{tree}^{{tree}}"):
        raise UsageError(
            f"This change of run {found.id} is not on this machine.", "One that policy refuses never travels."
        )
    return redact(repo.diff(found.base, tree, *options).decode(errors="surrogateescape"))


def events(run_id: str, follow: bool = False) -> Iterator[Event]:
    journal, seen = Journal(), 0
    journal.run(run_id)
    while True:
        is_live = follow and (ownership.is_live(run_id) or ownership.is_with_fleet(journal.run(run_id)))
        fresh = journal.events(run_id, seen)
        yield from fresh
        seen += len(fresh)
        if not is_live:
            return
        time.sleep(0.1)


def repo_of(found: Run) -> Repo:
    if Journal().database.is_shared:
        from loopwright.api import checkouts  # `status` does not pay for importing the engine

        return checkouts.holding(found)
    if not Path(found.repo).is_dir():
        raise UsageError(f"The checkout of run {found.id} is no longer at {found.repo}.", "Move it back.")
    repo = Repo(Path(found.repo))
    if not repo.resolve(f"{found.base}^{{commit}}"):
        raise UsageError(
            f"The repository at {found.repo} no longer holds the work of run {found.id}.",
            "Start again with `loopwright fix`.",
        )
    return repo


def as_it_stands(journal: Journal, found: Run) -> Run:
    """A run whose process died could not say so itself."""
    if found.outcome is None and not ownership.is_with_fleet(found) and not ownership.is_live(found.id):
        found = journal.run(found.id)  # it may have ended just now
        if found.outcome is None and not is_live_elsewhere(journal.database, found):
            found.outcome, found.reason = Outcome.INTERRUPTED, f"Its process died in the {found.phase} phase."
    return found


def checkout_of(folder: Path) -> Path:
    return Repo(folder).root
