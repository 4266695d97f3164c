"""`go test -exec` starts each package's test binary through this, in the package's folder."""

import mmap
import os
import re
import shutil
import sys
from collections import defaultdict

from loopwright_child import Child, become, show  # type: ignore[import-not-found]
from loopwright_session import Selection, Session, claim  # type: ignore[import-not-found]

# With -test.v=test2json the testing package marks its own lines, so a test's output is not taken for one.
MARK = "\x16"
MARKS = re.compile("[\x16\x0e\x0f]")
FRAME = re.compile(r"\s*(?:=== (\w+) *(.*)|--- (PASS|FAIL|SKIP): (.*) \([\d.]+s\)|(PASS|FAIL))\n")
STATUSES = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class Package:
    def __init__(self, session: Session, verbosity: str) -> None:
        self.session, self.verbosity, self.folder = session, verbosity, os.getcwd()
        self.current, self.has_ended = "", False
        self.running: set[str] = set()
        self.failed: list[str] = []
        self.output: dict[str, list[str]] = defaultdict(list)

    def hear(self, line: str) -> None:
        before, mark, rest = line.partition(MARK)
        frame = FRAME.fullmatch(rest) if mark else None
        text = MARKS.sub("", before if frame else line)
        self.output[self.current].append(text)
        if self.verbosity != "false":
            show(line if self.verbosity == "test2json" else MARKS.sub("", line))
        elif not (self.current in self.running and text.startswith("    ")):  # t.Log shows only on failure
            show(text)
        if frame:
            self._frame(frame)

    def _frame(self, frame: re.Match[str]) -> None:
        event, subject, outcome, name, verdict = frame.groups()
        is_quiet = self.verbosity == "false"
        if verdict:
            self.current, self.has_ended = "", True
            show(frame[0] * is_quiet)
        elif event in ("RUN", "CONT", "NAME"):
            self.current = subject
            self.running |= {subject} if event == "RUN" else set()
        elif outcome == "FAIL":  # a panic, or what an example printed, comes after this line
            self.current = name
            self.failed.append(name)
            show((frame[0] + "".join(line for line in self.output[name] if line.startswith("    "))) * is_quiet)
        elif outcome:
            self.output.pop(name, None)
            self.session.record(self.folder, name, STATUSES[outcome])
        self.running.discard(name)

    def finish(self, code: int) -> None:
        for name in self.failed:
            self._record(name, "failed")
        for name in self.running:
            self._record(name, "failed" if code and name == self.current else "missing")
        if code and not self.failed and self.current not in self.running:
            self._record("", "failed")
        # A TestMain may run nothing, for want of a service. Tests that ran on the base are then missing.
        has_declined = not code and not self.has_ended and not self.running and not self.failed
        if has_declined:
            self._record("", "skipped")
        if self.has_ended or has_declined:
            self.session.end()

    def _record(self, name: str, status: str) -> None:
        said = "".join(self.output[name]).rstrip()
        has_failed_part = any(other.startswith(f"{name}/") for other in self.failed)
        fallback = "A subtest failed." if has_failed_part else "It failed without a message."
        self.session.record(self.folder, name, status, said or fallback)


def marks_its_lines(binary: str) -> bool:
    """From Go 1.20 on."""
    with open(binary, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.read(4) != b"\0asm" and content.find(b"=== NAME") >= 0


def main(binary: str, *args: str) -> int:
    # What go itself would have used for a binary of another platform.
    if launcher := shutil.which(f"go_{os.environ.get('GOOS')}_{os.environ.get('GOARCH')}_exec"):
        become([launcher, binary, *args])
    flags = {name: value for name, _, value in (arg.partition("=") for arg in args)}
    runs_tests = binary.endswith(".test") and not flags.keys() & {"-test.list", "-test.fuzz", "-test.bench"}
    folder = claim() if runs_tests else None
    if not folder or not marks_its_lines(binary):
        become([binary, *args])
    session, names = Session(folder, "go"), Selection(folder).names(os.getcwd())
    if names == []:
        session.end()
        return 0
    added = ["-test.v=test2json"]
    if names:  # a -run of the user's comes later, and wins
        added.append(f"-test.run=^({'|'.join(sorted({re.split('[/ ]', name)[0] for name in names}))})$")
    kept = [arg for arg in args if arg.partition("=")[0] not in ("-test.v", "-test.failfast")]
    package, child = Package(session, flags.get("-test.v", "false")), Child([binary, *added, *kept])
    for line in child.lines():
        package.hear(line)
    package.finish(code := child.wait())
    return int(code)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
