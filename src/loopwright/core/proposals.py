"""What a reporter asks the runner to do on GitHub, and what became of it."""

from dataclasses import dataclass
from typing import Literal

Action = Literal["comment", "label", "issue"]


@dataclass(frozen=True)
class Proposal:
    action: Action
    item: str
    text: str = ""
    title: str = ""
    label: str = ""


@dataclass(frozen=True)
class Ruling:
    action: Action
    state: Literal["begun", "applied", "refused"]
    """`begun` is stored before the request, whose reply may never come."""
    at: float
    detail: str = ""
    """Why it was refused, or the address of a new issue."""
    number: int | None = None
    label: str = ""
    after_event: int = 0
    """For a label: the issue's last event before the runner's own."""
