"""Work out a project's checks from its files."""

import json
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from loopwright.core.errors import UsageError
from loopwright.core.loop import Check
from loopwright.core.paths import matches

MANIFESTS = ("pyproject.toml", "setup.py", "package.json")


def project_around(folder: str, tracked: Collection[str]) -> str:
    """The nearest folder at or above this one that holds a project."""
    while folder and not any(f"{folder}/{name}" in tracked for name in MANIFESTS):
        folder = os.path.dirname(folder)
    return folder


def detect(checkout: Path, tracked: Collection[str], folder: str) -> list[Check]:
    found = [*_pytest(tracked, folder), *_npm(checkout, tracked, folder)]
    if not found:
        raise UsageError("No checks were found in this project.", "Name one: `loopwright fix --check 'make test'`.")
    return found


def _pytest(tracked: Collection[str], folder: str) -> Iterator[Check]:
    for path in tracked:
        if path.startswith(folder) and matches(("test_*.py", "*_test.py"), path):
            yield Check("python -m pytest -q", folder, why=path)
            return


def _npm(checkout: Path, tracked: Collection[str], folder: str) -> Iterator[Check]:
    manifest = os.path.join(folder, "package.json")
    if manifest in tracked:
        script = json.loads((checkout / manifest).read_bytes()).get("scripts", {}).get("test", "")
        if script and "no test specified" not in script:
            yield Check("npm test", folder, why=f"the test script in {manifest}")
