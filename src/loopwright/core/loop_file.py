"""`.loops/NAME.md`: YAML front matter, then the instruction."""

from dataclasses import replace
from pathlib import Path

from ruamel.yaml import YAML

from loopwright.core import settings
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop

NOT_LOOPS = ("STATE", "MEMORY", "README")


def names(checkout: Path) -> list[str]:
    return sorted(path.stem for path in checkout.glob(".loops/*.md") if path.stem.upper() not in NOT_LOOPS)


def path_of(checkout: Path, name: str) -> Path:
    return checkout / ".loops" / f"{name}.md"


def load(checkout: Path, name: str) -> Loop:
    """The loop, over `.loops/defaults.yaml`. Raises UsageError, with the file and line of every mistake."""
    if name not in names(checkout):
        raise UsageError(f"There is no loop {name!r} in .loops/.", "Write one with `loopwright init`.")
    _, front, instruction = path_of(checkout, name).read_text("utf-8-sig").split("---\n", 2)
    return replace(settings.load_loop(checkout, YAML().load(front) or {}), name=name, instruction=instruction.strip())
