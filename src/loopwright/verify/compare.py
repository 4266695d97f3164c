"""Gate 3: hold a candidate's result against the base's."""

import re
from collections import Counter
from dataclasses import replace

from loopwright.core.paths import matches
from loopwright.core.records import Gate
from loopwright.core.text import count, some
from loopwright.verify.baseline import Baseline
from loopwright.verify.checks import Result
from loopwright.verify.digest import signature
from loopwright.verify.names import TEST_FILES
from loopwright.verify.runners.base import Report


def compare(baseline: Baseline, before: Result, after: Result, exam_changed: bool = False) -> Gate:
    """With `exam_changed`, the base's list of tests no longer binds: that is for a reviewer or a person."""
    check = after.check
    if baseline.tolerates(before) and not after.is_green:
        old, new = before.findings(), after.findings()
        no_worse = new <= old and after.code == before.code
        detail = f"{check} was red already: {count(old, 'finding')} before, {new} now"
        return Gate("checks", "notice" if no_worse else "failed", detail)
    old_failures = set() if baseline.must_fix else _failing_as_before(baseline, before, after)
    if failed := [test for test in after.failed_tests if test not in old_failures]:
        return Gate("checks", "failed", f"{check}: {_sorted_out(failed, before, after)}")
    if not after.is_green and not after.failed_tests and not baseline.must_fix and _is_alike(before, after):
        return Gate("checks", "notice", f"{check} is red on the base in the same way, so it shows nothing")
    # Where the old failures left the exit code at 0, as in `pytest; mypy`, they cannot be what raised it.
    if after.code != 0 and not (old_failures and after.code is not None and before.code != 0):
        return Gate("checks", "failed", f"{check} " + ("hung" if after.code is None else f"exited {after.code}"))
    stops_as_before = bool(old_failures and before.report and not before.report.complete)
    has_lost_report = before.report and not after.report and not exam_changed
    if has_lost_report or (after.report and not after.report.complete and not stops_as_before):
        return Gate("checks", "failed", f"{check} gave no complete test report: the tests must all run to their end")
    if not after.report:
        return Gate("checks", "passed", f"{check} exited 0 (judged by its exit code: it gives no test report)")
    original = Report() if exam_changed else before.report or Report()
    if unmet := [test for test in not_passed(original, after.report) if test not in old_failures]:
        if after.report.having("passed") and all(_is_all_skipped(after.report, test) for test in unmet):
            doubt = "did not load on the base and is now skipped whole, so a person must say whether that is right"
            return Gate("checks", "held", f"{check}: the other tests passed, but {some(unmet, 3)} {doubt}")
        if not baseline.must_fix and all(test.endswith("]") and test not in after.report.tests for test in unmet):
            doubt = (
                "no longer exist, as when a list in the source gives them, so a person must say whether that is right"
            )
            return Gate("checks", "held", f"{check}: the other tests passed, but the cases {some(unmet, 3)} {doubt}")
        listed = some([f"{test} ({after.report.tests.get(test, 'missing')})" for test in unmet], 3)
        return Gate("checks", "failed", f"{check}: every original test must run and pass, and these did not: {listed}")
    return _tally(after, after.report, original, old_failures, exam_changed)


def _tally(after: Result, report: Report, original: Report, old_failures: set[str], changed: bool) -> Gate:
    required = [test for test, status in original.tests.items() if "::" in test and status != "skipped"]
    passed = len([test for test in required if test not in old_failures])
    further = len(report.having("passed")) - passed
    parts = [f"{passed} of {len(required)} original tests passed"] * bool(required)
    kind = "of the changed exam passed" if changed else "passed besides" if required else "passed"
    parts += [f"{count(further, 'test')} {kind}"] * (further > 0)
    skipped = [test for test in report.having("skipped") if test not in original.tests]
    parts += [f"{len(skipped)} more skipped: {some(skipped, 3)}"] * bool(skipped and not changed)
    parts += [f"{some(sorted(old_failures), 3)} failed as on the base"] * bool(old_failures)
    shows_nothing = bool(old_failures) and not report.having("passed")
    detail = f"{after.check}: {', and '.join(parts) or 'no test ran, as on the base'}"
    return Gate("checks", "notice" if shows_nothing else "passed", detail)


def _failing_as_before(baseline: Baseline, before: Result, after: Result) -> set[str]:
    """A test that now fails in another way was touched by the change, and is no longer the base's fault."""

    def cause(result: Result, test: str) -> str:
        message = result.report.messages.get(test) if result.report else None
        return signature(replace(result, report=Report({test: "failed"}, {test: message}))) if message else ""

    flaky = {test for flake in baseline.flakes for test in flake.tests}
    both = set(before.failed_tests) & set(after.failed_tests)
    return {test for test in both if test in flaky or cause(before, test) == cause(after, test)}


def _is_all_skipped(report: Report, file: str) -> bool:
    return {status for test, status in report.tests.items() if test.partition("::")[0] == file} == {"skipped"}


def _is_alike(before: Result, after: Result) -> bool:
    if before.is_green or after.code is None:
        return False
    return before.code == after.code and signature(before) == signature(after)


def _sorted_out(failed: list[str], before: Result, after: Result) -> str:
    was = before.report.tests if before.report and before is not after else {}
    broken = [test for test in failed if was.get(test) == "passed"]
    others = [test for test in failed if was.get(test) != "passed"]
    parts = [f"{count(len(broken), 'test')} broke that passed on the base: {some(broken, 3)}"] * bool(broken)
    return "; ".join(parts + [f"{count(len(others), 'test')} failed: {some(others, 3)}"] * bool(others))


def not_passed(before: Report, after: Report) -> list[str]:
    """The tests that had to pass and did not."""
    passed = after.having("passed")
    passed_files = {test.partition("::")[0] for test in passed}
    # An id may hold an address or a time. Then a passing test of the same family stands in for it.
    spare = Counter(_family(test) for test in passed if test not in before.tests)
    unmet = [test for test in after.having("missing") if test not in before.tests]
    for test, status in before.tests.items():
        if status == "skipped" or after.tests.get(test) == "passed":
            continue
        if "::" not in test:  # a file or a folder that did not load on the base
            prefix = "" if test == "." else f"{test}/"
            if test in passed_files or any(file.startswith(prefix) for file in passed_files):
                continue
            if test not in after.tests and test.endswith(".py") and not matches(TEST_FILES, test):
                continue  # a module that was searched for doctests, and has none
        elif test not in after.tests and spare[_family(test)] > 0:
            spare[_family(test)] -= 1
            continue
        unmet.append(test)
    return unmet


def _family(test: str) -> str:
    file, _, name = test.partition("::")
    return f"{file}::" + re.sub(r"\[.*\]|[0-9a-f-]*\d[0-9a-f.:-]*", "", name)
