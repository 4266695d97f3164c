"""Build a `Loop` from `.loops/defaults.yaml` and a loop file or flags on top of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from loopwright.core import keys, mcp
from loopwright.core.documents import LARGEST_SETTINGS, Document, Mistake, check_size, parse_yaml, refuse
from loopwright.core.loop import DEFAULT_REVIEWER, Loop

DEFAULTS = ".loops/defaults.yaml"
MAY_BE_SECRET = ("env", "mcp", "notify")
PLAINER = {
    "string_pattern_mismatch": "should not be empty",
    "string_type": "should be text: give it a value, in quotes",
    "dataclass_type": "should be a map",
    "tuple_type": "should be a list",
}


def load_loop(checkout: Path, given: Mapping[str, Any]) -> Loop:
    """`given` holds the flags of a command."""
    defaults, mistakes = _checked_defaults(checkout)
    loop = _validated([defaults], given, mistakes)
    # A webhook's address is a secret, and a single run would only store it.
    return loop if given.keys() & {"name", "schedule", "notify"} else replace(loop, notify=())


def over_defaults(checkout: Path, front_matter: Document, mistakes: Sequence[Mistake]) -> Loop:
    defaults, in_defaults = _checked_defaults(checkout)
    front_matter, in_servers = mcp.resolved(front_matter, checkout)
    return _validated([defaults, front_matter], {}, [*mistakes, *in_defaults, *in_servers])


def build_loop(stored: Mapping[str, Any], given: Mapping[str, Any]) -> Loop:
    return _validated([Document("", dict(stored))], given, [])


def read_defaults(checkout: Path) -> Document:
    path = checkout / DEFAULTS
    return parse_yaml(DEFAULTS, check_size(DEFAULTS, path.read_bytes(), LARGEST_SETTINGS) if path.exists() else "")


def _checked_defaults(checkout: Path) -> tuple[Document, list[Mistake]]:
    defaults, mistakes = mcp.resolved(read_defaults(checkout), checkout)
    return defaults, [*mistakes, *keys.misplaced_in_defaults(defaults)]


def _validated(layers: Sequence[Document], given: Mapping[str, Any], mistakes: Sequence[Mistake]) -> Loop:
    """Every mistake is reported at once, with its line or its flag."""
    try:
        loop = TypeAdapter(Loop).validate_python(reduce(_merged, [{}, *(layer.data for layer in layers), given]))
    except ValidationError as error:
        mistakes = [*mistakes, *(_explain(found, layers, given) for found in error.errors())]
    refuse(mistakes)
    return _with_default_reviewers(loop)


def _with_default_reviewers(loop: Loop) -> Loop:
    """A reviewer that names no agent is the maker's program with its default model, or the maker's command."""
    maker = loop.maker
    agent = maker.agent if maker.program in ("cmd", "python") else maker.program
    reviewers = loop.reviewers and tuple(
        replace(each, agent=agent, read=maker.read + each.read) if each.agent == DEFAULT_REVIEWER else each
        for each in loop.reviewers
    )
    return replace(loop, reviewers=reviewers)


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        if key == "limits" and value is None:  # every line below it is commented out
            continue
        if isinstance(value, Mapping) and isinstance(under.get(key), Mapping):
            # Half of one server with half of another would send a credential to the wrong place.
            value = {**under[key], **value} if key == "mcp" else _merged(under[key], value)
        merged[key] = value
    return merged


def _explain(error: ErrorDetails, layers: Sequence[Document], given: Mapping[str, Any]) -> Mistake:
    location = error["loc"]
    if location[0] in given and (location[0] != "limits" or location[-1] in given["limits"]):
        flag = str(location[-1] if location[0] == "limits" else location[0])
        flag = {"checks": "check", "reviewers": "reviewer"}.get(flag, flag).replace("_", "-")
        return Mistake("", 0, f"--{flag} {_cause(error)}")
    top = layers[-1]
    is_replaced = not isinstance(top.data.get(str(location[0]), {}), Mapping)
    owner = top if is_replaced else max(reversed(layers), key=lambda layer: layer.depth(location))
    return owner.mistake(location, _cause(error))


def _cause(error: ErrorDetails) -> str:
    kind, location, got = error["type"], error["loc"], error["input"]
    if kind == "unexpected_keyword_argument":
        return keys.why_unknown(location)
    if kind == "missing":
        return "is missing."
    if kind == "dataclass_type" and location[0] in ("checks", "holdout", "maker", "fixer", "reviewers"):
        kind = "string_type"
    problem = PLAINER.get(kind, error["msg"].removeprefix("Value error, ").removeprefix("Input "))
    is_shown = location[0] not in MAY_BE_SECRET and isinstance(got, str | int | float)
    return f"{problem} (got {got!r})." if is_shown else f"{problem}."
