"""Run one check in the gate's worktree."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from loopwright.core.locks import try_lock
from loopwright.core.loop import Check
from loopwright.process.launch import Launch, Output, shell
from loopwright.verify.runners import RUNNERS
from loopwright.verify.runners.base import Probe, Report
from loopwright.workspace import files
from loopwright.workspace.bench import Bench, require_finished

FINDING = re.compile(rb"^\s*(?:--> )?(?:[\w./@-]+\.\w+[:(]\d+|\d+:\d+\s+(?:error|warning))")
LOW_COVERAGE = re.compile(r"(?i)coverage.*(not reached|less than fail-under|not met|does not meet)")


@dataclass
class Result:
    check: Check
    code: int | None
    """None if it had to be ended."""
    log: str
    report: Report | None
    seconds: float = 0.0

    @property
    def output(self) -> Output:
        return Output(Path(self.log).parent)

    @property
    def failed_tests(self) -> list[str]:
        return self.report.having("failed") if self.report else []

    @property
    def not_reached(self) -> list[str]:
        """The tests of which nothing is known, since the run was cut short."""
        return self.report.having("missing") if self.report and self.report.is_cut else []

    @property
    def is_green(self) -> bool:
        """A failed test counts even where a pipe or `|| true` hides the exit code."""
        return self.code == 0 and not self.failed_tests and (not self.report or self.report.complete)

    @property
    def lacks_only_coverage(self) -> bool:
        has_passed = self.report and self.report.complete and not self.failed_tests
        return bool(self.code and has_passed and LOW_COVERAGE.search(self.output.tail(20_000)))

    def findings(self) -> int:
        """How many places a linter points at."""
        with open(self.log, "rb") as log:
            return sum(1 for line in log if FINDING.match(line))


def run_check(
    bench: Bench,
    check: Check,
    folder: Path,
    variables: Mapping[str, str] | None = None,
    only: Sequence[str] = (),
    may_cut: bool = False,
) -> Result:
    output = Output(folder)
    probe = Probe(
        bench.folder / "reports", bench.path, output.log, bench.path / check.folder, only, check.junit, may_cut
    )
    files.remove(probe.reports)
    probe.reports.mkdir()
    env = bench.variables(check.folder) | dict(variables or {})
    probe.open(env)
    for runner in RUNNERS:
        runner.arm(probe, env)
    # With paths from the top of the repository, the log fits the maker's copy too.
    command = Launch(shell(bench.rehome_command(check.command)), env, write=[probe.reports], erase=f"{bench.path}/")
    with _turn(bench):
        began = time.monotonic()
        ended = bench.run(command, output, folder=check.folder, idle=bench.site.loop.limits.idle)
        seconds = time.monotonic() - began
    report = _read(probe)
    files.remove(probe.reports)  # they were never redacted
    require_finished(ended, str(check))
    return Result(check, ended.code if ended.why == "exited" else None, str(output.log), report, seconds)


def _read(probe: Probe) -> Report | None:
    report = Report(can_select=True)
    for runner in RUNNERS:
        if runner.read(probe, report):
            report.runners.append(runner.name)
            report.files = {test.partition("::")[0]: runner.name for test in report.tests} | report.files
    return report if report.runners else None


@contextmanager
def _turn(bench: Bench) -> Iterator[None]:
    """With `serial_checks`, wait until no other run of this repository is in a check."""
    site = bench.site
    while site.loop.serial_checks:
        with try_lock(bench.repo.state / "checks.lock", wait=0.2) as won:
            if won:
                yield
                return
        site.must_end()
    yield
