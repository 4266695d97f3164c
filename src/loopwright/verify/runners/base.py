"""What a test runner must tell the gates, and how it is asked."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from loopwright.core.text import clip, plain

INJECT = Path(__file__).with_name("inject")
Status = Literal["missing", "passed", "skipped", "failed"]
"""`missing` was collected but never ended. `skipped` includes a test that is expected to fail."""
WORST_LAST: tuple[Status, ...] = ("missing", "passed", "skipped", "failed")
MESSAGES_KEPT = 200


@dataclass
class Report:
    """A test's id is `FILE::NAME`, with FILE from the top of the repository. A file that did not load is `FILE`."""

    tests: dict[str, Status] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)
    complete: bool = True

    def add(self, test: str, status: Status, message: str = "") -> None:
        """A test that is reported more than once keeps its worst result."""
        self.tests[test] = max(status, self.tests.get(test, status), key=WORST_LAST.index)
        if status == "failed" and message and len(self.messages) < MESSAGES_KEPT:
            self.messages.setdefault(test, clip(plain(message), 4000))

    def having(self, status: Status) -> list[str]:
        return [test for test, found in self.tests.items() if found == status]


@dataclass(frozen=True)
class Probe:
    """One run of one check."""

    reports: Path
    """An empty folder that the check may write to."""
    worktree: Path
    log: Path
    cwd: Path
    only: Sequence[str] = ()
    """The ids of the tests to run. A runner that cannot choose so finely runs more."""

    def test_id(self, file: str, name: str) -> str:
        path = os.path.relpath(file, self.worktree)
        return f"{path}::{name}" if name else path


class Runner(ABC):
    """Every runner is armed for every check, since `make test` or a script may start any of them."""

    @abstractmethod
    def arm(self, probe: Probe, env: dict[str, str]) -> None:
        """Set the variables that make it report, leaving the user's command as it is."""

    @abstractmethod
    def read(self, probe: Probe, report: Report) -> bool:
        """Add what it reported. False if it did not run."""


def read_sessions(probe: Probe, prefix: str, report: Report) -> bool:
    """Read files of JSON lines: a test's `file`, `name`, `status` and `message`, then `end`."""
    sessions = [path for path in probe.reports.glob(f"{prefix}-*.jsonl") if path.is_file()]
    for session in sessions:
        ended = False
        for line in _json_lines(session):
            ended = bool(line.get("end"))
            if line.get("status") in WORST_LAST:
                message = str(line.get("message", "")).replace(f"{probe.worktree}/", "")
                report.add(probe.test_id(str(line.get("file")), str(line.get("name", ""))), line["status"], message)
        report.complete &= ended
    return bool(sessions)


def _json_lines(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        for line in file:
            try:
                yield dict(json.loads(line))
            except (ValueError, TypeError):
                yield {}
