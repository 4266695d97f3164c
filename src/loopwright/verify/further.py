"""What is asked of a tree once its checks are green: the canary, the held-out checks, and its new tests."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from loopwright.core.records import Gate
from loopwright.core.text import count, plain, some
from loopwright.verify import canary
from loopwright.verify.baseline import Baseline, run_holdout
from loopwright.verify.checks import run_check
from loopwright.verify.compare import compare
from loopwright.verify.exam import Edit, is_test
from loopwright.verify.sitting import Sitting
from loopwright.workspace.bench import Bench
from loopwright.workspace.environments.base import InstallError


def canaries(bench: Bench, baseline: Baseline, tree: str, green: Sitting, logs: Path) -> Iterator[Gate]:
    for number, (before, after) in enumerate(zip(baseline.results, green.results, strict=True), 1):
        if after.report and after.report.having("passed"):
            yield canary.gate(bench, tree, before, after, logs / f"canary-{number}")


def holdout(bench: Bench, baseline: Baseline, tree: str, logs: Path) -> Iterator[Gate]:
    """The maker reads this evidence, so it says no more than pass or fail."""
    if baseline.holdout:
        pairs = zip(baseline.holdout, run_holdout(bench, tree, logs), strict=True)
        # Whatever the job, they are there to be passed.
        if any(compare(Baseline([]), before, after).result != "passed" for before, after in pairs):
            yield Gate("holdout", "failed", "a held-out check failed: solve the whole problem, not only what is tested")
        else:
            yield Gate("holdout", "passed", f"{count(len(baseline.holdout), 'held-out check')} passed")


def new_tests(
    bench: Bench, tree: str, added: Sequence[Edit], without: Sitting, green: Sitting, logs: Path
) -> Iterator[Gate]:
    """A new test that fails on the base's code shows that it tests the change."""
    repo, base = bench.repo, bench.site.base
    entries = repo.files(tree)
    files = {edit.path: entries.get(edit.path) for edit in added if is_test(edit.path)}
    for number, (old, new) in enumerate(zip(without.results, green.results, strict=False), 1):
        if not files or not old.report or not new.report:
            continue
        if not (tests := [test for test in new.report.having("passed") if test not in old.report.tests]):
            continue
        try:
            bench.load(repo.edited(repo.tree_of(base), files))
        except InstallError:
            return
        on_base = run_check(bench, new.check, logs / f"new-on-base-{number}", only=tests)
        if not on_base.report or not on_base.report.tests:
            yield Gate("new tests", "notice", f"{count(len(tests), 'new test')} could not be run on the base")
            continue
        failed = set(on_base.failed_tests)
        failing = [test for test in tests if test in failed or test.partition("::")[0] in failed]
        named = f": {some(failing, 3)}" if failing else ", so they do not show the change"
        detail = f"{len(failing)} of {count(len(tests), 'new test')} failed on the base{named}"
        yield Gate("new tests", "passed" if failing else "notice", plain(detail))
