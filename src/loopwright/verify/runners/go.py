"""go test, through `-exec` in GOFLAGS. Unlike `-json` or `-v` there, it changes nothing for `go vet` or `go build`."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from loopwright.verify.runners.base import Canary, Probe, Report, Runner, encoded, source

NOT_BUILT = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")
ERROR = re.compile(r"(?:vet: )?\S.*\.go:\d+(?::\d+)?: ")
ERRORS_KEPT = 20


class Go(Runner):
    name = "go"

    def arm(self, probe: Probe, env: dict[str, str]) -> None:
        # GOFLAGS is set wherever there is a module. It has no way to escape a quote.
        if "GOFLAGS" in env and "-exec" not in env["GOFLAGS"] and not re.search("['\"]", str(probe.reports)):
            wrapper = probe.wrapper("go-exec", "loopwright_go.py")
            env["GOFLAGS"] = f"""-count=1 '-exec="{wrapper}"' {env["GOFLAGS"]}"""

    def read(self, probe: Probe, report: Report) -> bool:
        has_run = super().read(probe, report)
        if not (probe.reports / "bin/go-exec").exists():
            return has_run
        # A package that does not build never reaches the wrapper, so only the log tells of it.
        broken, errors = _build_failures(probe.log)
        modules = _modules(probe.worktree) if broken else {}
        for package in broken:
            module = max((name for name in modules if f"{package}/".startswith(f"{name}/")), key=len, default=None)
            folder = modules[module] / package[len(module) + 1 :] if module else None
            if folder and any(folder.glob("*_test.go")):
                said = errors.get(package) or [line for lines in errors.values() for line in lines]
                message = "\n".join(sorted(set(said))) or "It does not build."
                report.add(probe.test_id(str(folder), ""), "failed", message)
                has_run = True
        return has_run

    def canary(self, worktree: Path, file: str, beside: Sequence[str], word: str) -> Canary | None:
        # A file that holds a test that ran is not behind a build tag.
        names = "|".join(re.escape(re.split("[/ ]", name)[0]) for name in beside)
        declaration = re.compile(rf"(?m)^func (?:{names})\(\w+ (\*(?:\w+\.)?T)\)")
        texts = {path: source(path) for path in (worktree / file).glob("*_test.go")}
        # Tests run file by file, and those outside the package last.
        last_first = sorted(
            texts, key=lambda p: (bool(re.search(r"(?m)^package \w+_test\b", texts[p])), p), reverse=True
        )
        for path in last_first:
            if found := declaration.search(texts[path]):
                name = f"Test{word.title()}"
                body = 'if got := len(t.Name()); got != 0 {\n\t\tt.Errorf("got %d, want 0", got)\n\t}'
                added = f"\nfunc {name}(t {found[1]}) {{\n\t{body}\n}}\n"
                return Canary(os.path.relpath(path, worktree), encoded(texts[path] + added), [name])
        return None


def _build_failures(log: Path) -> tuple[list[str], dict[str, list[str]]]:
    broken, errors, package = [], defaultdict[str, list[str]](list), ""
    for line in _console(log):
        if found := NOT_BUILT.match(line):
            broken.append(found[1])
        elif found := re.match(r"# \[?([^\s\]]+)", line):
            package = found[1].removesuffix("_test")
        elif package and ERROR.match(line) and len(errors[package]) < ERRORS_KEPT:
            errors[package].append(line.rstrip())
    return broken, errors


def _console(log: Path) -> Iterator[str]:
    if not log.exists():
        return
    with log.open(errors="replace") as file:
        while line := file.readline(4096):
            if line.startswith('{"'):  # the command asked for -json
                with suppress(ValueError, RecursionError):
                    line = str(json.loads(line).get("Output", ""))
            yield line


def _modules(worktree: Path) -> dict[str, Path]:
    declared = ((re.search(r'(?m)^module\s+"?([^\s"]+)', source(path)), path) for path in worktree.rglob("go.mod"))
    return {found[1]: path.parent for found, path in declared if found}
