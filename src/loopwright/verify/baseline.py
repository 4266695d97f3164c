"""What the checks say about the base, before anyone has changed it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopwright.core.errors import LoopwrightError
from loopwright.core.text import one_line
from loopwright.process.launch import CANNOT_START
from loopwright.verify import diagnose
from loopwright.verify.checks import Result, run_check
from loopwright.workspace.bench import Bench

NEVER_STARTED = re.compile(
    r"^\S*python[\d.]*: (No module named|can't open file) .*|^.*Missing script: .*|^make: \*\*\* No (rule|targets).*"
    r"|^.*: (command )?not found$|^ERROR: (usage: |file or directory not found).*|^.*: error: unrecognized arg.*"
    r"|^npm (error|ERR!) enoent Could not read package.json.*|^.*sh: \d+: (cannot open|Syntax error).*",
    re.MULTILINE,
)


@dataclass
class Baseline:
    results: list[Result]

    @property
    def red(self) -> list[Result]:
        return [result for result in self.results if not result.is_green]

    @property
    def to_fix(self) -> list[Result]:
        return [result for result in self.red if not self.tolerates(result)]

    def tolerates(self, result: Result) -> bool:
        """A linter that nobody asked for, red beside red tests, must only not get worse."""
        beside_tests = any(not other.check.lint for other in self.red)
        return bool(result.check.lint and result.check.why and beside_tests and not result.is_green)


def measure(bench: Bench, logs: Path) -> Baseline:
    loop = bench.site.loop
    bench.load(bench.site.base)
    if not loop.trust_baseline:
        diagnose.require_own_source(bench)
    baseline, unusable = Baseline([]), None
    for number, check in enumerate(loop.checks or (), 1):
        result = run_check(bench, check, logs / f"base-{number}")
        try:
            _require_started(result)
            baseline.results.append(result)
        except LoopwrightError as error:
            if not check.why:
                _diagnose(bench, [result] * (result.code is not None), logs)
                raise
            unusable = unusable or error
            if not check.lint and not (result.report and result.report.complete):
                raise
            bench.site.note(f"left out: {error.message}")
    if unusable and not baseline.results:
        raise unusable
    bench.trust_caches()
    _diagnose(bench, baseline.to_fix, logs)
    return baseline


def _diagnose(bench: Bench, red: Sequence[Result], logs: Path) -> None:
    for result in red if not bench.site.loop.trust_baseline else ():
        diagnose.require_really_red(bench, result, logs)


def _require_started(result: Result) -> None:
    if result.is_green or result.failed_tests:
        return
    check, tail = result.check, result.output.tail(2000)
    if result.code is None:
        raise LoopwrightError(
            f"The check {check} hung on the unchanged code. Its log is {result.log}.",
            "If it waits for input or watches files, name one that ends with --check. If it is slow, raise --idle.",
        )
    if result.report and result.report.complete and not result.report.tests:
        raise LoopwrightError(f"The check {check} found no tests.", "Name the right command with --check.")
    said = NEVER_STARTED.search(tail)
    # Further up in a long log, such a line is something that a failing test printed.
    if result.code in CANNOT_START or (said and len(tail.splitlines()) < 15):
        raise LoopwrightError(
            f"The check {check} cannot start: {one_line(said[0] if said else tail, 300)}",
            "Install what it needs in your checkout, or name another command with --check.",
        )
