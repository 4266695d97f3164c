"""What the checks say about the base, before anyone has changed it."""

import os
import re
import shlex
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

from loopwright.core import codec
from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Check
from loopwright.core.text import one_line
from loopwright.process.launch import CANNOT_START
from loopwright.verify import diagnose, flaky
from loopwright.verify.checks import Result, run_check
from loopwright.verify.digest import signature
from loopwright.verify.flaky import Flake
from loopwright.verify.runners.base import Report
from loopwright.workspace import files, isolation
from loopwright.workspace.bench import Bench
from loopwright.workspace.environments.base import digest

MOST_CACHED = 20
NEVER_STARTED = re.compile(
    r"^\S*python[\d.]*: (No module named|can't open file) .*|^.*Missing script: .*|^make: \*\*\* No (rule|targets).*"
    r"|^.*: (command )?not found$|^ERROR: (usage: |file or directory not found).*|^.*: error: unrecognized arg.*"
    r"|^npm (error|ERR!) enoent Could not read package.json.*|^.*sh: \d+: (cannot open|Syntax error).*",
    re.MULTILINE,
)


class WholeBaseNeededError(Exception):
    """The verdict could depend on what the base does in tests that its run did not reach."""


@dataclass
class Baseline:
    results: list[Result]
    must_fix: bool = True
    """The job is to turn the checks green. Any other job must only break nothing."""
    flakes: list[Flake] = field(default_factory=list)
    needs_suite: list[Check] = field(default_factory=list)
    """Checks whose failing tests fail differently when run alone, so that such a run proves nothing."""
    holdout: list[Result] = field(default_factory=list)

    @property
    def red(self) -> list[Result]:
        return [result for result in self.results if not result.is_green]

    @property
    def to_fix(self) -> list[Result]:
        return [result for result in self.red if not self.tolerates(result)] if self.must_fix else []

    @property
    def not_reached(self) -> list[str]:
        return [test for result in self.results for test in result.not_reached]

    def tolerates(self, result: Result) -> bool:
        """A linter that is red must only not get worse, unless turning it green is the job."""
        is_aside = bool(result.check.why) and any(not other.check.lint for other in self.red)
        return result.check.lint and not result.is_green and (is_aside or not self.must_fix)


def measure(bench: Bench, logs: Path, must_fix: bool, may_cut: bool = False) -> Baseline:
    """With `may_cut`, a long red run stops after its first failures. `complete` makes up for that."""
    loop = bench.site.loop
    bench.load(bench.site.base)
    if not loop.trust_baseline:
        diagnose.require_own_source(bench)
    # Only green baselines are cached, and never for `fix`: a cache can add requirements, and excuse nothing.
    cached = bench.repo.state / "baselines" / _key(bench)
    if not must_fix and cached.exists():
        return codec.load(Baseline, cached.read_text())
    baseline = Baseline([], must_fix)
    _run_checks(bench, baseline, logs, may_cut)
    bench.trust_caches()
    for number, result in enumerate(baseline.results, 1):
        _require_really_red(bench, baseline, result, logs / f"base-{number}")
    if loop.holdout and (baseline.red or not must_fix):
        baseline.holdout = run_holdout(bench, bench.site.base, logs / "base")
        for result in baseline.holdout:
            _require_started(result, must_fix=False)
    if not must_fix and all(result.is_green for result in (*baseline.results, *baseline.holdout)):
        _cache(cached, baseline)
    return baseline


def complete(bench: Bench, baseline: Baseline, logs: Path) -> None:
    """Run whole each check that was cut short. No smaller run will do: a test may skip for want of any earlier one."""
    files.remove(bench.cache)  # a candidate has run here since, and must not get to excuse a skip
    bench.load(bench.site.base)
    for index, cut in enumerate(baseline.results):
        if not cut.report or not cut.not_reached:
            continue
        folder = logs / f"base-{index + 1}-whole"
        whole = run_check(bench, cut.check, folder)
        _require_started(whole, must_fix=True)
        report = _joined(cut.report, whole.report or Report(complete=False))
        baseline.results[index] = red = replace(whole, report=report, code=whole.code or cut.code)
        if set(whole.failed_tests) != set(cut.failed_tests):
            _look_again(bench, baseline, red, [red, whole], folder.with_name(f"{folder.name}-again"))
            _require_really_red(bench, baseline, red, folder)


def _joined(cut: Report, whole: Report) -> Report:
    """The second run excuses nothing that the first reached. Should it end early, what neither reached must pass."""
    report = deepcopy(whole if whole.complete else replace(cut, is_cut=False))
    for test, status in whole.tests.items():
        if status == "failed" or report.tests.get(test) == "missing":
            report.add(test, status, whole.messages.get(test, ""))
    report.tests |= {test: "passed" for test in cut.having("passed") if report.tests.get(test) == "skipped"}
    for test in report.tests.keys() & cut.having("failed"):
        report.add(test, "failed", cut.messages.get(test, ""))
    return report


def _require_really_red(bench: Bench, baseline: Baseline, result: Result, logs: Path) -> None:
    if not result.is_green and not baseline.tolerates(result) and not bench.site.loop.trust_baseline:
        diagnose.require_really_red(bench, result, logs)


def run_holdout(bench: Bench, tree: str, logs: Path) -> list[Result]:
    """Their logs go beside the folder of check logs, which agents may read, never into it."""
    bench.load(tree, with_holdout=True)
    hidden = logs.parent.with_name("holdout") / logs.name
    # For a test outside the worktree, pytest would start from a folder above both, which confinement does not list.
    variables = {"PYTEST_ADDOPTS": shlex.quote(f"--confcutdir={bench.path}")}
    return [run_check(bench, check, hidden / str(n), variables) for n, check in enumerate(bench.site.loop.holdout, 1)]


def _run_checks(bench: Bench, baseline: Baseline, logs: Path, may_cut: bool) -> None:
    loop, unusable = bench.site.loop, None
    for number, check in enumerate(loop.checks or (), 1):
        runs = [run_check(bench, check, logs / f"base-{number}", may_cut=may_cut)]
        try:
            _require_started(runs[0], baseline.must_fix)
        except LoopwrightError as error:
            if not check.why and runs[0].code is not None and not loop.trust_baseline:
                diagnose.require_really_red(bench, runs[0], logs / f"base-{number}")
            if not check.why or not (check.lint or (runs[0].report and runs[0].report.complete)):
                raise
            unusable = unusable or error
            bench.site.note(f"left out: {error.message}")
            continue
        for again in range(2, 1 + (1 if check.lint else loop.confirm)):
            runs.append(run_check(bench, check, logs / f"base-{number}-run-{again}"))
        red = next((result for result in runs if not result.is_green), None)
        baseline.results.append(red or runs[0])
        if red and not check.lint:
            _look_again(bench, baseline, red, runs, logs / f"base-{number}-again")
    if unusable and not baseline.results:
        raise unusable


def _look_again(bench: Bench, baseline: Baseline, red: Result, runs: list[Result], logs: Path) -> None:
    """One red run does not show that a test always fails, and luck must not pass for a fix."""
    if flaky.can_run_alone(red):
        alone = list(flaky.repeat(bench, red.check, red.failed_tests, logs, flaky.SECOND_LOOKS))
        baseline.needs_suite += [red.check] * any(signature(result) != signature(red) for result in alone)
        runs = runs + alone
    if flake := flaky.study(bench, red, runs, logs):
        baseline.flakes.append(flake)
        bench.site.note(f"flaky: {flake}")


def _key(bench: Bench) -> str:
    site, loop = bench.site, bench.site.loop
    settings = (loop.checks, loop.holdout, loop.confirm, loop.setup, loop.copy, loop.services, loop.sandbox)
    environments = [environment.fingerprint() for environment in bench.environments]
    variables = isolation.granted_variables(loop.env, 0, for_checks=True)
    return digest([bench.repo.tree_of(site.base), settings, environments, variables, os.environ.get("PATH")])


def _cache(file: Path, baseline: Baseline) -> None:
    draft = file.with_name(f"{file.name}.{os.getpid()}.{id(baseline)}")
    files.write(draft, codec.dump(baseline).encode())
    draft.replace(file)
    with suppress(FileNotFoundError):  # another run is pruning too
        for old in sorted(file.parent.iterdir(), key=os.path.getmtime)[:-MOST_CACHED]:
            old.unlink()


def _require_started(result: Result, must_fix: bool) -> None:
    if result.is_green or result.failed_tests:
        return
    check, tail = result.check, result.output.tail(2000)
    if result.code is None:
        raise LoopwrightError(
            f"The check {check} hung on the unchanged code. Its log is {result.log}.",
            "If it waits for input or watches files, name one that ends with --check. If it is slow, raise --idle.",
        )
    if result.report and result.report.complete and not result.report.tests:
        if not must_fix:
            return  # the change may bring the first
        raise LoopwrightError(f"The check {check} found no tests.", "Name the right command with --check.")
    said = NEVER_STARTED.search(tail)
    # Further up in a long log, such a line is something that a failing test printed.
    if result.code in CANNOT_START or (said and len(tail.splitlines()) < 15):
        raise LoopwrightError(
            f"The check {check} cannot start: {one_line(said[0] if said else tail, 300).rstrip('.')}.",
            "It runs from its project's top folder. Install what it needs, or name another command with --check.",
        )
