"""Gate 3: hold a candidate's result against the base's."""

import re
from collections import Counter

from loopwright.core.records import Gate
from loopwright.core.text import count, some
from loopwright.verify.baseline import Baseline
from loopwright.verify.checks import Result
from loopwright.verify.runners.base import Report


def compare(baseline: Baseline, before: Result, after: Result) -> Gate:
    check = after.check
    if baseline.tolerates(before) and not after.is_green:
        old, new = before.findings(), after.findings()
        no_worse = new <= old and after.code == before.code
        detail = f"{check} was red already: {count(old, 'finding')} before, {new} now"
        return Gate("checks", "notice" if no_worse else "failed", detail)
    if failed := after.failed_tests:
        return Gate("checks", "failed", f"{check}: {count(len(failed), 'test')} failed: {some(failed, 3)}")
    if after.code != 0:
        return Gate("checks", "failed", f"{check} " + ("hung" if after.code is None else f"exited {after.code}"))
    if (before.report and not after.report) or (after.report and not after.report.complete):
        return Gate("checks", "failed", f"{check} exited 0 without a complete test report: the tests must all run")
    if not after.report:
        return Gate("checks", "passed", f"{check} exited 0 (judged by its exit code: it gives no test report)")
    original = before.report or Report()
    if unmet := not_passed(original, after.report):
        listed = some([f"{test} ({after.report.tests.get(test, 'missing')})" for test in unmet], 3)
        return Gate("checks", "failed", f"{check}: every original test must run and pass, and these did not: {listed}")
    required = sum(status != "skipped" for test, status in original.tests.items() if "::" in test)
    further = len(after.report.having("passed")) - required
    parts = [f"{required} of {required} original tests passed"] * bool(required)
    parts += [f"{count(further, 'test')} passed that did not run on the base"] * (further > 0)
    return Gate("checks", "passed", f"{check}: {', and '.join(parts) or 'no test ran, as on the base'}")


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
        elif test not in after.tests and spare[_family(test)] > 0:
            spare[_family(test)] -= 1
            continue
        unmet.append(test)
    return unmet


def _family(test: str) -> str:
    file, _, name = test.partition("::")
    return f"{file}::" + re.sub(r"\[.*\]|[0-9a-f-]*\d[0-9a-f.:-]*", "", name)
