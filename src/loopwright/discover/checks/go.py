"""go test and go vet for each module, and golangci-lint where the project configures it."""

import os
import shutil
from collections.abc import Iterator

from loopwright.core.loop import Check
from loopwright.discover.checks.survey import Survey


def checks(survey: Survey) -> Iterator[Check]:
    for folder in survey.folders_with("go.mod"):
        manifest = os.path.join(folder, "go.mod")
        yield Check("go test ./...", folder, why=manifest)
        yield Check("go vet ./...", folder, why=manifest, lint=True)
        settings = survey.first(folder, ".golangci.yml", ".golangci.yaml", ".golangci.toml")
        if settings and shutil.which("golangci-lint"):
            yield Check("golangci-lint run", folder, why=settings, lint=True)
