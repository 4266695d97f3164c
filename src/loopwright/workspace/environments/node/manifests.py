"""What a Node project's files say: its packages, their dependencies, and who installs them."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from loopwright.workspace.environments.base import contents

LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"}
# A library often commits no lockfile. Then what is installed tells.
SIGNS = {"pnpm-workspace.yaml": "pnpm", **LOCKS, "node_modules/.pnpm": "pnpm", "node_modules/.yarn-integrity": "yarn"}


def read_json(path: Path) -> dict[str, Any]:
    """Empty for a file that is absent or broken. The package manager will say what is wrong with it."""
    try:
        return dict(json.loads(contents(path) or b"{}"))
    except (ValueError, TypeError, RecursionError):
        return {}


def read_text(path: Path) -> str:
    return contents(path).decode(errors="replace")


def table(document: dict[str, Any], key: str) -> dict[str, Any]:
    found = document.get(key)
    return found if isinstance(found, dict) else {}


def dependencies(package: Path) -> dict[str, str]:
    manifest = read_json(package / "package.json")
    wanted = table(manifest, "devDependencies") | table(manifest, "dependencies")
    return {name: str(spec) for name, spec in wanted.items() if re.fullmatch(r"(@[\w.-]+/)?\w[\w.-]*", name)}


def local_path(package: Path, spec: str) -> Path | None:
    """The folder or archive that a dependency such as `file:../lib` names."""
    return (package / spec.removeprefix("file:")).resolve() if spec.startswith(("file:", "./", "../")) else None


def resolve(package: Path, name: str, top: Path) -> Path | None:
    """Where Node finds a dependency, looking no higher than `top`."""
    folders = (folder for folder in (package, *package.parents) if folder.is_relative_to(top))
    return next((path for folder in folders if os.path.exists(path := folder / "node_modules" / name)), None)


def manager(project: Path) -> str:
    declared = str(read_json(project / "package.json").get("packageManager", "")).partition("@")[0]
    by_file = (tool for name, tool in SIGNS.items() if (project / name).exists())
    return declared if declared in LOCKS.values() else next(by_file, "npm")


def workspaces(checkout: Path, manifests: Sequence[str]) -> dict[str, list[str]]:
    """Each project's folder, with the folders of all its packages, itself first."""
    projects: dict[str, list[str]] = {}
    globs: dict[str, list[str]] = {}
    for package in sorted((os.path.dirname(path) for path in manifests if "node_modules/" not in path), key=len):
        outer = [root for root in reversed(projects) if Path(package).is_relative_to(root)]
        # A package that only the tree has may come with the pattern that makes it a member.
        is_new = not (checkout / package / "package.json").exists()
        owners = (r for r in outer if globs[r] and (is_new or _is_member(globs[r], os.path.relpath(package, r or "."))))
        root = next(owners, package)
        if root == package:
            globs[root] = _member_globs(checkout / root)
        projects.setdefault(root, []).append(package)
    return projects


def _member_globs(root: Path) -> list[str]:
    declared = read_json(root / "package.json").get("workspaces")
    if (root / "pnpm-workspace.yaml").is_file():
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            declared = YAML(typ="safe").load(root / "pnpm-workspace.yaml")
        except YAMLError:
            return []
    globs = declared.get("packages") if isinstance(declared, dict) else declared
    return list(map(str, globs)) if isinstance(globs, list) else []


def _is_member(globs: Sequence[str], package: str) -> bool:
    verdicts = [not glob.startswith("!") for glob in globs if _pattern(glob.lstrip("!")).fullmatch(package)]
    return bool(verdicts) and all(verdicts)


def _pattern(glob: str) -> re.Pattern[str]:
    text = re.escape(os.path.normpath(glob))
    text = re.sub(r"\\\{(.*?)\\\}", lambda braces: f"({braces[1].replace(',', '|')})", text)
    for wildcard, regex in ((r"\*\*/", "(.+/)?"), (r"/\*\*", "(/.+)?"), (r"\*\*", ".+"), (r"\*", "[^/]*")):
        text = text.replace(wildcard, regex)
    return re.compile(text)
