"""Report each test that unittest's text runner runs. It runs in the project's Python, 3.8 or later."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loopwright_session import Selection, Session, claim  # type: ignore[import-not-found]

OUTCOMES = {
    "addSuccess": "passed", "addFailure": "failed", "addError": "failed", "addSubTest": "failed",
    "addSkip": "skipped", "addExpectedFailure": "skipped", "addUnexpectedSuccess": "failed",
}  # fmt: skip
FIXTURE = re.compile(r"(?:setUp|tearDown)(?:Class|Module) \((.+)\)")


class Watcher:
    def __init__(self) -> None:
        self.folder: str | None = None
        self.session: Session | None = None
        self.is_running = False

    def begin(self) -> bool:
        """False inside a test, be it one of unittest's or of another runner's."""
        if self.is_running or "PYTEST_CURRENT_TEST" in os.environ:
            return False
        self.folder = self.folder or claim()
        if self.folder and not self.session:
            self.session = Session(self.folder, "unittest")
        return bool(self.session)

    def run(self, run: Any, runner: Any, suite: Any) -> Any:
        assert self.folder and self.session
        session, selection = self.session, Selection(self.folder)
        if selection:
            _prune(suite, selection)
        tests = list(_leaves(suite))
        for file, name in map(_identify, tests):
            session.record(file, name, "missing")
        # Only their names are kept, since a suite frees each test once it has run.
        owners = [(f"{type(test).__module__}.{type(test).__qualname__}.", _identify(test)) for test in tests]
        del tests
        make_result = runner._makeResult
        runner._makeResult = lambda: _listen(make_result(), session, owners)
        runner.failfast, self.is_running = False, True
        try:
            result = run(runner, suite)
        finally:
            del runner._makeResult
            self.session, self.is_running = None, False
        session.end()
        if selection:  # the chosen tests may belong to a later step of the command, and running none exits 5
            result.testsRun = result.testsRun or 1
        return result


def watch(program: Any, runner: Any) -> None:
    watcher, create_tests, run = Watcher(), program.createTests, runner.run

    def begin_then_load(self: Any, *args: Any, **options: Any) -> Any:
        if self.testRunner is None:  # another runner might never end the report
            watcher.begin()
        return create_tests(self, *args, **options)

    program.createTests = begin_then_load
    runner.run = lambda self, test: watcher.run(run, self, test) if watcher.begin() else run(self, test)


def _listen(result: Any, session: Session, owners: list[tuple[str, tuple[str, str]]]) -> Any:
    def wrap(method: str, status: str) -> None:
        original = getattr(result, method)

        def heard(test: Any, *details: Any) -> Any:
            answer = original(test, *details)
            error = details[-1] if details else None
            if method == "addSubTest" and error is None:
                return answer
            message = "It passed, but is marked as an expected failure."
            if isinstance(error, tuple) and status == "failed":
                message = result._exc_info_to_string(error, test)
            # A fixture of a class or a module speaks for all the tests in it.
            if fixture := FIXTURE.fullmatch(test.id()):
                concerned = [found for owner, found in owners if owner.startswith(f"{fixture[1]}.")]
            else:
                concerned = [_identify(test.test_case if type(test).__name__ == "_SubTest" else test)]
            for file, name in concerned:
                session.record(file, name, status, message)
            return answer

        setattr(result, method, heard)

    for method, status in OUTCOMES.items():
        if hasattr(result, method):
            wrap(method, status)
    return result


def _is_suite(test: Any) -> bool:
    return hasattr(test, "addTest")


def _leaves(test: Any) -> Iterator[Any]:
    if _is_suite(test):
        for inner in test:
            yield from _leaves(inner)
    elif hasattr(test, "id"):
        yield test


def _prune(test: Any, selection: Selection) -> bool:
    if _is_suite(test):
        test._tests = [inner for inner in test._tests if _prune(inner, selection)]
    if _is_suite(test) or not hasattr(test, "id"):
        return True
    file, name = _identify(test)
    names = selection.names(file)
    return names is None or name in names or bool(names and not name)


def _identify(test: Any) -> tuple[str, str]:
    module = type(test).__module__
    if module == "unittest.loader":  # it stands in for a module that did not load
        path = _find(test._testMethodName)
        # Discovery imports every package. One that holds no tests will never be reported once it loads.
        is_source = os.path.isdir(path) and not any(Path(path).rglob("*test*.py"))
        return os.getcwd() if is_source else path, ""
    file = test._dt_test.filename if module == "doctest" else getattr(sys.modules.get(module), "__file__", None)
    name = test.id()
    if name.startswith(f"{module}."):
        name = name[len(module) + 1 :].replace(".", "::", 1)
    return os.path.abspath(file or module), name


def _find(module: str) -> str:
    """Loading by name keeps only the last part of it, so the rest is taken from the command."""
    named = [word[:-3].replace("/", ".") if word.endswith(".py") else word for word in sys.argv[1:]]
    parts = (word.split(".") for word in named)
    paths = [module.replace(".", "/"), *("/".join(p[: p.index(module) + 1]) for p in parts if module in p)]
    found = (os.path.join(top, path + end) for path in paths for top in sys.path for end in (".py", ""))
    return os.path.abspath(next(filter(os.path.exists, found), "."))
