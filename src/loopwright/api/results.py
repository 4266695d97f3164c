"""What a job of several runs ends with."""

from dataclasses import dataclass

from loopwright.core.records import Run


@dataclass(frozen=True)
class Pass:
    """One pass of a loop."""

    runs: list[Run]
    waiting: int
    """Items that a limit, or another item, left for a later pass."""
    note: str
    """What the runs do not say, such as why there are none."""


@dataclass(frozen=True)
class Goal:
    """How a durable goal stands."""

    met: bool
    runs: list[Run]
    """All that it has had, in any process, the oldest first."""
    reason: str
