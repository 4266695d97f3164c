"""Work out a repository's tests, linters and type checkers from its files: one file an ecosystem."""

import os
from collections.abc import Collection
from pathlib import Path

from loopwright.core.errors import UsageError
from loopwright.core.loop import Check
from loopwright.discover.checks import cargo, go, make, node, python
from loopwright.discover.checks.survey import Survey

MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "package.json", "Cargo.toml", "go.mod")


def project_around(folder: str, tracked: Collection[str]) -> str:
    """The nearest folder at or above this one that holds a project, or the top."""
    while folder and (Survey.is_aside(folder) or not any(f"{folder}/{name}" in tracked for name in MANIFESTS)):
        folder = os.path.dirname(folder)
    return folder


def detect(checkout: Path, tracked: Collection[str], folder: str) -> list[Check]:
    """The checks of every project at or below `folder`, the tests first."""
    survey = Survey(checkout, tracked, folder)
    found = [check for ecosystem in (python, node, cargo, go) for check in ecosystem.checks(survey)]
    found += make.checks(survey, found)
    if not found and folder:
        return detect(checkout, tracked, project_around(os.path.dirname(folder), tracked))
    if not found:
        raise UsageError("No checks were found in this project.", "Name one with `--check 'make test'` or the like.")
    return sorted(found, key=lambda check: (check.lint, check.folder))
