"""The files that held-out checks name. Only those checks ever see them."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loopwright.core.errors import UsageError
from loopwright.core.loop import Check, Loop
from loopwright.workspace.listing import Entry
from loopwright.workspace.repo import Repo

# A held-out check may also name the source that it examines, or the ordinary tests, and those must stay.
LOOKS_HELD = re.compile(r"(?i)test|spec|hold|held|hidden|secret|accept|private|check|golden|expected")
ORDINARY = ("test", "tests", "spec", "__tests__")
SHELLS = re.compile(r"(ba|da|z)?sh|node|python[\d.]*")


@dataclass
class Held:
    tracked: dict[str, Entry] = field(default_factory=dict)
    untracked: list[str] = field(default_factory=list)
    places: list[Path] = field(default_factory=list)
    """Where they all lie on disk, in the checkout or outside it."""


def find(repo: Repo, base: str, loop: Loop) -> Held:
    held, files = Held(), repo.files(base) if loop.holdout else {}
    in_the_open = {path for check in loop.checks or () for path, _ in _paths(repo, check)}
    for path, is_script in (found for check in loop.holdout for found in _paths(repo, check)):
        if not path.is_relative_to(repo.root):
            is_program = path.parent.name in ("bin", "sbin") or path.is_relative_to("/dev")
            held.places += [path] * (path.exists() and not is_program and not repo.root.is_relative_to(path))
            continue
        name = str(path.relative_to(repo.root))
        if path in in_the_open or path.name in ORDINARY or re.search(r"(^|/)(\.?venv|node_modules)/", name):
            continue
        if is_script or LOOKS_HELD.search(name):
            inside = _below(files, name)
            held.tracked |= inside
            held.untracked += [name] * path.exists()
            held.places += [path] * (path.exists() or bool(inside))
    return held


def _paths(repo: Repo, check: Check) -> Iterator[tuple[Path, bool]]:
    """Each word as a path, and whether it is a script that the command runs."""
    try:
        words = shlex.split(check.command, comments=True)
    except ValueError as error:
        raise UsageError(f"The command {check} cannot be read: {error}.") from None
    for previous, word in zip(["sh", *words], words, strict=False):
        name = os.path.expanduser(word.partition("::")[0].rpartition("=")[2].rstrip(";"))
        if name and len(name) < 250 and not name.startswith("-"):
            is_script = bool(SHELLS.fullmatch(os.path.basename(previous))) and "." in os.path.basename(name)
            top = repo.root / check.folder
            for path in list(top.glob(name)) if "*" in name and name[0] != "/" and "***" not in name else [top / name]:
                if (path := Path(os.path.normpath(path))) != top:
                    yield path, is_script and name != "."


def _below(files: Mapping[str, Entry], name: str) -> dict[str, Entry]:
    return {path: files[path] for path in files if path == name or path.startswith(f"{name}/")}


def names(held: Held, repo: Repo) -> Sequence[str]:
    return [str(path.relative_to(repo.root) if path.is_relative_to(repo.root) else path) for path in held.places]
