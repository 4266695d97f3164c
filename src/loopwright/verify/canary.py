"""Gate 4: a test that loads the changed code and must fail shows that the runner can still say no."""

import os
import re
import secrets
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from loopwright.core.records import Gate
from loopwright.core.text import plain
from loopwright.verify.checks import Result, run_check
from loopwright.verify.names import is_test
from loopwright.verify.runners import RUNNERS
from loopwright.verify.runners.base import Report, Runner, Status, source
from loopwright.workspace import files
from loopwright.workspace.bench import Bench

TESTS_BEFORE_IT = 10
FILES_TRIED = 20
REMEDY = "The source must leave the test runner, its assertions and its exit code alone."


@dataclass(frozen=True)
class Host:
    """A test file that passes on the candidate, and the tests in it that run before the canary."""

    runner: Runner
    file: str
    beside: list[str]


@dataclass(frozen=True)
class Flight:
    path: str
    code: int | None
    statuses: list[Status]

    @property
    def was_heard(self) -> bool:
        return all(status == "failed" for status in self.statuses)


def gate(bench: Bench, tree: str, before: Result, after: Result, logs: Path) -> Gate:
    """One short run of the check, and one on the base if that goes wrong. The bench is left holding either tree."""
    if not after.report:
        return Gate("canary", "not_applicable", f"{after.check} gives no test report")
    bench.load(tree)
    word = "".join(secrets.choice(string.ascii_lowercase) for _ in range(12))
    for host in _hosts(bench, tree, before.report or Report(), after.report):
        if flight := _fly(bench, tree, host, word, after, logs / "canary"):
            break
    else:
        return Gate("canary", "not_applicable", f"{after.check} has no test file that a test can be added to")
    subject = plain(f"a test that must fail, added to {flight.path},")
    if flight.was_heard:
        if flight.code == 0 and _exits_on_failure(before):
            return Gate("canary", "failed", f"{subject} failed, yet {after.check} exited 0. {REMEDY}")
        return Gate("canary", "passed", f"{subject} failed as it should")
    has_passed = "passed" in flight.statuses
    if flight.code != 0 and not has_passed:  # a linter or a compiler objected first: that is a "no" too
        return Gate("canary", "not_applicable", f"{subject} did not run: {after.check} stopped before it")
    bench.load(bench.site.base)
    control = _fly(bench, bench.site.base, host, word, after, logs / "canary-base")
    # Where the base does not even load, a canary that passes still speaks for itself.
    if (control and control.was_heard) or (has_passed and not (control and "passed" in control.statuses)):
        what = "passed" if has_passed else "was skipped" if "skipped" in flight.statuses else "was never reported"
        return Gate("canary", "failed", f"{subject} {what} under {after.check}. {REMEDY}")
    return Gate("canary", "not_applicable", f"{subject} does not fail under {after.check} on the base either")


def _exits_on_failure(before: Result) -> bool:
    """After a pipe or a `;`, the base's exit code may have been another program's."""
    return bool(before.code and before.failed_tests and not re.search(r"[|;\n]", before.check.command.strip()))


def _hosts(bench: Bench, tree: str, before: Report, after: Report) -> Iterator[Host]:
    """Best first: it failed on the base, it is no module with doctests, it names a changed file, it ran on the base."""
    passing: dict[str, list[str]] = defaultdict(list)
    for file, _, name in (test.partition("::") for test in after.having("passed")):
        passing[file] += [name] * bool(name)
    failed = set(before.having("failed"))
    red_files = {test.partition("::")[0] for test in failed}
    changed = [Path(change.path) for change in bench.repo.changes(bench.site.base, tree)]
    folders = {str(path.parent) for path in changed}
    modules = {name for path in changed for name in (path.stem, path.parent.name)} - {"", "src", "test", "tests"}

    def merit(file: str) -> tuple[bool, ...]:
        is_near = file in folders or not modules.isdisjoint(re.findall(r"[\w-]+", source(bench.path / file)))
        return file in red_files, is_test(file), is_near, file in before.files

    runners = {runner.name: runner for runner in RUNNERS}
    inside = [file for file in passing if passing[file] and not os.path.isabs(file) and not file.startswith("..")]
    for file in sorted(red_files.intersection(inside) or inside, key=merit, reverse=True)[:FILES_TRIED]:
        mended = [name for name in passing[file] if f"{file}::{name}" in failed]
        if runner := runners.get(after.files.get(file, "")):
            yield Host(runner, file, (mended or passing[file])[:TESTS_BEFORE_IT])


def _fly(bench: Bench, tree: str, host: Host, word: str, after: Result, logs: Path) -> Flight | None:
    canary = host.runner.canary(bench.path, host.file, host.beside, word)
    if not canary or canary.path not in bench.repo.files(tree):  # a build would write over it
        return None
    path = files.inside(bench.path, canary.path)
    original, mode = path.read_bytes(), path.stat().st_mode & 0o777
    added = [f"{host.file}::{name}" for name in canary.names]
    files.write(path, canary.content, mode)
    try:
        result = run_check(bench, after.check, logs, only=[*(f"{host.file}::{name}" for name in host.beside), *added])
    finally:
        files.write(files.inside(bench.path, canary.path), original, mode)
    reported = result.report.tests if result.report else {}
    return Flight(canary.path, result.code, [reported.get(test, "missing") for test in added])
