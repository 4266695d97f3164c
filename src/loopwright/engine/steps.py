"""What a phase answers."""

from dataclasses import dataclass

from loopwright.core.records import Outcome, Phase


@dataclass(frozen=True)
class Continue:
    phase: Phase


@dataclass(frozen=True)
class Wait:
    """Stay in this phase. With no outcome the driver sleeps until the time; with one, a person goes on."""

    outcome: Outcome | None
    reason: str
    until: float | None = None


@dataclass(frozen=True)
class Done:
    outcome: Outcome
    reason: str


Step = Continue | Wait | Done
