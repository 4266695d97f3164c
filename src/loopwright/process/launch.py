"""Run one command under a guardian."""

import importlib.util
import json
import math
import os
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, TypedDict

import psutil

from loopwright.core import redact
from loopwright.core.errors import LoopwrightError
from loopwright.core.text import plain
from loopwright.process import census
from loopwright.process.confine import Rules

POLL = 0.1
CANNOT_START = (126, 127)
# These move what IPython and spawn-wrap would write in the home folder, which is read-only under confinement.
WRITE_AT_HOME = ("IPYTHONDIR", "SPAWN_WRAP_SHIM_ROOT")
# Without `site`, whose .pth files may import anything. It is told where its few packages lie instead.
GUARDIAN = "import sys; sys.path += sys.argv[1:]; from loopwright.process.guardian import main; main()"


class Order(TypedDict):
    """What a guardian is told."""

    argv: list[str]
    cwd: str
    env: dict[str, str]
    stdin: str
    stdout: str
    stderr: str | None
    exit_file: str
    census_file: str
    tmp: str
    seconds: float
    idle: float
    grace: float
    rules: Rules | None
    secrets: list[str]
    erase: str
    needs_pulse: bool


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    read: Sequence[Path] = ()
    write: Sequence[Path] = ()
    stdin: Path | None = None
    split_stderr: bool = False
    grace: float = 2.0
    """Seconds between SIGINT and SIGKILL."""
    erase: str = ""
    """Text to drop from the log."""
    needs_pulse: bool = False
    """Only `should_stop` bounds its spending, so it stands still while the runner does, as after Ctrl-Z."""


@dataclass(frozen=True)
class Exit:
    code: int | None
    why: Literal["exited", "stopped", "timeout", "idle", "flood"]


@dataclass(frozen=True)
class Output:
    """The folder where a process leaves its redacted output and how it ended."""

    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "output.log"

    @property
    def stderr(self) -> Path:
        return self.folder / "stderr.log"

    @property
    def exit_file(self) -> Path:
        return self.folder / "exit.json"

    def exit(self) -> Exit:
        try:
            return Exit(**json.loads(self.exit_file.read_text()))
        except (FileNotFoundError, ValueError):  # the guardian itself was killed
            return Exit(None, "stopped")

    def tail(self, size: int = 600) -> str:
        return "\n".join(read_tail(path, size) for path in (self.log, self.stderr) if path.exists()).strip()


def read_tail(path: Path, size: int) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return plain(file.read().decode(errors="replace"))


def shell(command: str) -> list[str]:
    return ["/bin/sh", "-c", command]


@cache
def _search_path() -> list[str]:
    found = (importlib.util.find_spec(name) for name in ("loopwright", "psutil", "nono_py"))
    return list(dict.fromkeys(str(Path(spec.origin).parents[1]) for spec in found if spec and spec.origin))


def run(
    launch: Launch,
    output: Output,
    *,
    cwd: Path,
    rules: Rules | None,
    census_folder: Path,
    seconds: float,
    idle: float = math.inf,
    should_stop: Callable[[], bool] = lambda: False,
) -> Exit:
    """Return once the command and every process that it started have ended."""
    output.folder.mkdir(parents=True, exist_ok=True)
    output.exit_file.unlink(missing_ok=True)
    census_folder.mkdir(parents=True, exist_ok=True)
    tmp = tempfile.mkdtemp(prefix="lw-")  # short, because a Unix socket's path must be
    if rules:
        rules = Rules(
            write=[*rules["write"], *map(str, launch.write), tmp],
            read=[*rules["read"], *map(str, launch.read)],
            hide=rules["hide"],
        )
    command = [sys.executable, "-SP", "-c", GUARDIAN, *_search_path()]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, stdout=pipe, start_new_session=True) as guardian:
        assert guardian.stdin and guardian.stdout and guardian.stderr
        census_file = census_folder / f"{guardian.pid}.json"
        order = Order(
            argv=list(launch.argv),
            cwd=str(cwd),
            env={**(dict.fromkeys(WRITE_AT_HOME, tmp) if rules else {}), **launch.env, "TMPDIR": tmp},
            stdin=str(launch.stdin or os.devnull),
            stdout=str(output.log),
            stderr=str(output.stderr) if launch.split_stderr else None,
            exit_file=str(output.exit_file),
            census_file=str(census_file),
            tmp=tmp,
            seconds=seconds,
            idle=idle,
            grace=launch.grace,
            rules=rules,
            secrets=redact.known(),
            erase=launch.erase,
            needs_pulse=launch.needs_pulse,
        )
        try:
            census.record(census_file, [psutil.Process(guardian.pid)])
            guardian.stdin.write(json.dumps(order).encode() + b"\n")
            guardian.stdin.flush()
            while not select.select([guardian.stdout], [], [], POLL)[0] and not should_stop():
                with suppress(BrokenPipeError):
                    os.write(guardian.stdin.fileno(), b"." * launch.needs_pulse)
        finally:
            with suppress(BrokenPipeError):
                guardian.stdin.close()
            complaint = guardian.stderr.read().decode(errors="replace").strip()
            guardian.wait()
            census.reap(census_file)
            shutil.rmtree(tmp, ignore_errors=True)  # a killed guardian could not
    if guardian.returncode > 0:
        raise LoopwrightError(f"Could not watch a process: {complaint.rpartition(chr(10))[2]}.")
    return output.exit()
