"""Where each of a loop's items stands: the one source for STATE.md, digests and `status`."""

import time
from dataclasses import dataclass

from loopwright.core.records import Outcome, Run
from loopwright.journal.loops import ItemState, LoopBook, Tracked
from loopwright.journal.store import Journal

DONE_SHOWN_FOR = 7 * 86400


@dataclass(frozen=True)
class Card:
    title: str
    state: ItemState
    """Open needs someone, watching needs no action yet."""
    note: str
    first_seen: float
    run: Run | None
    is_new: bool
    """Since the pass before the last."""
    is_newly_done: bool


def cards(journal: Journal, book: LoopBook, since: float | None) -> list[Card]:
    """Done items are shown for a week."""
    now, shown = time.time(), []
    for tracked in book.items():
        run = journal.run(tracked.run) if tracked.run and journal.exists(tracked.run) else None
        state, note = _standing(tracked, run)
        done_at = (tracked.done_at or now) if state == "done" else None
        if done_at != tracked.done_at:
            book.update(tracked.item.key, done_at=done_at)
        if not done_at or now - done_at < DONE_SHOWN_FOR:
            is_new, is_newly_done = (bool(at) and (at or 0) >= (since or 0) for at in (tracked.first_seen, done_at))
            shown.append(Card(tracked.item.title, state, note, tracked.first_seen, run, is_new, is_newly_done))
    return shown


def _standing(tracked: Tracked, run: Run | None) -> tuple[ItemState, str]:
    if tracked.gone_at or (tracked.item.is_done and not run):
        return "done", "no longer found" if tracked.gone_at else "ticked in its list"
    if tracked.is_pending:
        return (
            "watching",
            f"waiting: {tracked.note}" if tracked.note and not tracked.handled else "waiting for its turn",
        )
    if not run:
        return tracked.state, tracked.note
    if run.outcome == Outcome.VERIFIED:
        return "done", f"merged as {run.merged[:8]}" if run.merged else f"verified, on {run.branch}"
    if run.outcome == Outcome.NOTHING_TO_DO or tracked.item.is_done:
        return "done", "ticked in its list" if tracked.item.is_done else run.reason
    goes_on_alone = run.outcome is None or (run.outcome == Outcome.LIMIT and run.resets_at)
    return "watching" if goes_on_alone else "open", f"{run.outcome or 'under way'}: {run.reason}".rstrip(": ")
