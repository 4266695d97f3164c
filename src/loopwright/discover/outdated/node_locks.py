"""The version that a lockfile of npm, pnpm or yarn holds for a direct dependency."""

import json
import os
import re
from collections.abc import Callable
from pathlib import PurePath

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from loopwright.core.loop_outline import YAML_FAULTS
from loopwright.workspace.environments.node.manifests import table

Locked = Callable[[str, str, str], str]
"""From a package's folder below the lockfile, a dependency and its range. Empty where it is not locked."""


def read(tool: str, text: str) -> Locked:
    """Raises ValueError for a file that is broken."""
    try:
        return {"npm": _npm, "pnpm": _pnpm, "yarn": _yarn}[tool](text)
    except (YAMLError, *YAML_FAULTS) as error:
        raise ValueError(str(error)) from error


def _npm(text: str) -> Locked:
    lock = dict(json.loads(text))
    first_format = {f"node_modules/{name}": entry for name, entry in table(lock, "dependencies").items()}
    entries = table(lock, "packages") or first_format

    def locked(package: str, name: str, _: str) -> str:
        folders = (PurePath(package), *PurePath(package).parents)
        paths = (os.path.normpath(folder / "node_modules" / name) for folder in folders)
        return next((str(table(entries, path).get("version", "")) for path in paths if path in entries), "")

    return locked


def _pnpm(text: str) -> Locked:
    *_, lock = (dict(document) for document in YAML(typ="safe").load_all(text))

    def locked(package: str, name: str, _: str) -> str:
        importer = table(table(lock, "importers"), package) or lock
        sections = (table(importer, key) for key in ("dependencies", "devDependencies", "optionalDependencies"))
        entry = next((section[name] for section in sections if name in section), "")
        return re.split(r"[(_]", str(entry.get("version") if isinstance(entry, dict) else entry))[0]  # less its peers

    return locked


def _yarn(text: str) -> Locked:
    entries = re.findall(r'(?m)^([^\s#].*):\r?\n +version:? "?([^"\s]+)', text)
    versions = {key.strip('"').replace("@npm:", "@"): version for keys, version in entries for key in keys.split(", ")}
    return lambda _, name, wanted: versions.get(f"{name}@{wanted}", "")
