"""pytest or unittest, and the linters and type checkers that are both configured and installed.

The commands need no `uv run` or `poetry run`, since the project's environment is active in the worktree.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopwright.core.loop import Check
from loopwright.discover.checks.survey import Survey
from loopwright.workspace.environments.python import interpreter
from loopwright.workspace.environments.python.distributions import distributions
from loopwright.workspace.environments.python.requirements import LOCKS, MANIFESTS

TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
NOT_OURS = re.compile(r"(^|/)(site-packages|node_modules|vendor|third_party)/")
SHARED_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
OWN_SETTINGS = {
    "pytest": ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py"),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "flake8": (".flake8",),
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
}


class Project:
    def __init__(self, survey: Survey, folder: str) -> None:
        self.survey, self.folder = survey, folder
        path = survey.checkout / folder
        homes = [path, *(survey.checkout / parent for parent in Path(folder).parents)]
        homes = homes if interpreter.shares_venv(survey.checkout, folder) else [path]
        venv = next((home / name for home in homes if (name := interpreter.venv_in(home))), None)
        outer = None if venv else interpreter.outside(path)
        self.installed = distributions([interpreter.packages_of(venv)] if venv else outer.packages if outer else [])
        lists = (survey.first(folder, *LOCKS), survey.first(folder, "requirements.txt"))
        # With no test runner installed yet, the run will install what is declared.
        self.declared = "" if "pytest" in self.installed else "\n".join(map(survey.text, lists))

    def has(self, tool: str) -> bool:
        return tool in self.installed or bool(re.search(rf'(?m)^(name = "{tool}"|{tool}(?![\w-]))', self.declared))

    def settings_for(self, tool: str) -> str | None:
        section = re.compile(rf"(?m)^\[(tool[.:])?{tool}\b")
        shared = (self.survey.first(self.folder, name) for name in SHARED_SETTINGS)
        found = next((path for path in shared if section.search(self.survey.text(path))), None)
        return self.survey.first(self.folder, *OWN_SETTINGS[tool]) or found


def checks(survey: Survey) -> Iterator[Check]:
    folders = list(dict.fromkeys([survey.top, *survey.folders_with(*MANIFESTS)]))
    owned: dict[str, list[str]] = {}
    for path in survey.paths:
        if path.endswith(".py") and not NOT_OURS.search(path):
            owner = next(folder for folder in reversed(folders) if not folder or path.startswith(f"{folder}/"))
            owned.setdefault(owner, []).append(path)
    tested = [folder for folder, paths in owned.items() if any(map(TEST_FILE.search, paths))]
    for folder, paths in owned.items():
        inner = [os.path.relpath(f, folder or ".") for f in tested if f != folder and Path(f).is_relative_to(folder)]
        if folder in tested or survey.first(folder, *MANIFESTS):
            project = Project(survey, folder)
            yield from _tests(project, [path for path in paths if TEST_FILE.search(path)], inner)
            yield from _linters(project, paths)


def _tests(project: Project, tests: Sequence[str], inner: Sequence[str]) -> Iterator[Check]:
    survey, folder = project.survey, project.folder
    settings = project.settings_for("pytest")
    if not tests and (inner or not settings):
        return
    manage = survey.first(folder, "manage.py")
    if manage and not project.has("pytest-django") and not settings:
        yield Check("python manage.py test", folder, why=manage)
    elif project.has("pytest") or settings or not any("unittest" in survey.text(test) for test in tests[:20]):
        program = "pytest" if not project.has("pytest") and shutil.which("pytest") else "python -m pytest"
        ignored = "".join(f" --ignore={shlex.quote(path)}" for path in inner)
        yield Check(f"{program} -q{ignored}", folder, why=settings or tests[0])
    else:
        start = os.path.relpath(os.path.commonpath([os.path.dirname(test) for test in tests]) or ".", folder or ".")
        # Discovery from the top descends only through packages.
        is_found = all(survey.first(folder, f"{path}/__init__.py") for path in (start, *Path(start).parents[:-1]))
        is_found = is_found or start == "."
        command = "python -m unittest" + ("" if is_found else f" discover -s {shlex.quote(start)}")
        if not any(os.path.basename(test).startswith("test") for test in tests):
            command += " discover" * is_found + " -p '*_test.py'"
        yield Check(command, folder, why=f"{tests[0]}, and no pytest")


def _linters(project: Project, sources: Sequence[str]) -> Iterator[Check]:
    for tool, command in {
        "ruff": "ruff check --no-fix .",
        "flake8": "flake8",
        "mypy": "mypy",
        "pyright": "pyright",
    }.items():
        if (settings := project.settings_for(tool)) and (project.has(tool) or shutil.which(tool)):
            if tool == "mypy" and not re.search(r"(?m)^(files|packages|modules)\s*=", project.survey.text(settings)):
                command += " " + shlex.join(_packages(project.folder, sources))
            if tool == "flake8":
                command += " " + shlex.join(_packages(project.folder, sources))  # it would walk into the venv
            yield Check(command, project.folder, why=settings, lint=True)


def _packages(folder: str, sources: Sequence[str]) -> list[str]:
    parts = [Path(path).relative_to(folder).parts for path in sources]
    packages = {p[0] for p in parts if p[0] == "src" or (p[1:] == ("__init__.py",) and not Survey.is_aside(p[0]))}
    return sorted(packages or {p[0] for p in parts if len(p) == 1}) or ["."]
