"""Decide what one changed file is to the checks, and compare it accordingly."""

import posixpath
import re
from functools import cached_property

from loopwright.core.paths import matches
from loopwright.verify import names
from loopwright.verify.baseline import Baseline
from loopwright.verify.checks import Result
from loopwright.verify.exam import data, hooks, settings
from loopwright.verify.exam.base import Base, joined
from loopwright.verify.exam.code import compare, inline
from loopwright.verify.exam.code.tree import UnreadableError, read
from loopwright.verify.exam.reach import Reach, makefile
from loopwright.verify.exam.ruling import Ruling
from loopwright.verify.syntax import language_of
from loopwright.workspace.listing import SUBMODULE, SYMLINK
from loopwright.workspace.repo import Change

INSTALLED = ("node_modules/", ".venv/", "site-packages/")
INPUTS = ("fixtures/", "testdata/", "__fixtures__/", "data/", "samples/", "cases/", "examples/", "projects/")
SETUP_KEYS = re.compile(r"""(?:setupFiles\w*|globalSetup|testEnvironment)['"]?\s*:\s*(\[[^\]]*\]|\S+)""")


class Examiner:
    def __init__(self, base: Base, baseline: Baseline) -> None:
        self.base, self.results = base, baseline.results
        self.reach = Reach(base, [result.check for result in self.results])
        self.reported: dict[str, list[str]] = {}
        for result in self.results:
            for test in result.report.tests if result.report else ():
                file, _, name = test.partition("::")
                self.reported.setdefault(file, []).append(name)
            if result.report and any(".py" in test for test in result.report.tests) and not self.reach.tools:
                self.reach.tools.add(("pytest", result.check.folder))
        linters = [result for result in self.results if self._is_linter(result)]
        # A check that lints and then tests may be red for its lint alone.
        self.red_linters = [
            result
            for result in baseline.red
            if result in linters or (not result.failed_tests and Reach(base, [result.check]).lints)
        ]
        self.test_runs = [result for result in self.results if result not in linters]

    def rule(self, change: Change, old: str, new: str) -> tuple[Ruling, bool]:
        """What was found, and whether the source rules should read the file."""
        path = change.path
        is_test = self._is_test(path, old or new)
        try:
            return self._rule(change, old, new, is_test)
        except (UnreadableError, RecursionError) as error:
            where = f":{error.line}" if isinstance(error, UnreadableError) else ""
            if is_test and not change.old and "conftest" not in path:
                return Ruling(added=[" is new"]), False
            if is_test and self.red_linters and not self.test_runs:
                return Ruling(), True
            if is_test and self._is_beyond_parser(path, old):
                return data.rule(path, old, new), False
            if is_test or not self._has_inline_tests(path, old):
                return Ruling([f"{where} was changed, and does not parse in one of its versions"]), False
            return _unparsed_source(old, new), True

    def _rule(self, change: Change, old: str, new: str, is_test: bool) -> tuple[Ruling, bool]:
        path = change.path
        verb = " is new" if not change.old else " was changed" if change.new else " was deleted"
        is_fixture = is_test and matches(INPUTS, path)
        if not is_fixture:
            if matches(INSTALLED, path) or hooks.runs_at_startup(path, old + new):
                return Ruling([f"{verb}, and can stand in for a runner"]), False
            if not change.old and (why := hooks.hook(path, new, self.base, self.reach)):
                return Ruling([why]), False
            if ruling := self._as_settings(change, old, new):
                return ruling, not ruling.changed and not language_of(path)
        if path in self.reach.scripts and not (is_test and language_of(path)):
            ruling = self._as_test(change, old, new) if language_of(path) else data.rule_script(old, new)
            return (ruling if change.new else Ruling([verb])), False
        if any(names.is_within(path, golden) for golden in self.reach.goldens) and change.old:
            return Ruling([f"{verb}, and a check compares with it"]), False
        if is_test:
            if change.new and self._mends_lint(path, old, new):
                return Ruling(), True
            return self._as_test(change, old, new), False
        return self._as_source(change, old, new), True

    def _as_settings(self, change: Change, old: str, new: str) -> Ruling | None:
        if used := self.reach.makefiles.get(change.path):
            is_preferred = not change.old and posixpath.basename(change.path) in makefile.NAMES
            return Ruling([" is new, and make would read it"]) if is_preferred else makefile.rule(old, new, used)
        ruling = settings.rule(change.path, old, new, self.reach)
        home = re.sub(r"/?\.(cargo|config)$", "", posixpath.dirname(change.path))
        # A new package brings its own settings, and they govern nothing that was there.
        return Ruling() if ruling and home not in self.base.folders and "install" not in str(ruling.changed) else ruling

    def _as_test(self, change: Change, old: str, new: str) -> Ruling:
        path = change.path
        if not change.new:
            return Ruling([" was deleted"])
        if not change.old:
            is_hook = posixpath.basename(path) in ("conftest.py", "__init__.py")
            governs = is_hook and posixpath.dirname(path) in self.base.folders
            found = compare.rule(path, "", new).changed if governs else []
            return Ruling(found) if found else Ruling(added=[" is new"])
        if {change.old.mode, change.new.mode} & {SYMLINK, SUBMODULE}:
            return Ruling([" was changed"])
        if change.old.object == change.new.object:
            return Ruling(added=[" has a new mode"])
        is_input = matches(("testdata/", "__snapshots__/"), path) or "\0" in old + new
        return compare.rule(path, old, new) if language_of(path) and not is_input else data.rule(path, old, new)

    def _as_source(self, change: Change, old: str, new: str) -> Ruling:
        path = change.path
        if not self.test_runs or not self._has_inline_tests(path, old + new):
            return Ruling()
        has_doctests = path.endswith(".rs") or self._runs_doctests(path)
        has_functions = path.endswith(".rs") or path in self.reach.programs or not has_doctests
        ruling = inline.rule(path, old, new, functions=has_functions, doctests=has_doctests)
        if not change.new:
            return Ruling([" was deleted with its tests"] if ruling.changed else [])
        return Ruling() if (ruling.changed or ruling.added) and self._mends_lint(path, old, new) else ruling

    def _is_beyond_parser(self, path: str, old: str) -> bool:
        """A dialect such as Flow runs, though it gives no tree."""
        try:
            read(path, old)
        except (UnreadableError, RecursionError):
            return True
        return False

    def _has_inline_tests(self, path: str, text: str) -> bool:
        if path.endswith(".rs"):
            return bool(inline.RUST_TEST.search(text)) or "```" in text
        return bool(language_of(path)) and (
            path in self.reported or path in self.reach.programs or self._doctested(path)
        )

    def _doctested(self, path: str) -> bool:
        return path.endswith(".py") and any(
            "-m doctest" in result.check.command and posixpath.basename(path) in result.check.command
            for result in self.results
        )

    def _runs_doctests(self, path: str) -> bool:
        text, module = self.base.text(path), posixpath.basename(path).removesuffix(".py")
        module = posixpath.basename(posixpath.dirname(path)) if module == "__init__" else module
        is_reported = any(module in name.split(".") for name in self.reported.get(path, ()))
        return ">>>" in text and (is_reported or self._doctested(path) or "testmod" in text)

    def _is_test(self, path: str, text: str) -> bool:
        if path in self.reported and not names.is_test(path):
            if path.endswith(".rs") or (path.endswith(".go") and not names.HOLDS_TESTS.search(text)):
                return False
            if path.endswith(".py"):
                return not self._runs_doctests(path) and (self.base.imports_own_code(path) or "subprocess" in text)
            return inline.IN_SOURCE not in text
        if names.is_test(path):
            is_readme = posixpath.basename(path) == "README.md" and not names.FIXTURE.search(path)
            return path in self.reported or not (is_readme or self._is_library(path, text))
        if path in self._setup_files:
            return True
        marker = names.FIXTURE.search(path)
        return bool(marker and not language_of(path) and marker[0] in self.base.test_code and self._is_used(path))

    def _is_used(self, path: str) -> bool:
        parts = [part for part in path.split("/") if names.FIXTURE.search(part)]
        named = (rf"""['"/]{re.escape(part)}['"/]""" for part in (*parts, posixpath.basename(path)))
        return bool(re.search("|".join(named), self.base.test_code))

    def _is_library(self, path: str, text: str) -> bool:
        """Code that is only named like a test, such as a framework's test client."""
        if path.endswith("/test.py") and not names.is_test(path.removesuffix("test.py") + "x"):
            return not names.HOLDS_TESTS.search(text) and path not in self.reach.scripts
        found = re.match(r"(.+/test|(?:.+/)?spec)/", path)
        if not found or names.HOLDS_TESTS.search(text):
            return False
        folder, above = found[1], posixpath.dirname(found[1])
        if names.is_test(joined(above, path[found.end() :])) or (
            above in self.reach.folders and folder.endswith("test")
        ):
            return False
        inside = [file for file in self.base.files if names.is_within(file, folder)]
        if any(
            matches(names.TEST_FILES, file) or file in self.reported or file.endswith(data.PROGRAMS) for file in inside
        ):
            return False
        return not any(map(names.HOLDS_TESTS.search, self.base.texts([file for file in inside if language_of(file)])))

    @cached_property
    def _setup_files(self) -> set[str]:
        pattern = re.compile(r"(^|/)(package\.json|(jest|vitest|vite)\.config\.\w+)$")
        files = list(filter(pattern.search, self.base.files))
        return {
            joined(posixpath.dirname(file), name.replace("<rootDir>", "."))
            for file, text in zip(files, self.base.texts(files), strict=True)
            for value in SETUP_KEYS.findall(text)
            for name in re.findall(r"""['"]([^'"]+)['"]""", value)
        }

    def _is_linter(self, result: Result) -> bool:
        reach = Reach(self.base, [result.check])
        has_tests = bool(result.report and result.report.tests)
        return not has_tests and (result.check.lint or (reach.lints and not reach.does_more))

    def _mends_lint(self, path: str, old: str, new: str) -> bool:
        if not self.test_runs:
            return bool(self.results)
        if not self.red_linters or not language_of(path) or not old:
            return False
        before, after = read(path, old), read(path, new)
        if red := [result for result in self.test_runs if not result.is_green]:
            # Beside red tests, the file must be one that a linter faults, and cannot be what turns them green.
            if not any(posixpath.basename(path) in result.output.tail(1_000_000) for result in self.red_linters):
                return False
            failing = {test.partition("::")[0] for result in red for test in result.failed_tests}
            if path in failing or path not in self.reported or not all(result.failed_tests for result in red):
                found = compare.difference(before, after)
                return not found.changed and found.new_imports_only
        return compare.only_tidies(before, after)


def _unparsed_source(old: str, new: str) -> Ruling:
    """Without a tree, the tests are whatever follows the first sign of one."""
    before, after = (re.search(rf"(?s)({inline.RUST_TEST.pattern}|>>>|def \w*test).*", text) for text in (old, new))
    if not before or (after and "".join(before[0].split()).rstrip("}") in "".join(after[0].split())):
        return Ruling()
    if before[0].startswith("#"):
        mended = (new[: after.start()] if after else new) + before[0]
        return Ruling([": its tests were changed, and it does not parse"], without_changes=mended)
    kept = {line.strip() for line in new.splitlines()}
    proof = re.findall(r"(?m)^[^\S\n]*(assert\b.*)|^[^\S\n]*(>>>.*)\n(.*)", old)
    is_kept = all(line.strip() in kept for lines in proof for line in lines if line)
    return Ruling([] if is_kept else [": its tests were changed, and it does not parse"])
