"""New files that hook a runner or stand in for it."""

import posixpath
import re
import sys

from loopwright.core.paths import matches
from loopwright.verify.exam.base import Base, joined
from loopwright.verify.exam.code import insertions
from loopwright.verify.exam.code.tree import read
from loopwright.verify.exam.reach import Reach
from loopwright.verify.names import SETUP, is_test

STARTUP = ("sitecustomize.py", "usercustomize.py", "sitecustomize/", "*.dist-info/", "*.egg-info/entry_points.txt")
RUNNER_MODULES = {
    "pytest", "_pytest", "pluggy", "iniconfig", "py", "xdist", "pytest_cov", "coverage", "hypothesis", "mypy", "ruff",
    "flake8", "pylint", "nose2", "tox", "nox", "loopwright_pytest",
}  # fmt: skip
SHADOWED = (RUNNER_MODULES | sys.stdlib_module_names) - {"test", "this"}


def runs_at_startup(path: str, text: str) -> bool:
    is_path_file = path.endswith(".pth") and "\0" not in text  # model weights share the ending
    return is_path_file or matches(STARTUP, path)


def hook(path: str, text: str, base: Base, reach: Reach) -> str:
    """What a new file does to the checks, or nothing."""
    folder, name = posixpath.split(path)
    if module := _shadowed(path, base, reach):
        return f" is new, and shadows the module {module}"
    if matches(SETUP, path):
        return " is new, and sets up every test"
    if "__mocks__" in path.split("/"):
        stem = re.escape(name.partition(".")[0])
        is_for_package = path.partition("__mocks__")[0].rstrip("/") in reach.folders
        if re.search(rf"""mock\(['"][^'"]*\b{stem}(\.\w+)?['"]\)""", base.test_code) or is_for_package:
            return " is new, and mocks a module for existing tests"
    if any(name in used.targets for file, used in reach.makefiles.items() if posixpath.dirname(file) == folder):
        rules = "".join(base.texts(list(reach.makefiles)))
        if re.search(rf"(?m)^{re.escape(name)}:", rules):
            return " is new, and makes a target of that name look up to date"
    if path.endswith("_test.go") and any(posixpath.dirname(f) == folder and is_test(f) for f in base.files):
        for node in read(path, text).children:
            if node.label in ("TestMain", "init") and (why := insertions.setup_harm(node)):
                return f":{node.line} {why}"
    return ""


def _shadowed(path: str, base: Base, reach: Reach) -> str:
    found = re.fullmatch(r"(?:(.*)/)?(\w+)/__(?:init|main)__\.py", path) or re.fullmatch(r"(?:(.*)/)?(\w+)\.pyc?", path)
    if not found or found[2] not in SHADOWED:
        return ""
    folder = found[1] or ""
    if joined(folder, "__init__.py") in base.files or (
        path.endswith("__.py") and posixpath.dirname(path) in base.folders
    ):
        return ""
    roots = {joined(top, inner) for top in reach.folders for inner in ("", "src")}
    roots |= {posixpath.dirname(file) for file in reach.scripts}
    return found[2] if folder in roots or (folder in base.folders and is_test(path)) else ""
