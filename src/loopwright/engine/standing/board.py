"""Where each of a loop's items stands: the one source for STATE.md and digests."""

import time
from dataclasses import dataclass

from loopwright.core.records import Outcome, Run
from loopwright.journal.loops import ItemState, LoopBook, Tracked
from loopwright.journal.store import Journal

DONE_SHOWN_FOR = 7 * 86400


@dataclass(frozen=True)
class Card:
    key: str
    title: str
    state: ItemState
    """Open needs someone, watching needs no action yet."""
    note: str
    first_seen: float
    run: Run | None

    @property
    def mark(self) -> str:
        """It changes when there is something to tell. A note that is only reworded is not that."""
        run = self.run
        return f"{self.state} {run.id} {run.outcome} {run.attempts} {bool(run.merged)}" if run else self.state


def cards(journal: Journal, book: LoopBook) -> list[Card]:
    """Done items are shown for a week, counted from the first call that finds them done."""
    now, shown = time.time(), []
    runs = {run.id: run for run in journal.of_items(book.repo, book.name, now - DONE_SHOWN_FOR)}
    for tracked in book.items():
        if tracked.gone_at and tracked.done_at and now - tracked.done_at >= DONE_SHOWN_FOR:
            continue
        run = runs.get(tracked.run or "")
        state, note = _standing(tracked, run)
        done_at = (tracked.done_at or now) if state == "done" else None
        if done_at != tracked.done_at:
            book.update(tracked.item.key, done_at=done_at)
        if not done_at or now - done_at < DONE_SHOWN_FOR:
            shown.append(Card(tracked.item.key, tracked.item.title, state, note, tracked.first_seen, run))
    return shown


def by_state(listed: list[Card]) -> dict[str, list[Card]]:
    return {state: [card for card in listed if card.state == state] for state in ("open", "watching", "done")}


def _standing(tracked: Tracked, run: Run | None) -> tuple[ItemState, str]:
    thread = tracked.thread
    if (
        thread.number
        and not tracked.is_pending
        and (not run or run.outcome == Outcome.VERIFIED or thread.state == "closed")
    ):
        return ("open" if thread.state == "open" else "done"), f"{thread.url} is {thread.state}. {thread.note}".strip()
    if run and run.outcome == Outcome.VERIFIED and not tracked.is_pending:
        return "done", f"merged as {run.merged[:8]}" if run.merged else f"verified, on {run.branch}"
    if tracked.gone_at or (tracked.item.is_done and not run):
        return "done", "no longer found" if tracked.gone_at else "ticked in its list"
    if tracked.is_pending:
        return (
            "watching",
            f"waiting: {tracked.note}" if tracked.note and not tracked.handled else "waiting for its turn",
        )
    if not run:
        return tracked.state, tracked.note
    if run.outcome in (Outcome.NOTHING_TO_DO, Outcome.REPORTED) or tracked.item.is_done:
        return "done", "ticked in its list" if tracked.item.is_done else run.reason
    goes_on_alone = run.outcome is None or (run.outcome == Outcome.LIMIT and run.resets_at)
    return "watching" if goes_on_alone else "open", f"{run.outcome or 'under way'}: {run.reason}".rstrip(": ")
