"""What there is to tell after a pass, in words."""

from collections.abc import Mapping, Sequence

from loopwright.core.records import Outcome, Run
from loopwright.core.text import one_line
from loopwright.engine.standing import board
from loopwright.engine.standing.board import Card
from loopwright.engine.standing.shift import Shift
from loopwright.journal.loops import LoopState

HALTED, FAILED, UNREAD = "halted", "failed", "unread"
MOST_LISTED = 100
"""Under one heading."""


def of_the_loop(state: LoopState) -> dict[str, str]:
    """Why a person is needed, each under a key that stays the same while the need lasts."""
    enable, needs = f"type `loopwright enable {state.name}`.", {}
    if state.halted:
        needs[HALTED] = f"The loop has stopped. {one_line(state.halted, 600)} Then {enable}"
    if state.demoted:
        needs[f"demoted {state.demoted}"] = f"The loop no longer merges: {state.demoted}. To raise it to L3, {enable}"
    return needs


def of_the_pass(shift: Shift, failure: str) -> dict[str, str]:
    needs = {}
    if failure and not shift.book.state().halted:
        needs[FAILED] = f"{failure} You will not be told again while this lasts."
    if shift.waiting and shift.brake and shift.brake.needs_person:
        needs[UNREAD] = f"The loop has paused. {shift.brake.reason}"
    return needs


def of_the_runs(shift: Shift) -> dict[str, str]:
    waiting = shift.journal.with_outcome(shift.book.repo, [Outcome.BLOCKED, Outcome.NEEDS_APPROVAL])
    return {f"{run.id} {run.outcome} {run.attempts}": _request(run) for run in waiting if run.loop == shift.loop.name}


def failure_of(shift: Shift, cards: Sequence[Card]) -> str:
    """A read or a report that came to nothing. No item shows it, so silence would pass for "all clear"."""
    of_items = {card.run.id for card in cards if card.run}
    for run in reversed(shift.runs):
        if run.outcome == Outcome.REPORTED:
            break
        is_stuck = run.outcome == Outcome.ERROR or (run.outcome == Outcome.LIMIT and not run.resets_at)
        if is_stuck and run.id not in of_items:
            return f"Run {run.id}: {one_line(run.reason, 600)}"
    return ""


def digest(shift: Shift, cards: list[Card], tags: Mapping[str, str], reports: Sequence[Run]) -> tuple[str, list[str]]:
    """A title and paragraphs. Every item is counted, and those that changed are listed first."""
    grouped = board.by_state(cards)
    parts = [run.report for run in reports if run.report] + [shift.note] * bool(shift.waiting)
    for heading, listed in grouped.items():
        lines = [
            f"- {one_line(card.title, 100)}{tags.get(card.key, '')}"
            + (f" [{card.run.id}]" if card.run else "")
            + (f": {one_line(card.note, 200)}" if card.note else "")
            for card in sorted(listed, key=lambda card: card.key not in tags)[:MOST_LISTED]
        ]
        lines += [f"- and {len(listed) - MOST_LISTED} more"] * (len(listed) > MOST_LISTED)
        parts += ["\n".join([f"{heading.title()} ({len(listed)})", *lines])] * bool(listed)
    return ", ".join(f"{len(listed)} {state}" for state, listed in grouped.items()), parts


def _request(run: Run) -> str:
    then = f"answer {run.id} 'YOUR ANSWER'" if run.outcome == Outcome.BLOCKED else f"diff {run.id}"
    return f"{one_line(run.title, 100)} ({run.outcome}): {one_line(run.reason, 600)}\nNext: loopwright {then}"
