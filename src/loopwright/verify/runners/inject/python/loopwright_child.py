"""For the wrappers that stand between a toolchain and its tests. They run in Loopwright's own Python."""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import NoReturn


def become(argv: list[str]) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(argv[0], argv)


class Child:
    def __init__(self, argv: list[str]) -> None:
        self.process = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, close_fds=False)
        for number in (signal.SIGTERM, signal.SIGQUIT, signal.SIGINT):
            signal.signal(number, lambda received, _: self.process.send_signal(received))

    def lines(self) -> Iterator[str]:
        """Both streams in order, until it exits, even if something that it started holds them open."""
        assert self.process.stdout
        pipe, pending, reads_left = self.process.stdout.fileno(), bytearray(), 16
        while reads_left:
            has_exited = self.process.poll() is not None
            reads_left -= has_exited
            if select.select([pipe], [], [], 0 if has_exited else 0.2)[0]:
                if not (chunk := os.read(pipe, 2**16)):
                    break
                pending += chunk
                if b"\n" in chunk:
                    *whole, pending = pending.split(b"\n")
                    yield from (line.decode(errors="surrogateescape") + "\n" for line in whole)
        if pending:
            yield pending.decode(errors="surrogateescape")

    def wait(self) -> int:
        code = self.process.wait()
        return code if code >= 0 else 128 - code


def show(text: str, to_stderr: bool = False) -> None:
    stream = (sys.stderr if to_stderr else sys.stdout).buffer
    stream.write(text.encode(errors="surrogateescape"))
    stream.flush()
