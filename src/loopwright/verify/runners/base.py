"""What a test runner must tell the gates, and how it is asked."""

import json
import os
import re
import shlex
import sys
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from loopwright.core.text import clip, plain
from loopwright.workspace import files

INJECT = Path(__file__).with_name("inject")
Status = Literal["missing", "passed", "skipped", "failed"]
"""`missing` was collected but never ended. `skipped` includes a test that is expected to fail."""
WORST_LAST: tuple[Status, ...] = ("missing", "passed", "skipped", "failed")
MESSAGES_KEPT = 200
REPEAT = re.compile(r" #\d+$")
Outcome = tuple[Status, str]


@dataclass
class Report:
    """A test's id is `FILE::NAME`, with FILE from the top of the repository. A file that did not load is `FILE`."""

    tests: dict[str, Status] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)
    complete: bool = True
    can_select: bool = False
    """Every runner that reported honours `Probe.only`."""
    runners: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """The runner that reported each FILE."""
    is_cut: bool = False
    """It was stopped on purpose after its first failures. Every test is listed, and those not reached are `missing`."""

    def add(self, test: str, status: Status, message: str = "") -> None:
        """A test that is reported more than once keeps its worst result."""
        self.tests[test] = max(status, self.tests.get(test, status), key=WORST_LAST.index)
        if status == "failed" and message and len(self.messages) < MESSAGES_KEPT:
            self.messages.setdefault(test, clip(plain(message), 4000))

    def add_namesakes(self, test: str, outcomes: Sequence[Outcome]) -> None:
        """Tests that share a name get ` #2` and so on, by result, since their order may differ between runs."""
        order = ("failed", "missing", "passed", "skipped")
        for number, outcome in enumerate(sorted(outcomes, key=lambda o: (order.index(o[0]), o[1])), 1):
            self.add(f"{test} #{number}" if number > 1 else test, *outcome)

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
    junit: str = ""
    may_cut: bool = False
    """A runner that has listed all its tests may stop after the first failures."""

    def test_id(self, file: str, name: str) -> str:
        path = os.path.relpath(file, self.worktree)
        return f"{path}::{name}" if name else path

    def open(self, env: dict[str, str]) -> None:
        """Tell the first runner in each line of processes where to report, and what to run."""
        chosen: dict[str, set[str]] = defaultdict(set)
        for file, _, name in (test.partition("::") for test in self.only):
            chosen[os.path.normpath(self.worktree / file)] |= {name, REPEAT.sub("", name)}
        only = {file: [] if "" in names else sorted(names) for file, names in chosen.items()}
        files.write(self.reports / "only.json", json.dumps(only).encode())
        if self.may_cut:
            files.write(self.reports / "may-cut", b"")
        env["LOOPWRIGHT_REPORTS"] = str(self.reports)

    def wrapper(self, name: str, script: str, *args: str) -> Path:
        """A program that runs one of the injected scripts in Loopwright's own Python."""
        argv = [sys.executable, "-ESB", str(INJECT / "python" / script), *args]
        path = self.reports / "bin" / name
        files.write(path, os.fsencode(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'), 0o755)
        return path


@dataclass(frozen=True)
class Canary:
    """A test file with further tests in it, each of which must fail."""

    path: str
    content: bytes
    names: list[str]


class Runner(ABC):
    """Every runner is armed for every check, since `make test` or a script may start any of them."""

    name = ""
    reports_each_once = True
    """So two results under one name are two tests."""

    @abstractmethod
    def arm(self, probe: Probe, env: dict[str, str]) -> None:
        """Set the variables that make it report, leaving the user's command as it is."""

    def read(self, probe: Probe, report: Report) -> bool:
        """Add what it reported. False if it did not run."""
        return read_sessions(probe, self.name, report, self.reports_each_once)

    def canary(self, worktree: Path, file: str, beside: Sequence[str], word: str) -> Canary | None:
        """Add tests named after `word` to FILE, next to the tests named in `beside`. None if it cannot."""
        return None


def read_sessions(probe: Probe, prefix: str, report: Report, reports_each_once: bool = False) -> bool:
    """Read files of JSON lines: `selects`, then each test's `file`, `name`, `status` and `message`, then `end`."""
    sessions = [path for path in probe.reports.glob(f"{prefix}-*.jsonl") if path.is_file()]
    results: list[tuple[str, list[Outcome]]] = []
    not_reached: set[str] = set()
    for session in sessions:
        ended, is_cut, outcomes = False, False, defaultdict[str, list[Outcome]](list)
        for line in _json_lines(session):
            ended = bool(line.get("end"))
            report.can_select &= bool(line.get("selects", True))
            is_cut |= probe.may_cut and bool(line.get("cut"))
            if line.get("status") in WORST_LAST:
                message = str(line.get("message", "")).replace(f"{probe.worktree}/", "")
                test = probe.test_id(str(line.get("file") or "unnamed"), str(line.get("name", "")))
                outcomes[test].append((line["status"], message))
        report.complete &= ended
        results += outcomes.items()
        if is_cut:
            report.is_cut = True
            not_reached |= {test for test, found in outcomes.items() if all(o[0] == "missing" for o in found)}
    # Sorted, so that the messages that are kept do not depend on which test ended first.
    for test, found in sorted(results, key=lambda result: result[0]):
        if reports_each_once and "::" in test:
            report.add_namesakes(test, found)
        else:
            for outcome in found:
                report.add(test, *outcome)
    # What a test does in another session, as of a tox matrix, says nothing of the one that was cut short.
    report.tests |= {test: "missing" for test in not_reached if report.tests[test] != "failed"}
    return bool(sessions)


def source(path: Path) -> str:
    """A file's text, such that `encoded` gives the same bytes back. Empty for a link or a folder."""
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() and not path.is_symlink() else ""


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _json_lines(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        for line in file:
            try:
                yield dict(json.loads(line))
            except (ValueError, TypeError, RecursionError):
                yield {}
