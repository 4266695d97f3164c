from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from loopwright.core.errors import LoopwrightError

Level = Literal["ok", "note", "warning", "fault"]


@dataclass(frozen=True)
class Finding:
    """A fault keeps something from working. A warning is a risk, or a guess."""

    level: Level
    topic: str
    detail: str
    fix: str = ""
    command: str = ""
    """For a hook: the command to put in its place."""


Findings = Iterator[Finding]


def from_error(
    topic: str, error: LoopwrightError | OSError, fix: str = "", level: Level = "fault", who: str = ""
) -> Finding:
    if isinstance(error, OSError):
        error = LoopwrightError(f"{error.filename}: {error.strerror}.", "Check its owner and permissions.")
    return Finding(level, topic, f"{who}: " * bool(who) + error.message, error.remedy or fix)
