"""A pytest plugin that reports each test. It runs in the project's Python, 3.8 or later."""

from __future__ import annotations

import os
import time
from typing import Any

import pytest
from loopwright_session import Selection, Session, claim  # type: ignore[import-not-found]

NOTHING_COLLECTED = 5
QUIET_SECONDS, QUIET_SHARE = 0.25, 0.1
"""Failures come in clusters, so a run goes on until it has passed tests for this long, and this share of its time."""
WORTH_CUTTING_SECONDS, WORTH_CUTTING_SHARE = 2.0, 1 / 3


def pytest_configure(config: Any) -> None:
    if folder := claim():
        # Every test must be seen, so neither `-x` nor one broken import may end the session.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(reporter := Reporter(folder, _root(config)))
        if os.path.exists(os.path.join(folder, "may-cut")) and int(pytest.__version__.partition(".")[0]) >= 7:
            config.pluginmanager.register(Cutter(reporter))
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


class Cutter:
    """Ends a long red run once its first failures are known. The tests that it did not reach stay `missing`."""

    def __init__(self, reporter: Reporter) -> None:
        self.reporter, self.ended = reporter, 0
        self.failed_at: float | None = None

    def pytest_collection_finish(self, session: Any) -> None:
        self.began = time.monotonic()

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.failed_at = time.monotonic()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Any:  # under xdist only the workers get here, so nothing is cut
        yield
        self.ended += 1
        session, now = item.session, time.monotonic()
        seconds, left = now - self.began, len(session.items) - self.ended
        is_quiet = self.failed_at is not None and now - self.failed_at >= max(QUIET_SECONDS, QUIET_SHARE * seconds)
        is_long = left * seconds / self.ended > WORTH_CUTTING_SECONDS
        if is_quiet and is_long and left >= WORTH_CUTTING_SHARE * len(session.items):
            session.shouldfail = "stopping after the first failures"
            self.reporter.session.write(cut=True)
            for later in filter(_is_marked_to_skip, session.items[self.ended :]):
                self.reporter.record(later.nodeid, "skipped")


def _is_marked_to_skip(item: Any) -> bool:
    """Whatever the test does, it would be reported as skipped. In doubt it is not, and so it has to pass."""
    try:
        from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

        for mark in (*item.iter_markers("skipif"), *item.iter_markers("xfail")):
            # A string is evaluated as its test starts, so the tests before it may change the answer.
            if not all(isinstance(each, (int, type(None))) for each in (*mark.args, mark.kwargs.get("condition"))):
                return False
        xfail = evaluate_xfail_marks(item)
        never_fails = xfail and not xfail.strict and not xfail.raises and not item.config.option.runxfail
        return bool(evaluate_skip_marks(item) or never_fails)
    except (Exception, pytest.fail.Exception):
        return False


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
