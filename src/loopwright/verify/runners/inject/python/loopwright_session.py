"""One run of one test runner, written as lines of JSON. It runs in the project's Python, 3.8 or later."""

from __future__ import annotations

import json
import os
from typing import Any


def claim() -> str | None:
    """Take the folder for reports out of the environment, so that any runner that a test starts stays silent."""
    folder = os.environ.pop("LOOPWRIGHT_REPORTS", None)
    return folder if folder and os.path.isdir(folder) else None


class Selection:
    """The tests that were asked for. With none, all are."""

    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "only.json")) as file:
            self.files: dict[str, list[str]] = json.load(file)

    def __bool__(self) -> bool:
        return bool(self.files)

    def names(self, file: str) -> list[str] | None:
        """The names to run in a file, or None for all of it."""
        wholes = (path for path, names in self.files.items() if not names)
        if not self.files or any(f"{file}/".startswith(f"{path}/") for path in wholes):
            return None
        return self.files.get(file, [])


class Session:
    def __init__(self, folder: str, runner: str, selects: bool = True) -> None:
        self.file = os.open(
            os.path.join(folder, f"{runner}-{os.urandom(8).hex()}.jsonl"), os.O_WRONLY | os.O_CREAT, 0o600
        )
        self.write(selects=selects)

    def write(self, **fields: Any) -> None:
        os.write(self.file, json.dumps(fields).encode() + b"\n")

    def record(self, file: str, name: str, status: str, message: str = "") -> None:
        if len(message) > 20000:
            message = f"{message[:8000]}\n[...]\n{message[-12000:]}"
        self.write(file=file, name=name, status=status, message=message if status == "failed" else "")

    def end(self) -> None:
        self.write(end=True)
