"""The parent of every agent and check. It outlives the runner just long enough to clean up.

It reads one order from stdin, which then serves as a lifeline: when the runner closes it, or dies,
the whole tree is ended. The guardian writes the logs and the exit record itself, so that a call's
cost and result survive the runner.

One starts for every command, so it imports little, and psutil only once the command has lasted.
"""

from __future__ import annotations

import ctypes
import fcntl
import json
import os
import select
import signal
import sys
import time
from contextlib import suppress

from loopwright.core import redact
from loopwright.process import confine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    import psutil

    from loopwright.process.launch import Order

PR_SET_CHILD_SUBREAPER = 36
CENSUS_EVERY = 0.25
PULSE_LOST_AFTER = 0.5
LONGEST_LINE = 16 * 2**20
LARGEST_LOG = 2**30


class Log:
    """Copies a pipe to a file, whole lines at a time, so that a secret split over two writes is still seen."""

    def __init__(self, path: str, erase: str) -> None:
        self.erase = erase
        self.source, self.sink = os.pipe()
        self.file = open(path, "wb")  # noqa: SIM115 (open until the guardian exits)
        self.pending = bytearray()

    def fileno(self) -> int:
        return self.source

    def pump(self) -> bool:
        chunk = os.read(self.source, 2**20)
        self.pending += chunk
        if not chunk or len(self.pending) > LONGEST_LINE:
            self._write(len(self.pending))
        elif b"\n" in chunk and not self._inside_key():
            self._write(self.pending.rfind(b"\n") + 1)
        return bool(chunk)

    def _inside_key(self) -> bool:
        tail = self.pending[-8192:]
        return tail.rfind(b"\n-----BEGIN ") > tail.rfind(b"-----END ") or (
            tail.startswith(b"-----BEGIN ") and b"-----END " not in tail
        )

    def _write(self, length: int) -> None:
        text = self.pending[:length].decode(errors="replace")
        self.file.write(redact.redact(text.replace(self.erase, "") if self.erase else text).encode())
        self.file.flush()
        del self.pending[:length]


class Guardian:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.logs = [Log(path, order["erase"]) for path in (order["stdout"], order["stderr"]) if path]
        self.code: int | None = None
        self.last_output = self.last_pulse = time.monotonic()
        self.told_to_stop = self.is_paused = False
        self.fuse = os.pipe()
        self.child = os.fork()
        if self.child == 0:
            self._become_child()
        for end in (self.fuse[0], *(log.sink for log in self.logs)):
            os.close(end)
        self.wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        self.descendants: set[psutil.Process] = set()

    def _on_signal(self, number: int, _frame: object) -> None:
        self.told_to_stop |= number != signal.SIGCHLD

    def _become_child(self) -> NoReturn:
        order = self.order
        try:
            os.setpgid(0, 0)
            _die_with_guardian(self.fuse[0])
            os.dup2(os.open(order["stdin"], os.O_RDONLY), 0)
            os.dup2(self.logs[0].sink, 1)
            os.dup2(self.logs[-1].sink, 2)
            for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            os.chdir(order["cwd"])
            if order["rules"]:
                confine.apply(order["rules"])
            os.execvpe(order["argv"][0], order["argv"], order["env"])
        except BaseException as error:
            os.write(2, f"cannot start {order['argv'][0]}: {error}\n".encode(errors="replace"))
        os._exit(127)

    def watch(self) -> str:
        """Wait until the child exits or must be ended, and say which."""
        start = time.monotonic()
        counted = start if sys.platform == "linux" else 0.0  # there, the fuse already covers the child's group
        while True:
            self._collect()
            now = time.monotonic()
            if self.code is not None:
                return "exited"
            if self.told_to_stop:
                return "stopped"
            if now - start > self.order["seconds"]:
                return "timeout"
            self._pause(self.order["needs_pulse"] and now - self.last_pulse > PULSE_LOST_AFTER)
            if now - self.last_output > self.order["idle"]:
                return "idle"
            if any(log.file.tell() > LARGEST_LOG for log in self.logs):
                return "flood"
            if now - counted > CENSUS_EVERY:
                self._take_census()
                counted = now
            self._wait(CENSUS_EVERY / 2)

    def _pause(self, wanted: bool) -> None:
        if wanted != self.is_paused:
            self._signal(signal.SIGSTOP if wanted else signal.SIGCONT)
            self.is_paused = wanted
        if wanted:
            self.last_output = time.monotonic()  # its silence is not its own

    def _signal(self, number: int) -> None:
        with suppress(OSError):
            os.killpg(self.child, number)

    def interrupt(self) -> None:
        """SIGINT comes first: only then does Claude Code report its cost."""
        deadline = time.monotonic() + self.order["grace"]
        if self.code is None:
            self._signal(signal.SIGINT)
            self._pause(False)
        while self._collect() and self.code is None and time.monotonic() < deadline:
            self._wait(0.05)

    def kill_all(self) -> None:
        self._signal(signal.SIGKILL)
        if sys.platform == "linux" and not self._collect():
            return  # a subreaper with no child has no descendant
        import psutil

        from loopwright.process import census

        census.kill(self.descendants)  # without a subreaper, as on macOS, orphans are known only from here
        deadline = time.monotonic() + 10
        while self._collect() and time.monotonic() < deadline:
            census.kill(psutil.Process().children())
            time.sleep(0.002)

    def drain(self) -> None:
        while self.logs and select.select(self.logs, [], [], 0.2)[0]:
            self._wait(0)

    def _wait(self, seconds: float) -> None:
        sources: list[Log | int] = [*self.logs, self.wakeup, *([] if self.told_to_stop else [0])]
        for ready in select.select(sources, [], [], seconds)[0]:
            if isinstance(ready, Log):
                self.last_output = time.monotonic()
                if not ready.pump():
                    self.logs.remove(ready)
            elif not os.read(ready, 4096):
                self.told_to_stop = True
            elif ready != self.wakeup:
                self.last_pulse = time.monotonic()

    def _collect(self) -> bool:
        """Collect the children that have ended. False when none is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.child:
                    self.code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def _take_census(self) -> None:
        from pathlib import Path

        import psutil

        from loopwright.process import census

        me = psutil.Process()
        alive = {process for process in self.descendants if process.is_running()}
        alive.update(me.children(recursive=True))
        if alive != self.descendants:
            self.descendants = alive
            census.record(Path(self.order["census_file"]), [me, *alive])


def _remove(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


def _die_with_guardian(fuse: int) -> None:
    """Have the kernel kill this process group when the pipe's other end closes: the guardian has died."""
    if sys.platform == "linux":
        fuse = fcntl.fcntl(fuse, fcntl.F_DUPFD, 100)  # inherited, and clear of the numbers that scripts use
        fcntl.fcntl(fuse, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(fuse, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(fuse, fcntl.F_SETFL, os.O_ASYNC)


def main() -> None:
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return  # the runner died before it gave the order
    order: Order = json.loads(line)
    redact.remember(order["secrets"])
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    guardian = Guardian(order)
    try:
        why = guardian.watch()
        guardian.interrupt()
    finally:
        guardian.kill_all()
        _remove(order["tmp"])
    guardian.drain()
    with open(order["exit_file"], "w") as file:
        json.dump({"code": guardian.code, "why": why}, file)
    with suppress(FileNotFoundError):
        os.unlink(order["census_file"])
    os._exit(0)  # the runner is waiting, and nothing is left to flush
