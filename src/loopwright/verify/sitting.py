"""Gate 3: all the checks on one tree."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from loopwright.core.records import Gate
from loopwright.core.text import plain, some
from loopwright.verify import flaky
from loopwright.verify.baseline import Baseline, WholeBaseNeededError
from loopwright.verify.checks import Result, run_check
from loopwright.verify.compare import compare
from loopwright.workspace.bench import Bench
from loopwright.workspace.environments.base import InstallError

WORTH_A_SHORTCUT = 2.0
"""Seconds. A faster check is run whole at once."""
FLAKE_RERUNS = 3


@dataclass
class Sitting:
    gates: list[Gate] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    """One for each check that ran, in the baseline's order."""
    culprit: Result | None = None

    @property
    def refused(self) -> bool:
        return any(gate.result == "failed" for gate in self.gates)

    def add(self, gate: Gate, result: Result | None) -> None:
        self.gates.append(gate)
        if gate.result == "failed":
            self.culprit = self.culprit or result


@dataclass
class Sitter:
    bench: Bench
    baseline: Baseline
    logs: Path
    failed_last: Sequence[Sequence[str]] = ()
    """For each check, the tests to try before the whole of it."""
    editable: Sequence[str] = ()
    """Files of the exam that `may_edit` let the candidate change, whose tests may be renamed or gone."""
    _ran: dict[tuple[str, Path], Result] = field(default_factory=dict)
    """By tree and log, so that a candidate that is judged again, against the whole base, is not run again."""

    def sit(self, tree: str, name: str, changed: bool = False, partial: bool = False) -> Sitting:
        """With `partial`, the tree lacks the candidate's new tests, so its coverage is not held against it."""
        try:
            self.bench.load(tree)
        except InstallError as error:
            return Sitting([Gate("checks", "failed", f"its dependencies cannot be installed: {error.message.strip()}")])
        sitting = Sitting()
        if behind := self.bench.rewritten:
            sitting.gates.append(Gate("checks", "notice", plain(f"installing would rewrite {some(behind)}")))
        if self._fails_quickly(sitting, name):
            return sitting
        for number, before in enumerate(self.baseline.results, 1):
            self._check(sitting, tree, self._still_binding(before), self.logs / f"{name}-{number}", changed, partial)
            if sitting.refused:
                break
        return sitting

    def as_base(self, partial: bool = False) -> Sitting:
        sitting = Sitting(results=[_excused(result, partial) for result in self.baseline.results])
        for result in sitting.results:
            sitting.add(compare(self.baseline, result, result), result)
        return sitting

    def _still_binding(self, before: Result) -> Result:
        if not before.report or not self.editable:
            return before
        tests = {
            test: status
            for test, status in before.report.tests.items()
            if not any(may_lie_in(test, path) for path in self.editable)
        }
        return replace(before, report=replace(before.report, tests=tests))

    def _fails_quickly(self, sitting: Sitting, name: str) -> bool:
        """A wrong attempt costs the seconds of the tests that failed last time, not a whole suite."""
        for number, (before, tests) in enumerate(zip(self.baseline.results, self.failed_last, strict=False), 1):
            report = before.report
            if not tests or not report or not report.can_select or before.check in self.baseline.needs_suite:
                continue
            # A failure of the base that is put up with would refuse every attempt.
            tests = [test for test in tests if self.baseline.must_fix or report.tests.get(test) != "failed"]
            if tests and (before.seconds > WORTH_A_SHORTCUT or report.is_cut) and len(tests) * 2 <= len(report.tests):
                result = run_check(self.bench, before.check, self.logs / f"{name}-{number}-first", only=tests)
                gate = compare(self.baseline, before, result)
                if gate.result == "failed" and result.failed_tests:
                    sitting.add(gate, result)
                    return True
        return False

    def _check(self, sitting: Sitting, tree: str, before: Result, logs: Path, changed: bool, partial: bool) -> None:
        check, confirm = before.check, 1 if before.check.lint else self.bench.site.loop.confirm
        for number in range(1, confirm + 1):
            folder = logs if number == 1 else logs.with_name(f"{logs.name}-run-{number}")
            if (tree, folder) not in self._ran:
                self._ran[tree, folder] = run_check(self.bench, check, folder)
            result = _excused(self._ran[tree, folder], partial)
            _require_known(before, result)
            gate = compare(self.baseline, before, result, changed)
            if gate.result == "failed" and (flake := self._old_flake(tree, before, result, logs)):
                sitting.gates.append(Gate("flaky", "notice", f"{flake} too, so its failure here was not counted"))
                for result in flaky.repeat(self.bench, check, (), logs.with_name(f"{logs.name}-anew"), FLAKE_RERUNS):
                    result = _excused(result, partial)
                    if (gate := compare(self.baseline, before, result, changed)).result != "failed":
                        break
            if gate.result == "failed":
                break
        if confirm > 1:
            runs = f"on run {number} of {confirm}" if gate.result == "failed" else f"{confirm} times in a row"
            gate = Gate(gate.gate, gate.result, f"{gate.detail} ({runs})")
        sitting.results.append(result)
        sitting.add(gate, result)
        for flake in self.baseline.flakes if self.baseline.must_fix and not sitting.refused else ():
            if flake.check == check:
                sitting.add(*flaky.outlast(self.bench, flake, logs.with_name(f"{logs.name}-repeat")))

    def _old_flake(self, tree: str, before: Result, after: Result, logs: Path) -> flaky.Flake | None:
        """Tests that passed on the base by luck alone are no regression, and no maker is sent after them."""
        was = before.report.tests if before.report else {}
        tests = {test for test in after.failed_tests if self.baseline.must_fix or was.get(test) != "failed"}
        if not tests or not flaky.can_run_alone(after) or any(was.get(test) != "passed" for test in tests):
            return None
        again = flaky.repeat(self.bench, after.check, sorted(tests), logs.with_name(f"{logs.name}-again"), 2)
        if all(result.failed_tests for result in again):
            return None
        self.bench.load(self.bench.site.base)
        flake = flaky.sample(self.bench, after.check, tests, logs.with_name(f"{logs.name}-base"), alone=True)
        self.bench.load(tree)
        return flake if flake and set(flake.tests) == tests else None


def _require_known(before: Result, after: Result) -> None:
    """A test that the base's run did not reach needs no more than to pass."""
    now = after.report.tests if after.report else {}
    if any(now.get(test) != "passed" for test in before.not_reached):
        raise WholeBaseNeededError


def _excused(result: Result, partial: bool) -> Result:
    return replace(result, code=0) if partial and result.lacks_only_coverage else result


def may_lie_in(test: str, path: str) -> bool:
    """Go names a test by its package's folder, and cargo by its target's file and its module."""
    file, _, name = test.partition("::")
    if path.endswith(".go"):
        return file == (os.path.dirname(path) or ".")
    if path.endswith(".rs") and file.endswith(".rs") and file != path:
        inside = os.path.relpath(path, os.path.dirname(file) or ".")
        module = inside.removesuffix(".rs").removesuffix("/mod").replace("/", "::")
        return name.startswith(f"{module}::") or name.partition(" - ")[0].endswith(f"/{inside}")
    return file == path
