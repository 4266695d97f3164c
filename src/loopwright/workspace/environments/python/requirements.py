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

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from loopwright.workspace.environments.base import contents

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")
LOCKS = ("uv.lock", "poetry.lock")
LIST = re.compile(r"(.*/)?([\w-]*requirements[\w.-]*|requirements/[\w.-]+|constraints[\w-]*)\.txt")
INCLUDE = re.compile(r"(?m)^[^\S\n]*(?:-[rc]|--requirement|--constraint)[ =]*([\w./-]+)(?!\S)")
SETUP_NAME = re.compile(r"""(?ms)\bsetup\(.*?\bname\s*=\s*["']([\w.-]+)|^\[metadata\].*?^name\s*=\s*([\w.-]+)""")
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
    own: dict[str, str] = field(default_factory=dict)
    """The folder of each of the project's own distributions, by its name."""


def read(top: Path, folder: str, manifests: Sequence[str]) -> Wishes:
    """`manifests` are those of the project and of the packages below it that share its environment."""
    wishes = Wishes()
    paths = list(manifests)
    main = {os.path.join(folder, "requirements.txt")}
    for path in paths:  # grows by the lists that a manifest includes
        text = contents(top / path).decode("utf-8-sig", errors="replace")
        home, name = os.path.split(path)
        included, own_name = [], None
        if name == "pyproject.toml":
            document = toml(text)
            _read_pyproject(document, wishes, home == folder)
            own_name = lookup(document, "project.name") or lookup(document, "tool.poetry.name")
            listed = lookup(document, "tool.setuptools.dynamic.dependencies.file")
            included = [listed] if isinstance(listed, str) else _strings(listed)
        elif name in LOCKS:
            _read_lock(toml(text), wishes)
        elif name in MANIFESTS and name != "requirements.txt":
            wishes.build.append(_setup_options(text) if name == "setup.cfg" else text)
            own_name = (found := SETUP_NAME.search(text)) and (found[1] or found[2])
        else:
            lines = (re.sub(r"(^|\s)#.*|\s--hash\S+|\\$", "", line).strip() for line in text.splitlines())
            wishes.lists[path] = list(filter(None, lines))
            included = INCLUDE.findall(text)
        if own_name:
            wishes.own[canonicalize_name(str(own_name))] = home
        for other in (os.path.normpath(os.path.join(home, each)) for each in included):
            paths += [other] * (other not in paths and not other.startswith(("..", "/")))
            if (path in main or (name == "pyproject.toml" and home == folder)) and "constraints" not in other:
                main.add(other)
    for path, wanted in wishes.lists.items():
        (wishes.required if path in main else wishes.optional).extend(wanted)
    return wishes


def parse(lines: Iterable[str], python: str, extras: Iterable[str] = ()) -> Iterator[Requirement]:
    """Those that are requirements, and apply to this version of Python."""
    versions = {"python_version": python, "python_full_version": f"{python}.99"}
    for line in lines:
        with suppress(ValueError, RecursionError):
            wish = Requirement(line)
            if not wish.marker or any(wish.marker.evaluate(versions | {"extra": extra}) for extra in ("", *extras)):
                wish.name = canonicalize_name(wish.name)
                yield wish


def toml(text: str) -> dict[str, Any]:
    """Empty for a broken file. The installer or the check will say what is wrong with it."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def lookup(document: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _read_pyproject(document: dict[str, Any], wishes: Wishes, is_own: bool) -> None:
    (wishes.required if is_own else wishes.optional).extend(_strings(lookup(document, "project.dependencies")))
    for table in (lookup(document, "project.optional-dependencies"), lookup(document, "dependency-groups")):
        for group in table.values() if isinstance(table, dict) else ():
            wishes.optional += _strings(group)
    wishes.build.append([lookup(document, key) for key in BUILD_KEYS])


def _read_lock(document: dict[str, Any], wishes: Wishes) -> None:
    packages = document.get("package")
    for package in packages if isinstance(packages, list) else ():
        name, version = lookup(package, "name"), lookup(package, "version")
        is_own = any(lookup(package, f"source.{kind}") is not None for kind in ("editable", "virtual"))
        if isinstance(name, str) and isinstance(version, str) and not is_own:
            wishes.locked.setdefault(canonicalize_name(name), set()).add(version)


def _strings(items: Any) -> list[str]:
    return [item for item in items if isinstance(item, str)] if isinstance(items, list) else []


def _setup_options(text: str) -> list[Any]:
    parser = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error):
        parser.read_string(text)
    return [parser.items(section) for section in parser.sections() if section.startswith("options")]
