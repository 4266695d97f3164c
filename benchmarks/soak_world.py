"""One round of the soak: a user with uncommitted work, a backlog, and a runner that can be struck at any step."""

import ctypes
import importlib
import itertools
import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

AGENT = Path(__file__).with_name("soak_agent.sh")
CHECK = "! tail -qn1 job-* | grep '^[b-]'"
BACKLOG = ("job-a-g", "job-b-bg", "job-c-bsg", "job-never-bbb", "job-quiet-sg (after: job-a-g)")
IMPORTED = ("cli.run", "api.loops", "api.standing", "engine.advance", "agents.command")
PHASES = ("recover", "prepare", "make", "verify", "review", "deliver", "find_work", "tell", "run_pass")
STEPS = ("subprocess.Popen", "os.rename", "os.remove")
PR_SET_CHILD_SUBREAPER = 36
LONGEST_PASS, WIND_DOWN = 240, 20


@dataclass(frozen=True)
class Blow:
    """A step is a process start, a file write or a journal write. The blow falls a `delay` after one of them."""

    phase: str
    step: int
    """Within that phase."""
    latest: int
    """Of all steps, in case that phase does not come."""
    delay: float
    act: Callable[[], None] = lambda: os.kill(os.getpid(), signal.SIGKILL)


@dataclass(frozen=True)
class Life:
    """One `loopwright run`."""

    code: int
    printed: str
    struck_in: str
    """The phase in which the blow fell. Empty if the pass ended first."""


def prepare_process() -> None:
    """Runners are forks of this process, so no blow is wasted on start-up. Whatever they orphan becomes its child."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for name in IMPORTED:
        importlib.import_module(f"loopwright.{name}")
    from loopwright.core import codec, loop, records
    from loopwright.verify.baseline import Baseline

    for kind in (loop.Loop, records.Task, records.Attempt, records.Reply, Baseline):
        codec._adapter(kind)


class World:
    def __init__(self, folder: Path, disk: Path, autonomy: str, backlog=BACKLOG, sabotage=None, **limits):
        """The checkout and the state lie on `disk`. The agents' record lies in `folder`."""
        self.folder, self.autonomy, self.backlog, self.sabotage = folder, autonomy, backlog, sabotage
        self.record, self.checkout, self.state = folder / "record", disk / "checkout", disk / "state"
        self.journal = self.state / "journal.db"
        for path in (self.record, self.checkout / ".loops", folder / "tmp"):
            path.mkdir(parents=True)
        (folder / ".gitconfig").write_text("[user]\nname = Soak\nemail = soak@localhost\n")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder / "tmp"), "LANG": "C.UTF-8"}
        self.env |= {"LOOPWRIGHT_HOME": str(self.state), "LOOPWRIGHT_USD_PER_DAY": "1000000"}
        agent = f"cmd:sh {AGENT} {self.record}"
        ample = {"attempts": 3, "usd": 10_000, "usd_per_day": 1_000_000, "calls_per_day": 10_000}
        keys = {
            "autonomy": autonomy,
            "discover": {"tasks": "TASKS.md"},
            "checks": [CHECK],
            "maker": agent,
            "reviewers": [agent],
            "parallel": 3,
            "timezone": f"Etc/GMT{time.gmtime().tm_hour - 12:+d}",  # it is noon there, so no day's budget renews
            "limits": ample | limits,
            "sandbox": {"write": [str(self.record)], "read": [str(AGENT)]},
        } | ({"auto_merge": {"paths": ["job-*"]}} if autonomy == "L3" else {})
        front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
        self._write({".loops/soak.md": f"---\n{front}---\nDo it.\n", "job-0": "g\n", "edited": "1", "staged": "1"})
        self._write({"TASKS.md": "".join(f"- [ ] {task}\n" for task in backlog)})
        for command in ("init -qb main", "add -A", "commit -qm Start"):
            self.git(*command.split())
        self._write({"edited": "not staged", "staged": "staged", "untracked": "mine"})
        self.git("add", "staged")

    def _write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.checkout / name).write_text(text)

    def git(self, *args: str) -> str:
        """Empty where git fails."""
        env = self.env | {"GIT_OPTIONAL_LOCKS": "0"}
        done = subprocess.run(["git", *args], cwd=self.checkout, env=env, capture_output=True, text=True)
        return "" if done.returncode else done.stdout

    def run(self, blow: Blow | None = None) -> Life:
        output, note = self.folder / "output", self.folder / "struck"
        note.write_text("")
        sys.stdout.flush()
        if not (runner := os.fork()):
            os._exit(self._be_runner(blow, output, note))
        code = os.waitstatus_to_exitcode(os.waitpid(runner, 0)[1])
        printed = output.read_text(errors="replace")
        with (self.folder / "story").open("a") as story:
            story.write(f"{printed}=== exit {code}, struck in {note.read_text() or 'no phase'}\n")
        return Life(code, printed, note.read_text())

    def _be_runner(self, blow: Blow | None, output: Path, note: Path) -> int:
        try:
            log = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
            for stream in (1, 2):
                os.dup2(log, stream)
            os.chdir(self.checkout)
            os.environ.clear()
            os.environ.update(self.env)
            importlib.import_module("tempfile").tempdir = None
            signal.alarm(LONGEST_PASS)
            if self.sabotage:
                self.sabotage()
            if blow:
                _arm(blow, os.open(note, os.O_WRONLY))
            sys.argv[1:] = ["run", "soak"]
            importlib.import_module("loopwright.cli").main()
        except SystemExit as ended:
            return int(ended.code or 0)
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
        return 1


def _arm(blow: Blow, note: int) -> None:
    steps, steps_in_phase, once, connect = itertools.count(1), itertools.count(1), threading.Lock(), sqlite3.connect

    def strike(phase: str) -> None:
        os.write(note, phase.encode())
        blow.act()

    def step() -> None:
        stack = [frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe())]
        phase = next((name for name in stack if name in PHASES), "review" if "_ask" in stack else "between")
        is_due = next(steps) == blow.latest or (phase == blow.phase and next(steps_in_phase) == blow.step)
        if is_due and once.acquire(blocking=False):
            threading.Timer(blow.delay, strike, [phase]).start() if blow.delay else strike(phase)

    def hear(event: str, args: tuple) -> None:
        if event in STEPS or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(args[0], int)):
            step()

    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(lambda sql: sql.lstrip().startswith("SELECT") or step())
        return connection

    sqlite3.connect = traced
    sys.addaudithook(hear)


def end_orphans(patience: float = WIND_DOWN) -> list[str]:
    """The commands that outlive a runner for good. They all descend from this process, which ends them."""
    deadline, orphans = time.monotonic() + patience, []
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return orphans
        for process in psutil.Process().children(recursive=True) if time.monotonic() > deadline else ():
            with suppress(psutil.Error):
                orphans += filter(None, [" ".join(process.cmdline())[:80]])
                process.kill()
        time.sleep(0.01)
