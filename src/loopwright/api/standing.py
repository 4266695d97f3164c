"""How each loop of a checkout stands."""

import time
from dataclasses import dataclass
from pathlib import Path

from loopwright.core import timing
from loopwright.core.loop_outline import Outline, outlines
from loopwright.core.text import count
from loopwright.journal.loops import LoopBook, LoopState
from loopwright.journal.outbox import Outbox, Told
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo


@dataclass(frozen=True)
class Standing:
    loop: str
    level: str
    state: str
    last_pass: float | None
    last_success: float | None
    next_pass: float | None
    note: str
    unsent: int
    is_demoted: bool

    @property
    def is_overdue(self) -> bool:
        """It has run before, and for a day nothing has started its next pass."""
        return bool(self.last_pass and self.next_pass and self.next_pass < time.time() - 86400)

    @property
    def needs_a_look(self) -> bool:
        is_ailing = self.state in ("broken", "halted", "failing", "paused")
        return is_ailing or self.is_demoted or self.is_overdue or bool(self.unsent)


def of_loops(checkout: Path) -> list[Standing]:
    database = Journal().database
    return [_standing(outline, LoopBook(database, Repo(checkout).key, outline.name)) for outline in outlines(checkout)]


def _standing(outline: Outline, book: LoopBook) -> Standing:
    now, state, outbox = time.time(), book.state(), Outbox(book)
    told, unsent = outbox.told(), len(outbox.unsent())
    is_off = {
        "broken": not outline.level,
        "disabled": state.is_disabled,
        "expired": timing.has_expired(outline.until, outline.timezone, now),
        "halted": state.halted,
    }
    is_on = {"failing": told.failure, "paused": "unread" in told.alerts, "waiting": state.wake_at, "on": True}
    word = next(word for word, holds in (is_off | is_on).items() if holds)
    return Standing(
        outline.name,
        "L2" if state.demoted and outline.level == "L3" else outline.level,
        word,
        state.last_pass,
        state.last_success,
        None if word in is_off else _next_pass(outline, state),
        _note(state, told, unsent) if outline.level else f"See why with `loopwright run {outline.name} --dry-run`.",
        unsent,
        bool(state.demoted),
    )


def _next_pass(outline: Outline, state: LoopState) -> float | None:
    slot = outline.schedule and timing.next_due(outline.schedule, outline.timezone, state.last_pass, outline.written)
    return min(filter(None, (slot or None, state.wake_at)), default=None)


def _note(state: LoopState, told: Told, unsent: int) -> str:
    notes = [state.halted * (state.halted not in state.last_note) or told.failure, state.last_note]
    notes += [f"Held at L2: {state.demoted}."] * bool(state.demoted)
    notes += [f"{count(unsent, 'notification')} not sent."] * bool(unsent)
    return " ".join(filter(None, [*notes, told.send_failure]))
