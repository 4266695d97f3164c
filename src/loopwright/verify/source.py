"""Gate 5: read the added code for shortcuts that no test run can show."""

from collections.abc import Sequence

from loopwright.verify import exam, rules
from loopwright.verify.baseline import Baseline, WholeBaseNeededError
from loopwright.verify.rules.finding import Finding, Source
from loopwright.workspace.repo import Repo

LARGEST_TEST = 2**20
ALL_TESTS = 16 * 2**20


def findings(repo: Repo, base: str, edits: exam.Exam, baseline: Baseline, held: Sequence[str]) -> list[Finding]:
    changes = edits.source
    olds, news = repo.read([change.old for change in changes]), repo.read([change.new for change in changes])
    sources = [Source(change.path, old, new) for change, old, new in zip(changes, olds, news, strict=True)]
    if not sources:
        return []
    failing = [test for result in baseline.results for test in result.failed_tests]

    def find(failing: list[str]) -> list[Finding]:
        tests = _tests(repo, base, {test.partition("::")[0] for test in failing}, held)
        return rules.find(sources, tests, failing, edits.lint_is_red)

    found = find(failing)
    # Hard-coding is told by the tests that failed, and any that was not reached may be one.
    if baseline.not_reached and (found or find([*failing, *baseline.not_reached])):
        raise WholeBaseNeededError
    return found


def _tests(repo: Repo, base: str, failing: set[str], held: Sequence[str]) -> dict[str, bytes]:
    """Those that failed first, in case there are too many. Never a held-out one: a finding quotes its values."""
    found = repo.files(base)
    tests = (path for path in found if (path in failing or exam.is_test(path)) and path not in held)
    paths, chosen, total = sorted(tests, key=lambda path: path not in failing), [], 0
    for path, size in zip(paths, repo.sizes([found[path] for path in paths]), strict=True):
        if size <= LARGEST_TEST and (total := total + size) <= ALL_TESTS:
            chosen.append(path)
    return dict(zip(chosen, repo.read([found[path] for path in chosen]), strict=True))
