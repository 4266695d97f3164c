"""Run `loopwright` in a fork of a process that has already imported it. Importing is half of a short command's time.

Each command is still a process of its own, with its own variables, folder and exit code. Run as a script, this file
is that process.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

IMPORTED = ("cli.fix", "cli.finish", "api.working", "api.loops", "api.standing", "agents.claude", "agents.command")
AT_START = {"LANG": "C.UTF-8"}
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_")
_busy = threading.Lock()


class Fork:
    """As much of a `Popen` as a test needs to kill a command from another thread."""

    def __init__(self, pid):
        self.pid, self.has_ended = pid, False

    def send_signal(self, number):
        if not self.has_ended:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self):
        """`run` does."""


def run(args, env, cwd, seconds, started):
    """The exit code, stdout and stderr. None if only a new interpreter will do, or another thread is being served."""
    if {name: value for name, value in env.items() if name.startswith(READ_AT_START)} != AT_START:
        return None
    if not _busy.acquire(blocking=False):
        return None
    try:
        with tempfile.TemporaryDirectory() as folder:
            outputs = [Path(folder, name) for name in ("out", "err")]
            code = _ask([args, env, cwd, outputs], seconds, started)
            return code, *(output.read_text() for output in outputs)
    finally:
        _busy.release()


def _ask(order, seconds, started):
    server = _server()
    server.stdin.write(json.dumps(order, default=os.fspath).encode() + b"\n")
    started.append(child := Fork(int(server.stdout.readline())))
    try:
        assert select.select([server.stdout], [], [], seconds)[0], "the command did not end"
    except BaseException:
        child.kill()
        raise
    finally:
        code, child.has_ended = int(server.stdout.readline()), True
    return code


@cache
def _server():
    pipe = subprocess.PIPE
    server = subprocess.Popen(
        [sys.executable, "-P", __file__], env=AT_START, cwd="/", stdin=pipe, stdout=pipe, bufsize=0
    )
    atexit.register(server.communicate)
    return server


def _warm_up():
    """Only what depends on no variable and no folder."""
    for name in IMPORTED:
        importlib.import_module(f"loopwright.{name}")
    from loopwright.core import codec, loop, paths, records
    from loopwright.engine import prompts
    from loopwright.verify import baseline, exam
    from loopwright.verify.rules import book

    for kind in (loop.Loop, records.Task, records.Attempt, records.Reply, baseline.Baseline):
        codec._adapter(kind)
    for name in prompts._templates.list_templates(extensions=["md"]):
        prompts._templates.get_template(name)
    paths.is_denied(".env.example"), exam.is_test(""), book.book_for("python"), book.book_for("javascript")
    gc.freeze()


def _serve():
    """Returns in each child, with its order."""
    while line := sys.stdin.readline():
        if not (child := os.fork()):
            return json.loads(line)
        os.write(1, b"%d\n" % child)
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    sys.exit()


def _become(args, env, cwd, outputs):
    from loopwright.core import redact

    for number, path in enumerate([os.devnull, *outputs]):
        os.dup2(opened := os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
        os.close(opened)
    os.chdir(cwd)
    os.environ.update(env)
    importlib.reload(redact)  # it notes the secrets among the variables as it is imported
    sys.argv[1:] = args
    runpy.run_module("loopwright", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _warm_up()
    _become(*_serve())
