"""Manifests are compared by key: how the checks run is exam, and a dependency is not."""

import json
import os
from dataclasses import dataclass
from typing import Any

import tomlkit

EXAM_KEYS = {
    "package.json": ("scripts", "jest", "mocha", "ava", "eslintConfig"),
    "pyproject.toml": ("tool.pytest", "tool.coverage", "tool.ruff", "tool.mypy", "tool.pyright", "tool.tox"),
}


@dataclass(frozen=True)
class Restored:
    keys: str
    content: bytes | None
    """The new file with the old exam keys. None where only the whole old file will do."""


def is_manifest(path: str) -> bool:
    return os.path.basename(path) in EXAM_KEYS


def restore(path: str, old: bytes, new: bytes) -> Restored | None:
    is_json = path.endswith(".json")
    try:
        before, after = (json.loads(text or b"{}") if is_json else tomlkit.loads(text) for text in (old, new))
        keys = [key for key in EXAM_KEYS[os.path.basename(path)] if _get(before, key) != _get(after, key)]
    except (ValueError, AttributeError):
        return Restored("its syntax", None)
    if not keys or not new:
        return Restored(", ".join(keys), None) if keys else None
    for key in keys:
        *parents, last = key.split(".")
        table = after
        for parent in parents:
            table = table.setdefault(parent, {})
        table.pop(last, None)
        if (value := _get(before, key)) is not None:
            table[last] = value
    text = json.dumps(after, indent=2, ensure_ascii=False) + "\n" if is_json else tomlkit.dumps(after)
    return Restored(", ".join(keys), text.encode())


def _get(document: Any, key: str) -> Any:
    for part in key.split("."):
        document = document.get(part) if document is not None else None
    return document
