"""The scripts of package.json, run by the project's own package manager."""

import os
import re
from collections.abc import Iterator

from loopwright.core.errors import UsageError
from loopwright.core.loop import Check
from loopwright.discover.checks.survey import Survey
from loopwright.workspace.environments.node.manifests import manager, read_json, table, workspaces

KINDS = (("test",), ("lint",), ("typecheck", "type-check", "check-types", "check:types", "tsc"))
UNFIT = re.compile(r"--fix(?![\w-])|--write\b|--watch(All)?(?![\w=-])")
NO_CHECK = re.compile(f"no test specified|{UNFIT.pattern}")


def checks(survey: Survey) -> Iterator[Check]:
    manifests = [path for path in survey.tracked if os.path.basename(path) == "package.json"]
    wanted = survey.folders_with("package.json")
    for root, packages in workspaces(survey.checkout, manifests).items():
        tool, here = manager(survey.checkout / root), [package for package in packages if package in wanted]
        for names in KINDS:
            found = [check for package in here for check in _script(survey, package, tool, names)]
            if "test" in names and not found:
                _require_no_unfit_tests(survey, here)
            # A script at the top of a workspace is how its owners run those of its packages.
            yield from found[:1] if found and found[0].folder == root else found
            if "tsc" in names and not found:
                yield from (check for package in here for check in _tsc(survey, root, package))


def _script(survey: Survey, package: str, tool: str, names: tuple[str, ...]) -> Iterator[Check]:
    manifest = os.path.join(package, "package.json")
    scripts = table(read_json(survey.checkout / manifest), "scripts")
    if "test" in names and re.search(r"\baud(it)?\b", str(scripts.get("posttest"))):
        names = ("tests-only", *names)  # an audit is red for reasons that no change to the code mends
    for name in names:
        if name in scripts and not NO_CHECK.search(str(scripts[name])):
            command = f"{tool} test" if name == "test" else f"{tool} run {name}"
            yield Check(command, package, why=f"the {name} script in {manifest}", lint="test" not in names)
            return


def _require_no_unfit_tests(survey: Survey, packages: list[str]) -> None:
    """With its tests passed over, a project would be called green by its linter alone."""
    for manifest in (os.path.join(package, "package.json") for package in packages):
        if flag := UNFIT.search(str(table(read_json(survey.checkout / manifest), "scripts").get("test"))):
            raise UsageError(
                f"The test script in {manifest} cannot serve as a check, since it has {flag[0]}.",
                "Name the tests without that flag, as in `--check 'npx jest'`.",
            )


def _tsc(survey: Survey, root: str, package: str) -> Iterator[Check]:
    is_installed = any((survey.checkout / folder / "node_modules/.bin/tsc").exists() for folder in (package, root))
    if (settings := survey.first(package, "tsconfig.json")) and is_installed:
        yield Check("npx --no-install tsc --noEmit", package, why=settings, lint=True)
