"""One line of the user's crontab. Every other line is kept byte for byte."""

import os
import shlex
import shutil

from loopwright.core.errors import UsageError
from loopwright.deliver.timers.base import SHELL, Timer, ask, failure, order


class Cron(Timer):
    name = "cron"
    caveat = "It fires only while the cron service runs."

    def is_available(self) -> bool:
        return bool(shutil.which("crontab"))

    def texts(self) -> dict[str, str]:
        if "\\" in str(self.script):
            raise UsageError(f"cron cannot run {self.script}.", "Set LOOPWRIGHT_HOME to a path with no backslash.")
        command = shlex.join([SHELL, str(self.script)]).replace("%", r"\%")  # to cron, a bare % ends the command
        return {"crontab": f"* * * * * {command} # {self.job}\n"}

    def is_installed(self) -> bool:
        return any(map(self._is_ours, ask("crontab", "-l").stdout.splitlines()))

    def is_active(self) -> bool:
        return any(self._is_ours(line) and line[:1] != b"#" for line in ask("crontab", "-l").stdout.splitlines())

    def install(self) -> None:
        order("crontab", "-", stdin=self._others() + os.fsencode(self.texts()["crontab"]))

    def remove(self) -> None:
        others = self._others()
        order("crontab", "-" if others else "-r", stdin=others)

    def _others(self) -> bytes:
        """A crontab that cannot be read is not an empty one."""
        done = ask("crontab", "-l")
        if done.returncode and not any(words in done.stderr for words in (b"no crontab", b"No such file")):
            raise failure(done)
        lines = done.stdout.removesuffix(b"\n").split(b"\n") if done.stdout else []
        return b"".join(line + b"\n" for line in lines if not self._is_ours(line))

    def _is_ours(self, line: bytes) -> bool:
        return line.rstrip().endswith(f"# {self.job}".encode())
