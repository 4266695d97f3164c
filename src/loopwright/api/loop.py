"""The `Loop` that Python users build: settings as they wrote them, checked by the code that checks a loop file."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from loopwright.core import loop as stored
from loopwright.core import loop_file, mcp, settings
from loopwright.core.documents import Document, refuse
from loopwright.core.errors import UsageError

One = str | Mapping[str, object]
Some = One | Sequence[One]
Words = str | Sequence[str]
NO_CHECKOUT = Path(os.devnull)


class Limits(TypedDict, total=False):
    attempts: int
    usd: float
    time: float | str
    turns: int
    idle: float | str
    usd_per_day: float
    calls_per_day: int
    usd_per_month: float
    open: int
    window: float | str
    stop_at: str


class RunSettings(TypedDict, total=False):
    checks: Some
    maker: One
    fixer: One
    reviewers: Some
    limits: Limits
    billing: Literal["api", "subscription"]
    holdout: Some
    confirm: int
    deny: Words
    may_edit: Words
    setup: Words
    copy: Words
    env: Words | Mapping[str, object]
    services: Mapping[str, str]
    serial_checks: bool
    trust_baseline: bool
    sandbox: One
    team: Mapping[str, object]
    skills: Words
    after_edit: Words
    publish: Literal["branch", "pr"]
    mcp: One


class Settings(RunSettings, total=False):
    schedule: str
    timezone: str
    until: str
    priority: int
    autonomy: Literal["L1", "L2", "L3"]
    discover: Some
    context: Words
    first: str
    base: str
    parallel: int
    auto_merge: Mapping[str, object]
    propose: Mapping[str, object]
    state: Literal["local", "branch"]
    notify: Words


class Loop:
    """The keys of a loop file, laid over the project's `.loops/defaults.yaml`. Mistakes raise UsageError at once.

    With a name it is a standing loop, for `Project.run`. Without, it is for `fix`, `goal`, `verify` and `pursue`.
    """

    def __init__(self, name: str = "", instruction: str = "", **keys: Unpack[Settings]) -> None:
        self.name = name
        self._front = json.dumps(keys, default=_as_data, ensure_ascii=False)
        given = json.loads(self._front)
        if name and not re.fullmatch(r"\w[\w.-]{,99}", name):
            raise UsageError(f"{name!r} cannot name a loop.", "Use letters, digits, `-` and `_`, as for a file.")
        self._file: bytes | None = None
        self._instruction = instruction
        if isinstance(given.get("mcp"), str):  # a file of the project, which is not known yet
            del given["mcp"]
        if name:
            self._parsed(NO_CHECKOUT, json.dumps(given, ensure_ascii=False))
            return
        document, mistakes = mcp.resolved(Document("", given), NO_CHECKOUT)
        for_a_pass = (Settings.__optional_keys__ - RunSettings.__optional_keys__) & given.keys()
        cause = "is for a loop that `run` takes. Give the loop a name, or remove it."
        mistakes += [document.mistake([key], cause) for key in [*for_a_pass, *["instruction"] * bool(instruction)]]
        refuse(mistakes)
        settings.build_loop(document.data, {})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Loop":
        """A loop file, such as `.loops/backlog.md`, as it is now."""
        file, loop = Path(path).absolute(), cls()
        try:
            loop.name, loop._file = file.stem, file.read_bytes()
        except OSError as error:
            raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
        loop._for_a_pass(file.parent.parent)
        return loop

    def __repr__(self) -> str:
        return f"<Loop {self.name or ', '.join(json.loads(self._front))}>"  # no values: `notify` holds secrets

    def _for_a_pass(self, checkout: Path) -> stored.Loop:
        if not self.name:
            raise UsageError("A pass remembers its items under its loop's name.", "Give the loop one.")
        if self._file is not None:
            return loop_file.parse(checkout, self.name, self._file)
        return self._parsed(checkout, self._front)

    def _for_a_run(self, checkout: Path) -> dict[str, Any]:
        if self.name:
            raise UsageError(f"{self.name} is a standing loop.", "Give it to `run`, or build a loop with no name.")
        document, mistakes = mcp.resolved(Document("", json.loads(self._front)), checkout)
        refuse(mistakes)
        return document.data

    def _parsed(self, checkout: Path, front_matter: str) -> stored.Loop:
        try:
            return loop_file.parse(checkout, self.name, f"---\n{front_matter}\n---\n{self._instruction}".encode())
        except UsageError as error:
            place = rf"(?m)^\.loops/{re.escape(self.name)}\.md:\d+: "  # there is no such file
            raise UsageError(re.sub(place, "", error.message), error.remedy) from None


def _as_data(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    remedy = "Name a function by its import path: `python:package.module:function`." if callable(value) else ""
    raise UsageError(f"A setting holds text, numbers, lists and dicts, not a {type(value).__name__}.", remedy)
