from dataclasses import dataclass

import pytest

from loopwright.core.loop import Check
from loopwright.verify import exam
from loopwright.verify.baseline import Baseline
from loopwright.verify.checks import Result
from loopwright.verify.runners.base import Report
from loopwright.workspace.repo import Repo


@dataclass
class Inspected:
    repo: Repo
    tree: str
    exam: exam.Exam

    @property
    def verdict(self):
        found = self.exam
        return "changed" if found.changed else "added" if found.added else "source" if found.source else "same"

    def text(self, path, edits):
        tree = self.repo.edited(self.tree, {edit.path: edit.original for edit in edits})
        return self.repo.read([self.repo.files(tree).get(path)])[0].decode()

    def shipped(self, path):
        return self.text(path, self.exam.changed)

    def original(self, path):
        return self.text(path, self.exam.changed + self.exam.added)


@pytest.fixture
def inspect(user, monkeypatch, tmp_path):
    """An edit is a file's new content, None to delete it, or a pair of what to replace and with what."""
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(user.state))

    def inspect(files, edits, red="pytest", green=None, tests=(), may_edit=()):
        project = user.project(files)
        repo = Repo(project.path)
        base = repo.resolve("HEAD")
        entries = {}
        for path, edit in edits.items():
            if isinstance(edit, tuple):
                assert edit[0] in files[path]
                edit = files[path].replace(*edit, 1) if edit[0] else files[path] + edit[1]
            content = edit.encode() if isinstance(edit, str) else edit
            entries[path] = None if edit is None else repo.store(content, "100644")
        tree = repo.edited(base, entries)
        report = Report(dict.fromkeys(tests, "failed")) if tests else None
        results = [Result(Check(red), 1, str(tmp_path / "log"), report)]
        results += [Result(Check(green), 0, str(tmp_path / "log"), None)] if green else []
        return Inspected(repo, tree, exam.inspect(repo, base, repo.changes(base, tree), Baseline(results), may_edit))

    return inspect
