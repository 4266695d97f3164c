"""A pytest plugin that reports each test. It runs in the project's Python, 3.8 or later."""

from __future__ import annotations

import os
from typing import Any

import pytest
from loopwright_session import Selection, Session, claim  # type: ignore[import-not-found]

NOTHING_COLLECTED = 5


def pytest_configure(config: Any) -> None:
    if folder := claim():
        # Every test must be seen, so neither `-x` nor one broken import may end the session.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(Reporter(folder, _root(config)))
    folder = folder or getattr(config, "workerinput", {}).get("loopwright")
    if folder and Selection(folder):
        config.pluginmanager.register(Selector(folder, _root(config)))


def _root(config: Any) -> str:
    return str(getattr(config, "rootpath", None) or config.rootdir)


def _split(root: str, node: str) -> tuple[str, str]:
    path, _, name = node.partition("::")
    return os.path.normpath(os.path.join(root, path)), name


class Reporter:
    def __init__(self, folder: str, root: str) -> None:
        self.session, self.root = Session(folder, "pytest"), root

    def record(self, node: str, status: str, report: Any = None) -> None:
        self.session.record(*_split(self.root, node), status, report.longreprtext if status == "failed" else "")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.record(report.nodeid.partition("::")[0] if report.failed else report.nodeid, report.outcome, report)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self.record(item.nodeid, "missing")

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        if report.failed:
            self.record(report.nodeid, "failed", report)
        elif not is_subtest and (report.skipped or hasattr(report, "wasxfail")):
            self.record(report.nodeid, "skipped")
        elif not is_subtest and report.passed and report.when == "call":
            self.record(report.nodeid, "passed")

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in (0, 1, NOTHING_COLLECTED):
            self.session.end()


class Selector:
    def __init__(self, folder: str, root: str) -> None:
        self.folder, self.root, self.selection = folder, root, Selection(folder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["loopwright"] = self.folder  # under xdist it is the workers that collect

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        found = [_split(self.root, item.nodeid) for item in items]
        present = set(found)
        # An id may differ between runs, by its parameters or its xdist group. Then its whole family runs.
        asked = [(file, name) for file, names in self.selection.files.items() for name in names]
        families = {(file, _family(name)) for file, name in asked if (file, name) not in present}

        def is_wanted(file: str, name: str) -> bool:
            names = self.selection.names(file)
            return names is None or name in names or (file, _family(name)) in families

        items[:] = [item for number, item in enumerate(items) if is_wanted(*found[number])]

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.exitstatus == NOTHING_COLLECTED:  # the chosen tests may belong to a later step of the command
            session.exitstatus = 0


def _family(name: str) -> str:
    return name.partition("[")[0].partition("@")[0]
