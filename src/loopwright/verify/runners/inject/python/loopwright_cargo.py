"""Stands first on PATH as `cargo`, and reads what `cargo test` prints."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from loopwright_child import Child, become, show  # type: ignore[import-not-found]
from loopwright_session import Selection, Session, claim  # type: ignore[import-not-found]

COLOUR = re.compile(r"\x1b(?:\[[\d;]*m|\(B)")
HEADER = re.compile(r" +(?:Running .*?\.rs \((.+)\)|Doc-tests (\S+))\n")
# Not anchored: with --nocapture, a test's own output may come before and after it on the line.
TEST = re.compile(
    r"test ([\w:#]+|\S.*? - .*?\(line \d+\))( - should panic| - compile fail)?(?: - compile)? \.\.\. (\w*)"
)
SECTION = re.compile(r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- .+ stdout ----$|^failures:$)", re.MULTILINE)
FAILURES = re.compile(r"^failures:\n((?: {4}.+\n)+)\ntest result: ", re.MULTILINE)
NOT_BUILT = re.compile(
    r'^error: (?:could not compile|failed to run custom build.* for) `(.+?)`(?: \(test "(.+)"\))?', re.M
)
LINE_NUMBER = re.compile(r"(?: -)? \(line \d+\)")
# These hide the names of tests or of targets.
VOLUME = re.compile(r"-q|--quiet|-v+|--verbose|--format=terse")
TAKES_A_VALUE = ("--color", "--config", "-Z", "-C")


class Workspace:
    def __init__(self, cargo: list[str], args: list[str]) -> None:
        manifest = re.search(r"--manifest-path[=\0]([^\0]+)", "\0".join(args))
        asked = [*cargo, "metadata", "--no-deps", "--offline", "--format-version=1"]
        asked += ["--manifest-path", manifest[1]] if manifest else []
        about = json.loads(subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True).stdout)
        self.root: str = about["workspace_root"]
        self.targets = [(package["name"], target) for package in about["packages"] for target in package["targets"]]
        manifests = (Path(package["manifest_path"]).read_bytes() for package in about["packages"])
        self.has_own_harness = any(re.search(rb"(?m)^[^\S\n]*harness\s*=\s*false", _tests_only(m)) for m in manifests)

    def source_of(self, executable: str | None, library: str | None) -> str | None:
        """The target's file. The header gives it from its package's folder, without saying which package."""
        found = [t["src_path"] for _, t in self.targets if t["doctest"] and t["name"].replace("-", "_") == library]
        with suppress(OSError):
            first = executable and re.search(r": ((?:\\ |\S)+)", Path(f"{executable}.d").read_text(errors="replace"))
            if first:
                path = os.path.normpath(os.path.join(self.root, first[1].replace("\\ ", " ")))
                found = [path for _, target in self.targets if os.path.normpath(target["src_path"]) == path]
        return os.path.normpath(found[0]) if found else None

    def hidden_by(self, package: str, test: str) -> str:
        """A library that does not build hides every test, and may hold none itself. So the workspace stands for it."""
        found = (t["src_path"] for name, t in self.targets if (name, t["name"], t["kind"]) == (package, test, ["test"]))
        return next(found, self.root)


def _tests_only(manifest: bytes) -> bytes:
    return re.sub(rb"(?ms)^\[\[bench\]\].*?(?=^\[|\Z)", b"", manifest)


class Target:
    def __init__(self, file: str, executable: str | None) -> None:
        self.file, self.executable = file, executable
        self.lines: list[str] = []

    def report(self, session: Session) -> bool:
        """False if it ended before its summary."""
        text = "".join(self.lines)
        begun = len(re.findall(r"(?m)^running \d+ tests?$", text))
        has_ended = len(re.findall(r"test result: \w+\. \d+ passed", text)) >= begun
        failed = {line.strip() for listed in FAILURES.findall(text) for line in listed.splitlines()}
        messages = dict(SECTION.findall(text))
        found = {name: (kind, word) for name, kind, word in TEST.findall(SECTION.sub("", text))} if begun else {}
        if begun > 1 and self.executable:  # a test ran another suite, which printed among the results
            own = subprocess.run([self.executable, "--list"], capture_output=True, text=True, errors="replace").stdout
            found = {name: result for name, result in found.items() if f"\n{name}: test\n" in f"\n{own}"}
        for name, (kind, word) in found.items():
            status = "skipped" if word == "ignored" else "passed" if has_ended or word == "ok" else "missing"
            status = "failed" if name in failed or word == "FAILED" else status
            # With its kind in the name, a test that is turned into `should_panic` goes missing.
            message = messages.get(name) or (_panic(name, text) if status == "failed" else "")
            message = re.sub(r"(?m)^note: run with `RUST_BACKTRACE.*", "", message)  # only the first to panic says it
            session.record(self.file, LINE_NUMBER.sub("", name) + kind, status, message.strip())
        return has_ended


def _panic(name: str, text: str) -> str:
    found = re.search(rf"thread '{re.escape(name)}'.*\n(?:(?!test |note: |FAILED).+\n)*", text)
    return found[0] if found else "It failed without a message."


def filters(selection: Selection, theirs: list[str]) -> list[str]:
    if not selection or not all(selection.files.values()):
        return []
    names = {re.sub(r"( - should panic)?( #\d+)?$", "", name) for names in selection.files.values() for name in names}
    # rustdoc splits its arguments at spaces, so a doctest is chosen by one word: its item, or else its file.
    words = {name.split(" - ")[:2][-1].split()[0] if " - compile" not in name else name.split()[0] for name in names}
    return sorted(words) + ["--exact"] * (words == names and "--exact" not in theirs)


def subcommand(args: list[str]) -> int | None:
    for place, arg in enumerate(args):
        if not arg.startswith(("-", "+")) and not (place and args[place - 1] in TAKES_A_VALUE):
            return place
    return None


def run(argv: list[str], workspace: Workspace, session: Session) -> int:
    child, building, targets = Child(argv), list[str](), list[Target]()
    for line in child.lines():
        text = COLOUR.sub("", line)
        header = HEADER.search(text)
        if header and (file := workspace.source_of(header[1], header[2])):
            targets.append(Target(file, header[1]))
        (targets[-1].lines if targets else building).append(text)
        is_cargos = bool(header) or text.startswith("error: ") or not (targets or text.startswith('{"reason"'))
        show(line, to_stderr=is_cargos)
    code, built = child.wait(), "".join(building)
    errors = re.findall(r"(?m)^error(?:\[\w+\])?: (?!could not compile).*\n(?:(?!error|warning).+\n)*", built)
    for package, test in NOT_BUILT.findall(built) if code else ():
        session.record(workspace.hidden_by(package, test), "", "failed", "\n".join(sorted(set(errors))))
    endings = [target.report(session) for target in targets]
    has_run = any(line.startswith("running ") for target in targets for line in target.lines)
    if all(endings) and (has_run or not code):
        session.end()
    return int(code)


def main(own_folder: str, *words: str) -> int:
    os.environ["PATH"] = os.pathsep.join(path for path in os.get_exec_path() if path != own_folder)
    args = list(words)
    place = subcommand(args)
    is_test = place is not None and args[place] in ("test", "t")
    is_unreadable = any(re.fullmatch(r"--no-run|--list|-h|--help|(--format=)?(json|junit)", arg) for arg in args)
    folder = claim() if is_test and not is_unreadable else None
    if not folder:
        become(["cargo", *args])
    try:
        workspace = Workspace(["cargo", *(arg for arg in args[:1] if arg.startswith("+"))], args)
    except ValueError:  # cargo will say what is wrong with the manifest
        become(["cargo", *args])
    args = "\0".join(args).replace("--format\0terse", "--format=terse").split("\0")
    args = [arg for arg in args if not VOLUME.fullmatch(arg)]
    split = args.index("--") if "--" in args else len(args)
    ours, theirs = args[:split], args[split + 1 :]
    ours += ["--no-fail-fast"] * ("--no-fail-fast" not in ours)
    selects = not workspace.has_own_harness  # which might refuse the names
    theirs += filters(Selection(folder), theirs) if selects else []
    os.environ |= {"CARGO_TERM_QUIET": "false", "CARGO_TERM_VERBOSE": "false"}
    return run(["cargo", *ours, "--", *theirs], workspace, Session(folder, "cargo", selects))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
