"""Build a `Loop` from `.loops/defaults.yaml` and the settings given on top of it."""

import dataclasses
import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from loopwright.core import loop as model
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop

DEFAULTS = ".loops/defaults.yaml"
Location = Sequence[int | str]


def load_loop(checkout: Path, given: Mapping[str, Any]) -> Loop:
    return build_loop(_read(checkout / DEFAULTS), given)


def build_loop(stored: Mapping[str, Any], given: Mapping[str, Any]) -> Loop:
    """Validate both together. Every mistake is reported at once, with its line or its flag."""
    try:
        return TypeAdapter(Loop).validate_python(_merged(stored, given))
    except ValidationError as error:
        raise UsageError("\n".join(_explain(found, stored, given) for found in error.errors())) from None


def _read(path: Path) -> Mapping[str, Any]:
    if not path.exists():
        return {}
    try:
        document = YAML().load(path)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        where = f"{DEFAULTS}:{mark.line + 1}" if mark else DEFAULTS
        raise UsageError(f"{where}: {problem}.", "It must be valid YAML, saved as UTF-8.") from None
    if not isinstance(document, Mapping | None):
        raise UsageError(f"{DEFAULTS}:1: expected `key: value` lines.")
    return document or {}


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        both_maps = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        merged[key] = _merged(under[key], value) if both_maps else value
    return merged


def _explain(error: ErrorDetails, stored: Mapping[str, Any], given: Mapping[str, Any]) -> str:
    location = error["loc"]
    key = ".".join(part for part in location if isinstance(part, str))
    in_given = location[0] in given and (location[0] != "limits" or location[-1] in given["limits"])
    if in_given:
        flag = str(location[-1] if location[0] == "limits" else location[0])
        subject = "--" + {"checks": "check", "reviewers": "reviewer"}.get(flag, flag).replace("_", "-")
    else:
        subject = f"{DEFAULTS}:{_line(stored, location)}: `{key}`"
    if error["type"] == "unexpected_keyword_argument":
        nearest = difflib.get_close_matches(str(location[-1]).lower(), _keys(location), n=1, cutoff=0)
        return f"{subject} is not a known key. Did you mean `{nearest[0]}`?"
    if error["type"] == "missing":
        return f"{subject} is missing."
    problem = {"string_pattern_mismatch": "should not be empty", "dataclass_type": "should be a map"}.get(
        error["type"], error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    )
    return f"{subject} {problem} (got {error['input']!r})."


def _keys(location: Location) -> list[str]:
    sections = {
        "limits": model.Limits,
        "sandbox": model.Sandbox,
        "checks": model.Check,
        "holdout": model.Check,
        "services": model.Services,
    }
    owner = Loop if len(location) == 1 else sections.get(str(location[0]), model.Agent)
    return [field.name for field in dataclasses.fields(owner)]


def _line(node: Any, location: Location) -> int:
    line = 0
    for part in location:
        positions = getattr(getattr(node, "lc", None), "data", None) or {}
        if part in positions:
            line, node = positions[part][0], node[part]
    return line + 1
