"""STATE.md: every loop file's items, from the journal."""

from collections.abc import Iterator
from datetime import datetime

from loopwright.core import loop_outline
from loopwright.core.locks import try_lock
from loopwright.core.text import moment
from loopwright.deliver import state_file
from loopwright.deliver.state_file import as_text
from loopwright.engine.standing import board
from loopwright.journal.loops import LoopBook
from loopwright.journal.outbox import Outbox
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

MOST_LISTED = 100
"""Under one heading."""
MOST_LESSONS = 20
LOCK_WAIT = 30


def write(journal: Journal, repo: Repo) -> None:
    if not (names := loop_outline.names(repo.root)):
        return
    with try_lock(repo.state / "state-page.lock", LOCK_WAIT) as won:
        if won:
            lines = ["# State"]
            for name in names:
                lines += _section(journal, LoopBook(journal.database, repo.key, name))
            if lessons := journal.lessons(repo.key, MOST_LESSONS):
                lines += ["", "## Lessons", "", *(f"- {as_text(lesson, 300)}" for lesson in lessons)]
            state_file.write(repo, "\n".join(lines) + "\n")


def section(journal: Journal, repo: Repo, name: str) -> str:
    """One loop's part of the page on the state branch, with only its own lessons."""
    lines = list(_section(journal, LoopBook(journal.database, repo.key, name)))
    verified = (run for run in journal.latest_of(repo.key, name, MOST_LISTED) if run.outcome == "verified")
    if lessons := list(dict.fromkeys(run.lesson for run in verified if run.lesson))[:MOST_LESSONS]:
        lines += ["", "### Lessons", "", *(f"- {as_text(lesson, 300)}" for lesson in lessons)]
    return "\n".join(lines) + "\n"


def _section(journal: Journal, book: LoopBook) -> Iterator[str]:
    state, told, cards = book.state(), Outbox(book).told(), board.cards(journal, book)
    yield from ("", f"## {as_text(book.name, 100)}", "")
    if not state.last_pass and not cards:
        yield "No pass yet."
        return
    changes = f"{len(told.new)} new, {len(told.resolved)} resolved" if not told.failure else "it failed"
    yield f"Last pass{f', {moment(state.last_pass)}' if state.last_pass else ''}: {changes}."
    warnings = {"The lists may be out of date": told.failure, "Stopped": state.halted, "Held at L2": state.demoted}
    for what, why in warnings.items():
        yield from ("", f"**{what}:** {as_text(why, 400)}") if why else ()
    tags = dict.fromkeys(told.new, " (new)") | dict.fromkeys(told.resolved, " (resolved)")
    for heading, listed in board.by_state(cards).items():
        yield from ("", f"### {heading.title()} ({len(listed)})", *[""] * bool(listed))
        for card in sorted(listed, key=lambda card: card.key not in tags)[:MOST_LISTED]:
            facts = f"first seen {datetime.fromtimestamp(card.first_seen):%Y-%m-%d}"
            facts += f", run {card.run.id}" if card.run else ""
            facts += f": {as_text(card.note, 300)}" if card.note else ""
            yield f"- **{as_text(card.title, 160)}**{tags.get(card.key, '')}, {facts}"
        if len(listed) > MOST_LISTED:
            yield f"- and {len(listed) - MOST_LISTED} more"
