"""cargo test, and clippy where the project configures it."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from loopwright.core.loop import Check
from loopwright.discover.checks.survey import Survey


def checks(survey: Survey) -> Iterator[Check]:
    roots: list[str] = []
    for folder in survey.folders_with("Cargo.toml"):
        if any(Path(folder).is_relative_to(root) for root in roots):
            continue
        manifest = os.path.join(folder, "Cargo.toml")
        text = survey.text(manifest)
        is_workspace = bool(re.search(r"(?m)^\[workspace[].]", text))
        roots += [folder] * is_workspace
        scope = " --workspace" * is_workspace
        yield Check(f"cargo test{scope} --no-fail-fast", folder, why=manifest)
        settings = survey.first(folder, "clippy.toml", ".clippy.toml") or (
            manifest if "lints.clippy]" in text else None
        )
        if settings and shutil.which("cargo-clippy"):
            yield Check(f"cargo clippy{scope}", folder, why=settings, lint=True)
