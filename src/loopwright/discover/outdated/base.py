"""What the ecosystems share: a bump, a way to ask a package manager, and shell text that edits a manifest."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from loopwright.core.errors import LoopwrightError
from loopwright.core.text import one_line

T = TypeVar("T")
R = TypeVar("R")
AT_ONCE = 4
BLANK = "[[:space:]]*"


@dataclass(frozen=True)
class Bump:
    ecosystem: str
    manager: str
    manifests: Sequence[str]
    name: str
    current: str
    latest: str
    size: str
    update: str
    """Shell text that makes the bump, from the top of the repository. Empty where there is none."""


@dataclass(frozen=True)
class Said:
    out: str
    err: str
    code: int | None


@dataclass(frozen=True)
class Survey:
    """A copy of the base, and the means to ask about it."""

    top: Path
    tracked: Sequence[str]
    run: Callable[[Sequence[str], str], Said]
    """Run a package manager, confined, in a folder of the copy."""
    is_ignored: Callable[[str], bool]
    pass_over: Callable[[str, str], None]
    """Tell the user that a dependency is not looked at, and why."""
    cutoff: datetime | None
    """Later releases are too young to offer."""
    undated: Callable[[str], None]
    """Tell the user that the age of a dependency's releases is not known."""


def unreadable(what: str, said: Said) -> LoopwrightError:
    return LoopwrightError(
        f"The releases of {what} could not be read: {one_line(said.err[-600:] or said.out[-600:], 600) or 'no answer'}",
        "A private registry needs its login in `env` or `sandbox.read`. `outdated: {ignore: [NAME]}` leaves one out.",
    )


def broken(path: str, error: Exception) -> LoopwrightError:
    return LoopwrightError(f"{path} on the base cannot be read: {one_line(str(error), 200)}.", "Mend it first.")


def for_each(ask: Callable[[T], R], questions: Iterable[T]) -> dict[T, R]:
    distinct = list(dict.fromkeys(questions))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return dict(zip(distinct, pool.map(ask, distinct), strict=True))


def literal(text: str) -> str:
    """As part of a pattern for `sed -E`."""
    return re.sub(r"([\\.*+?^$(){}\[|/])", r"\\\1", text)


def sed(path: str, *scripts: str) -> str:
    """A suffix is the one form of `-i` that Linux and macOS share."""
    file, options = f"./{path}", [word for script in scripts for word in ("-e", script)]
    return f"{shlex.join(['sed', '-E', '-i.unbumped', *options, file])} && rm {shlex.quote(f'{file}.unbumped')}"


def in_folder(folder: str, steps: Iterable[str]) -> str:
    return " && ".join([*[f"cd {shlex.quote(f'./{folder}')}"] * bool(folder), *steps])
