"""The runner's git: no hooks, no prompts, and nothing inherited from whoever called Loopwright."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from loopwright.core.errors import LoopwrightError

DEADLINE = 600
SETTINGS = (
    "core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "core.untrackedCache=false",
    "core.quotePath=false", "core.safecrlf=false", "core.ignoreStat=false", "index.sparse=false",
    "core.sparseCheckout=false", "submodule.recurse=false", "color.ui=false", "gc.auto=0",
)  # fmt: skip
# These choose the user's own configuration, not a repository.
INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES")


class GitError(LoopwrightError):
    pass


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    settings: tuple[str, ...] = ()

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def names(self, *args: str) -> list[str]:
        """The entries of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args)).split("\0")[:-1]

    def optional(self, *args: str) -> str | None:
        """For a question whose answer may be "none", which git gives as exit code 1."""
        done = self._run(args, b"")
        return None if done.returncode == 1 else os.fsdecode(self._output(args, done)).removesuffix("\n")

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        return self._output(args, self._run(args, stdin))

    def using(self, **env: str | Path) -> "Git":
        return replace(self, env={**self.env, **{name: str(value) for name, value in env.items()}})

    def _run(self, args: tuple[str, ...], stdin: bytes) -> subprocess.CompletedProcess[bytes]:
        env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in INHERITED}
        env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en", **self.env}
        settings = [word for setting in (*SETTINGS, *self.settings) for word in ("-c", setting)]
        try:
            return subprocess.run(
                ["git", "-C", self.cwd, *settings, *args],
                env=env,
                input=stdin,
                capture_output=True,
                timeout=DEADLINE,
                process_group=0,  # Ctrl-C is for the runner, which lets this command finish
            )
        except FileNotFoundError:
            raise LoopwrightError("git is not installed.", "Install git 2.32 or later.") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"`git {args[0]}` gave no answer in {DEADLINE} s.") from None

    @staticmethod
    def _output(args: tuple[str, ...], done: subprocess.CompletedProcess[bytes]) -> bytes:
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").split())
            full = "No space left" in said or "diskspace" in said
            raise GitError(f"`git {args[0]}` failed: {said}", "Free some disk space." if full else "")
        return done.stdout


def nul_joined(lines: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(line) + b"\0" for line in lines)
