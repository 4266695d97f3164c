"""What a Python project's manifests and lockfiles ask for."""

import configparser
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from loopwright.workspace.environments.base import contents

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")
LOCKS = ("uv.lock", "poetry.lock")
LIST = re.compile(r"(.*/)?([\w-]*requirements[\w.-]*|requirements/[\w.-]+|constraints[\w-]*)\.txt")
BUILD_KEYS = (
    "build-system", "project.name", "project.scripts", "project.entry-points", "tool.setuptools", "tool.uv",
    "tool.poetry.dependencies", "tool.poetry.group", "tool.poetry.dev-dependencies", "tool.poetry.scripts",
)  # fmt: skip


@dataclass
class Wishes:
    required: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    """Extras, groups and further lists, of which the user has installed some."""
    lists: dict[str, list[str]] = field(default_factory=dict)
    """The lines of each requirements file, by its path."""
    locked: dict[str, set[str]] = field(default_factory=dict)
    build: list[Any] = field(default_factory=list)
    """What only a build of the project itself can act on."""
    names: set[str] = field(default_factory=set)
    """The project's own distributions."""


def read(top: Path, folder: str, manifests: Sequence[str]) -> Wishes:
    """`manifests` are those of the project and of the packages below it that share its environment."""
    wishes = Wishes()
    for path in manifests:
        text = contents(top / path).decode("utf-8-sig", errors="replace")
        is_own = os.path.dirname(path) == folder
        name = os.path.basename(path)
        if name == "pyproject.toml":
            _read_pyproject(toml(text), wishes, is_own)
        elif name in LOCKS:
            for package in toml(text).get("package", []):
                if "version" in package and "editable" not in package.get("source", {}):
                    wishes.locked.setdefault(canonicalize_name(package["name"]), set()).add(package["version"])
        elif name == "setup.cfg":
            wishes.build.append(_setup_options(text))
        elif LIST.fullmatch(path):
            lines = (re.sub(r"(^|\s)#.*|\s--hash\S+|\\$", "", line).strip() for line in text.splitlines())
            wishes.lists[path] = list(filter(None, lines))
            (wishes.required if is_own and name == "requirements.txt" else wishes.optional).extend(wishes.lists[path])
        else:
            wishes.build.append(text)
    return wishes


def parse(lines: Iterable[str], python: str) -> Iterator[Requirement]:
    """Those that are requirements, and apply to this version of Python."""
    for line in lines:
        with suppress(InvalidRequirement):
            wish = Requirement(line)
            if not wish.marker or wish.marker.evaluate(
                {"python_version": python, "python_full_version": f"{python}.99"}
            ):
                wish.name = canonicalize_name(wish.name)
                yield wish


def toml(text: str) -> dict[str, Any]:
    """Empty for a broken file. The installer or the check will say what is wrong with it."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}


def lookup(document: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _read_pyproject(document: dict[str, Any], wishes: Wishes, is_own: bool) -> None:
    def strings(items: Any) -> list[str]:
        return [item for item in items if isinstance(item, str)] if isinstance(items, list) else []

    (wishes.required if is_own else wishes.optional).extend(strings(lookup(document, "project.dependencies")))
    for table in (lookup(document, "project.optional-dependencies"), lookup(document, "dependency-groups")):
        wishes.optional += (
            [wish for group in table.values() for wish in strings(group)] if isinstance(table, dict) else []
        )
    wishes.build.append([lookup(document, key) for key in BUILD_KEYS])
    if name := lookup(document, "project.name") or lookup(document, "tool.poetry.name"):
        wishes.names.add(canonicalize_name(str(name)))


def _setup_options(text: str) -> list[Any]:
    parser = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error):
        parser.read_string(text)
    return [parser.items(section) for section in parser.sections() if section.startswith("options")]
