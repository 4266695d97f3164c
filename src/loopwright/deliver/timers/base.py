"""What is asked of a system's scheduler: to run one script each minute."""

import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from loopwright.core.errors import LoopwrightError
from loopwright.core.text import one_line

SHELL = "/bin/sh"
STOP_SECONDS = 120


@dataclass(frozen=True)
class Timer(ABC):
    job: str
    script: Path
    name: ClassVar[str]
    caveat: ClassVar[str]

    @abstractmethod
    def is_available(self) -> bool: ...

    @abstractmethod
    def texts(self) -> dict[str, str]:
        """What `install` writes, by where it goes."""

    @abstractmethod
    def is_installed(self) -> bool:
        """Something of it is there to remove."""

    @abstractmethod
    def is_active(self) -> bool: ...

    @abstractmethod
    def install(self) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...


def write(path: Path, text: str) -> None:
    """Whole or not at all: the scheduler may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(text, "utf-8", "surrogateescape")
    draft.chmod(0o644)  # launchd refuses a file that the group may write
    draft.replace(path)


def ask(*argv: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(argv, input=stdin, capture_output=True, timeout=STOP_SECONDS + 30)
    except FileNotFoundError:
        return subprocess.CompletedProcess(argv, 127, b"", b"it is not installed")
    except subprocess.TimeoutExpired:
        raise LoopwrightError(f"`{' '.join(argv)}` gave no answer.") from None


def order(*argv: str, stdin: bytes = b"") -> None:
    if (done := ask(*argv, stdin=stdin)).returncode:
        raise failure(done)


def failure(done: subprocess.CompletedProcess[bytes]) -> LoopwrightError:
    return LoopwrightError(f"`{' '.join(done.args)}` failed: {one_line(done.stderr.decode(errors='replace'), 400)}")
