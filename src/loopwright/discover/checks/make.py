"""A Makefile's targets, where nothing more exact was found. They often only wrap those tools, or Docker."""

import re
from collections.abc import Sequence
from pathlib import Path

from loopwright.core.loop import Check
from loopwright.discover.checks.survey import Survey

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def checks(survey: Survey, found: Sequence[Check]) -> list[Check]:
    made: list[Check] = []
    for folder in survey.folders_with(*MAKEFILES):
        makefile = survey.first(folder, *MAKEFILES)
        tested = [Path(check.folder) for check in (*found, *made) if not check.lint]
        if any(Path(folder).is_relative_to(other) or other.is_relative_to(folder) for other in tested):
            continue
        targets = " ".join(re.findall(r"(?m)^(\w[\w -]*):(?!:*=)", survey.text(makefile))).split()
        tests = [target for target in ("test", "tests", "check") if target in targets][:1]
        for target in tests + ["lint"] * ("lint" in targets):
            made.append(
                Check(f"make {target}", folder, why=f"the {target} target in {makefile}", lint=target == "lint")
            )
    return made
