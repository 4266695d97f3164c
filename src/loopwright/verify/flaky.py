"""Flaky tests. A test that fails one time in ten passes three runs 73% of the time, so measure, then repeat."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopwright.core.loop import Check
from loopwright.core.records import Gate
from loopwright.core.text import some
from loopwright.verify.checks import Result, run_check
from loopwright.workspace.bench import Bench

SECOND_LOOKS = 2
SAMPLES = 20
SAMPLING_SECONDS = 120
LUCK = 0.05
MOST_REPEATS = 100
WHOLE = ""
"""Stands for a check that fails without naming a test."""


@dataclass
class Flake:
    check: Check
    tests: list[str]
    failed: int
    runs: int
    alone: bool
    """It also fails when run without the rest of the suite."""

    @property
    def repeats(self) -> int:
        """How many passes in a row it takes until luck is under 5% likely."""
        return min(MOST_REPEATS, math.ceil(math.log(LUCK) / math.log(1 - self.failed / self.runs)))

    def __str__(self) -> str:
        return f"{some(self.tests, 3) or self.check} failed {self.failed} of {self.runs} runs on the base"


def can_run_alone(result: Result) -> bool:
    tests = result.failed_tests
    return bool(result.report and result.report.can_select and tests and all("::" in test for test in tests))


def repeat(bench: Bench, check: Check, only: Sequence[str], logs: Path, times: int) -> Iterator[Result]:
    """Up to `times` runs, fewer once they have taken long. The caller stops when it has seen enough."""
    seconds = 0.0
    for number in range(times):
        result = run_check(bench, check, logs.with_name(f"{logs.name}-{number + 1}"), only=only)
        yield result
        if (seconds := seconds + result.seconds) > SAMPLING_SECONDS:
            return


def failures(result: Result) -> set[str]:
    return set(result.failed_tests) or ({WHOLE} if not result.is_green else set())


def study(bench: Bench, red: Result, seen: Sequence[Result], logs: Path) -> Flake | None:
    """Whether a failure of the base comes and goes. `seen` holds the whole runs so far and those of `red`'s tests."""
    unsteady = {test for test in failures(red) if any(test not in failures(other) for other in seen)}
    if not unsteady:
        return None
    bench.site.note(f"measuring how often {some(sorted(unsteady - {WHOLE}), 3) or red.check} fails")
    if can_run_alone(red) and (flake := sample(bench, red.check, unsteady, logs, alone=True)):
        return flake
    return sample(bench, red.check, unsteady, logs, alone=False, known=red)


def sample(
    bench: Bench, check: Check, tests: set[str], logs: Path, alone: bool, known: Result | None = None
) -> Flake | None:
    failed, runs = Counter(failures(known) & tests if known else ()), int(bool(known))
    name = logs.with_name(f"{logs.name}-{'alone' if alone else 'whole'}")
    for result in repeat(bench, check, sorted(tests) if alone else (), name, SAMPLES - runs):
        failed.update(failures(result) & tests)
        runs += 1
        if known and runs > SECOND_LOOKS and all(failed[test] == runs for test in tests):
            break  # it fails whenever the rest of the suite has run: that is an order, not luck
    mixed = {test: number for test, number in failed.items() if number < runs}
    return Flake(check, sorted(mixed.keys() - {WHOLE}), min(mixed.values()), runs, alone) if mixed else None


def outlast(bench: Bench, flake: Flake, logs: Path) -> tuple[Gate, Result | None]:
    """Repeat a known flake on the candidate, with the run that failed if one does."""
    for number in range(1, flake.repeats + 1):
        only = flake.tests if flake.alone else ()
        result = run_check(bench, flake.check, logs.with_name(f"{logs.name}-{number}"), only=only)
        ran = all(result.report and result.report.tests.get(test) == "passed" for test in flake.tests)
        # A run of some tests can exit non-zero for its coverage alone.
        if not ran or not (result.is_green or flake.alone):
            return Gate("flaky", "failed", f"{flake}, and failed again on repeat {number}: remove the cause"), result
    return Gate("flaky", "passed", f"{flake}, and 0 of {flake.repeats} now"), None
