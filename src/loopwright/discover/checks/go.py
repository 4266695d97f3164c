"""go test and go vet for each module, and golangci-lint where the project configures it."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from loopwright.core.loop import Check
from loopwright.discover.checks.survey import Survey


def checks(survey: Survey) -> Iterator[Check]:
    modules = survey.folders_with("go.mod")
    sources = {os.path.dirname(path) for path in survey.paths if path.endswith(".go") and not path.endswith("tools.go")}
    # Both commands fail in a module with no packages, such as one that only pins tools.
    owners = {next((m for m in reversed(modules) if Path(folder).is_relative_to(m)), None) for folder in sources}
    for folder in (module for module in modules if module in owners):
        manifest = os.path.join(folder, "go.mod")
        yield Check("go test ./...", folder, why=manifest)
        yield Check("go vet ./...", folder, why=manifest, lint=True)
        settings = survey.first(folder, ".golangci.yml", ".golangci.yaml", ".golangci.toml")
        if settings and shutil.which("golangci-lint"):
            yield Check("golangci-lint run", folder, why=settings, lint=True)
