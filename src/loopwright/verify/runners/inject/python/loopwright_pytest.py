"""A pytest plugin that reports each test as a line of JSON. It runs in the project's Python, 3.8 or later."""

from __future__ import annotations

import json
import os
import tempfile
from typing import Any


def pytest_configure(config: Any) -> None:
    # Taken out of the environment, so that xdist workers and a pytest that a test starts stay silent.
    folder = os.environ.pop("LOOPWRIGHT_PYTEST_REPORTS", None)
    if folder:
        # Every test must be seen, so neither `-x` nor one broken import may end the session.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(Reporter(folder, str(config.rootpath)))


class Reporter:
    def __init__(self, folder: str, root: str) -> None:
        self.file = tempfile.mkstemp(".jsonl", "pytest-", folder)[0]
        self.root = root
        self.write(start=True)

    def write(self, **fields: Any) -> None:
        os.write(self.file, json.dumps(fields).encode() + b"\n")

    def record(self, node: str, status: str, report: Any = None) -> None:
        path, _, name = node.partition("::")
        message = report.longreprtext[-20000:] if status == "failed" else ""
        self.write(file=os.path.join(self.root, path), name=name, status=status, message=message)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.record(report.nodeid, report.outcome, report)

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
        if exitstatus in (0, 1, 5):
            self.write(end=True)
