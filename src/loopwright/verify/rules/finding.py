"""What the source rules are given, and what they answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """A changed file that is not part of the exam. `old` is empty for a new one."""

    path: str
    old: bytes
    new: bytes


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    rule: str
    is_sure: bool
    """A sure finding refuses the change. Any other is a suspicion, for a reviewer or a person."""
    message: str
    """What the code does, and what would be accepted."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.message} ({self.rule})"
