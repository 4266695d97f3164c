"""Which files and keys belong to which tool."""

import posixpath
import re
from typing import Any

from loopwright.core.paths import matches
from loopwright.verify.exam.reach import INSTALL_HOOKS, Reach, tools
from loopwright.verify.exam.settings import strictness
from loopwright.verify.exam.settings.documents import Key

MANIFESTS = ("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml")
OWN_FILES = {
    "pytest": ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    "coverage": (".coveragerc",),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
    "flake8": (".flake8",),
    "pylint": (".pylintrc", "pylintrc"),
    "isort": (".isort.cfg",),
    "tox": ("tox.toml",),
    "nox": ("noxfile.py",),
    "invoke": ("tasks.py",),
    "hatch": ("hatch.toml",),
    "just": ("justfile", "Justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "jest": ("jest.config.*",),
    "vitest": ("vitest.config.*", "vitest.workspace.*", "vite.config.*"),
    "mocha": (".mocharc*",),
    "ava": ("ava.config.*",),
    "playwright": ("playwright.config.*",),
    "c8": (".c8rc*",),
    "nyc": (".nycrc*",),
    "eslint": ("eslint.config.*", ".eslintrc*", ".eslintignore"),
    "prettier": (".prettierrc*", "prettier.config.*", ".prettierignore"),
    "biome": ("biome.json", "biome.jsonc"),
    "oxlint": (".oxlintrc.json",),
    "tsc": ("tsconfig*.json", "jsconfig.json"),
    "golangci-lint": (".golangci.*",),
    "staticcheck": ("staticcheck.conf",),
    "cargo": ("**/.cargo/config", "**/.cargo/config.toml"),
    "clippy": ("clippy.toml", ".clippy.toml"),
    "rustfmt": ("rustfmt.toml", ".rustfmt.toml"),
    "nextest": ("nextest.toml",),
    "shellcheck": (".shellcheckrc",),
}
CARGO = re.compile(
    r"test$|lib\.(test|doctest|harness)$|package\.autotests$|workspace\.(default-members|exclude)$"
    r"|profile\.(?!release|bench).*\.(debug-assertions|overflow-checks)$"
)
CARGO_CONFIG = re.compile(r"alias\.(test|t|clippy|fmt|nextest)$|env\.|profile\.|.*\.(runner|rust(doc|c)?(flags|-.*)?)$")
CHECKERS = "|".join(sorted(tools.RUNNERS | tools.LINTERS | {"typescript", "pluggy", "chai", "expect"}))
NOT_A_VERSION = re.compile(r"(file|link|npm|workspace|portal|patch|git[+\w]*|github|https?):|[./~]*/|[\w-]+/")


def tool_of(path: str, reach: Reach) -> str | None:
    """The tool whose own file of settings this is."""
    return next((tool for tool, names in OWN_FILES.items() if matches(names, path)), reach.settings.get(path))


def is_exam(path: str, key: Key, old: Any, new: Any, reach: Reach) -> bool:
    folder, name = posixpath.split(path)
    dotted = ".".join(key)
    if name == "package.json":
        return _in_package(path, key, new, reach)
    if name == "pyproject.toml":
        if re.search(rf"""['"]({CHECKERS})\s*@""", str(new)) or dotted.startswith("project.entry-points.pytest11"):
            return old is None or "@" not in str(old)
        if re.search(rf"(sources|dependencies)\.({CHECKERS})\.(path|git|url|workspace)$", dotted):
            return True
        is_task = key[1:2] not in (("hatch",), ("pdm",)) or "scripts" in key
        return key[0] == "tool" and len(key) > 1 and is_task and reach.runs(key[1], folder)
    if name in ("setup.cfg", "tox.ini"):
        tool = re.split("[-:.]", key[0].removeprefix("tool:"))[0].replace("testenv", "tox")
        return key[-1] == "pytest11" or (key[-1] != "deps" and reach.runs(tool, folder))
    if name == "Cargo.toml":
        return reach.runs("cargo", folder) and _in_cargo(dotted, old, new, reach.runs("clippy", folder))
    if posixpath.basename(folder) == ".cargo":
        return bool(CARGO_CONFIG.match(dotted))
    if key[0] == "compilerOptions":
        option = strictness.plain(key[-1])
        return "paths" in key or bool(strictness.STRICT.match(option) or strictness.LAX.match(option))
    return key[0] != "$schema"


def _in_package(path: str, key: Key, new: Any, reach: Reach) -> bool:
    if key[0] == "scripts":
        return key[-1] in reach.package_scripts.get(path, ()) or (
            key[-1] in INSTALL_HOOKS and bool(reach.package_scripts)
        )
    is_checker = any(re.fullmatch(rf"(.*[/>])?({CHECKERS})(@.*)?", part) for part in key[1:])
    if re.fullmatch(r"\w*[dD]ependencies|overrides|resolutions|pnpm", key[0]):
        return is_checker and bool(NOT_A_VERSION.match(str(new)))
    if key[0] == "bin":
        return is_checker
    return reach.runs(re.sub("Config|Ignore", "", key[0]), posixpath.dirname(path))


def _in_cargo(key: str, old: Any, new: Any, runs_clippy: bool) -> bool:
    if re.match(r"(workspace\.)?lints\.", key):
        return runs_clippy or ".clippy." not in key
    if key == "workspace.members":
        return isinstance(old, list) and any(member not in (new or []) for member in old) and "*" not in str(new)
    if key == "bin":
        switch = r"'(?:test|harness)': False"
        return len(re.findall(switch, str(new))) > len(re.findall(switch, str(old)))
    return bool(CARGO.match(key))
