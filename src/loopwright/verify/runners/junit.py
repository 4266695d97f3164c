"""Any other runner, through the JUnit XML that the check says it writes."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from loopwright.core.errors import LoopwrightError
from loopwright.verify.runners.base import Outcome, Probe, Report, Runner


class JUnit(Runner):
    name = "junit"

    def arm(self, probe: Probe, env: dict[str, str]) -> None:
        if probe.junit and not Path(os.path.normpath(probe.cwd / probe.junit)).is_relative_to(probe.worktree):
            raise LoopwrightError(
                f"The JUnit file {probe.junit} is outside the repository.", "Give its path from the check's folder."
            )
        for stale in _written(probe):
            stale.unlink()

    def read(self, probe: Probe, report: Report) -> bool:
        written = _written(probe)
        outcomes: dict[str, list[Outcome]] = defaultdict(list)
        for path in written:
            try:
                for test, outcome in _cases(path, probe):
                    outcomes[test].append(outcome)
            except (SyntaxError, ValueError, LookupError, OSError):  # cut short, or not JUnit
                report.complete = False
        for test in sorted(outcomes):
            report.add_namesakes(test, outcomes[test])
        report.can_select &= not written
        return bool(written)


def _written(probe: Probe) -> list[Path]:
    """Never a file that a link leads to outside the worktree."""
    if not probe.junit:
        return []
    found = (probe.cwd / path for path in sorted(glob.glob(probe.junit, root_dir=probe.cwd, recursive=True)))
    return [path for path in found if path.is_file() and path.resolve().is_relative_to(probe.worktree)]


def _cases(path: Path, probe: Probe) -> Iterator[tuple[str, Outcome]]:
    from xml.etree import ElementTree

    from junitparser import Skipped, TestCase

    # The tree is walked here, since some runners nest suites and some put cases outside any.
    root = ElementTree.parse(path).getroot()
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError(root.tag)
    for suite, element in ((parent, child) for parent in root.iter() for child in parent.findall("testcase")):
        case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
        file, group = element.get("file") or suite.get("file"), case.classname or suite.get("name") or "tests"
        name = case.name or "(no name)"
        test = probe.test_id(str(probe.cwd / file), f"{group}::{name}") if file else f"{group}::{name}"
        if faults := [result for result in case.result if not isinstance(result, Skipped)]:
            said = "\n".join(filter(None, (text for fault in faults for text in (fault.message, fault.text))))
            yield test, ("failed", said.replace(f"{probe.worktree}/", "") or "It failed without a message.")
        else:
            has_run = not case.result and element.get("status") not in ("notrun", "disabled", "skipped")
            yield test, ("passed" if has_run else "skipped", "")
