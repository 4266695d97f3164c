"""Gate 2: the exam is the base's. Tell a change to it from an addition, and both from source."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from loopwright.core.paths import matches
from loopwright.verify.baseline import Baseline
from loopwright.verify.exam import manifests
from loopwright.workspace.repo import Change, Entry, Repo

TESTS = (
    "tests/", "test/", "__tests__/", "spec/", "testdata/", "__snapshots__/", "__mocks__/", "test_*.py",
    "*_test.py", "tests.py", "test.py", "*.test.*", "*.spec.*", "test.js", "test.mjs", "*_test.go", "*.snap",
)  # fmt: skip
SETTINGS = (
    "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "sitecustomize.py",
    "usercustomize.py", "*.pth", "pytest.py", "pytest/", "unittest.py", "unittest/", "Makefile", "GNUmakefile",
    "jest.config.*", "vitest.config.*", ".mocharc*",
)  # fmt: skip


@dataclass(frozen=True)
class Edit:
    path: str
    original: Entry | None
    """The file with this edit taken back."""
    detail: str


@dataclass
class Exam:
    changed: list[Edit] = field(default_factory=list)
    added: list[Edit] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)


def inspect(repo: Repo, changes: Sequence[Change], baseline: Baseline, may_edit: Sequence[str]) -> Exam:
    exam = Exam()
    commands = " ".join(result.check.command for result in baseline.results).split()
    scripts = {os.path.normpath(word) for word in commands}
    for change in changes:
        path = change.path
        verb = "is new" if not change.old else "was changed" if change.new else "was deleted"
        if matches(may_edit, path):
            exam.allowed.append(path)
        elif manifests.is_manifest(path):
            if restored := manifests.restore(path, *repo.read([change.old, change.new])):
                original = repo.store(restored.content, "100644") if restored.content is not None else change.old
                exam.changed.append(Edit(path, original, f"{path}: {restored.keys} {verb}"))
        elif matches(SETTINGS, path) or (change.old and (matches(TESTS, path) or path in scripts)):
            exam.changed.append(Edit(path, change.old, f"{path} {verb}"))
        elif matches(TESTS, path):
            exam.added.append(Edit(path, None, f"{path} {verb}"))
    return exam
