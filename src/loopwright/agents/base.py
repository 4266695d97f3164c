"""What the engine asks of an agent program."""

import json
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from loopwright.core.loop import Agent, Billing
from loopwright.core.records import Reply, Role
from loopwright.process.launch import Exit, Launch

LARGEST_RESULT = 2**20
# Bash covers searching, and every tool's description is paid for on every turn.
MAKER_TOOLS = ("Bash", "Read", "Edit", "Write")
READER_TOOLS = {"reviewer": ("Bash", "Read"), "reporter": ("Read", "Grep", "Glob")}


@dataclass(frozen=True)
class Request:
    agent: Agent
    role: Role
    attempt: int
    folder: Path
    """The call's own folder. The agent can write only to `scratch` below it."""
    worktree: Path
    usd: float
    turns: int
    billing: Billing | None
    deny: Sequence[str]
    schema: Mapping[str, Any]
    project_notes: str
    skills: Sequence[Path]
    mcp: Mapping[str, Mapping[str, Any]]
    after_edit: Sequence[str] = ()

    @property
    def scratch(self) -> Path:
        return scratch_of(self.folder)

    @property
    def tools(self) -> Sequence[str]:
        """In Claude Code's names."""
        return self.agent.tools or READER_TOOLS.get(self.role, MAKER_TOOLS)

    @property
    def checks_edits(self) -> bool:
        return bool(self.after_edit) and self.role not in READER_TOOLS


@dataclass(frozen=True)
class Action:
    """One tool call."""

    id: str
    tool: str
    detail: str


class Transcript(ABC):
    """Follows one call through the files in its folder: as it runs, or after a crash."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def poll(self) -> list[Action]:
        """Take in what is new."""
        return []

    def spent_usd(self) -> float:
        """So far, for the progress line."""
        return 0.0

    @abstractmethod
    def is_over(self) -> bool:
        """The agent has said all that it will, though its process lingers."""

    @abstractmethod
    def reply(self, ended: Exit) -> Reply: ...


class Program(ABC):
    default_models: ClassVar[Mapping[Role, str]] = {}
    reviews_by_default = True

    def billing(self, wanted: Billing | None) -> tuple[Billing | None, str]:
        """Who pays, and how that is known. Raise if it could only be paid for in the way that is not wanted."""
        return wanted, ""

    @abstractmethod
    def require(self, agent: Agent) -> None:
        """Raise if it cannot run here."""

    @abstractmethod
    def launch(self, request: Request) -> Launch:
        """The command to run, confined, with the prompt on stdin."""

    @abstractmethod
    def transcript(self, folder: Path) -> Transcript: ...

    def how_to_answer(self, schema: Mapping[str, Any]) -> str:
        return "End by giving your answer as structured output."


def scratch_of(folder: Path) -> Path:
    return folder / "scratch"


def open_plain(path: Path) -> BinaryIO:
    """A file that an agent may have written: not through a link or a pipe."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{path} is not a plain file")
    return open(descriptor, "rb")


def read_object(path: Path) -> dict[str, Any] | None:
    try:
        with open_plain(path) as file:
            return parse_object(file.read(LARGEST_RESULT))
    except OSError:
        return None


def parse_object(text: str | bytes) -> dict[str, Any] | None:
    """A JSON object with no key given twice."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is given twice")
        return dict(pairs)

    try:
        found = json.loads(text, object_pairs_hook=unique)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def cut_short(ended: Exit) -> Reply | None:
    """The reply for a call that the runner ended."""
    return {
        "stopped": Reply("stopped", "the call was stopped"),
        "timeout": Reply("timeout", "the run's time ran out during the call"),
        "idle": Reply("idle", "the agent printed nothing for too long (--idle)"),
        "flood": Reply("failed", "the agent printed more than 1 GB"),
    }.get(ended.why)


def as_cost(value: object) -> float | None:
    return as_number(value, below=1e9)


def as_time(value: object) -> float | None:
    """Unix time, in seconds."""
    return as_number(value, below=1e11)


def as_number(value: object, below: float) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < below:
        return float(value)
    return None
