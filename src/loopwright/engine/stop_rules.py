"""What comes next, as a pure function of the run's history."""

from collections.abc import Sequence
from dataclasses import dataclass

from loopwright.core.records import Attempt, Role
from loopwright.core.text import count


@dataclass(frozen=True)
class Stop:
    reason: str
    more_would_help: bool = False


def next_move(attempts: Sequence[Attempt], allowed: int) -> Role | Stop:
    """Who goes next, given that every attempt so far was refused."""
    if not attempts:
        return "maker"
    *earlier, last = attempts
    same_failure = bool(earlier) and last.signature == earlier[-1].signature
    # Standing still is the same failure twice, which the fixer gets a go at. Going back is a circle.
    twin = next((attempt for attempt in earlier if attempt.tree == last.tree), None)
    if twin and last.tree != earlier[-1].tree:
        return Stop(f"Stuck: attempt {last.number} went back to the tree of attempt {twin.number}.")
    if same_failure and last.role == "fixer":
        return Stop("Stuck: the fixer ended with the same failure as the attempt before it.")
    if len(attempts) >= allowed:
        return Stop(f"Out of attempts: {count(len(attempts), 'attempt')} did not pass.", more_would_help=True)
    return "fixer" if same_failure or last.role == "fixer" else "maker"
