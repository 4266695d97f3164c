"""What was found in one file, before it is stored as edits."""

from collections.abc import Iterable
from dataclasses import dataclass, field

Patch = tuple[int, int, str]


@dataclass
class Ruling:
    changed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    """Each entry follows the path in a message, so it starts with `:12 ` or `: `."""
    without_changes: str | None = None
    without_either: str | None = None
    """None where only the base's file will do."""


def patched(text: str, patches: Iterable[Patch]) -> str:
    """Replace spans. One that lies inside another is dropped."""
    parts, done = [], 0
    for start, end, replacement in sorted(patches, key=lambda patch: (patch[0], patch[1] > patch[0], -patch[1])):
        if start >= done:
            parts += [text[done:start], replacement]
            done = end
    return "".join(parts) + text[done:]
