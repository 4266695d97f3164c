"""The kinds of value that settings hold, in the ways that people write them."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from loopwright.core.redact import SECRET_NAME, SHAPES
from loopwright.core.spans import to_seconds

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


def listed(value: Any) -> Any:
    if value is None or value in ("none", ["none"]):
        return []
    return value if isinstance(value, list | tuple) else [value]


def _no_negation(pattern: str) -> str:
    if pattern.startswith("!"):
        raise ValueError("cannot start with `!`: list the paths that you mean")
    return pattern


def shorthand(key: str) -> BeforeValidator:
    """Let a plain string stand for a map with this one key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def not_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Seconds = Annotated[float, Field(gt=0), BeforeValidator(to_seconds), BeforeValidator(not_bool)]
Dollars = Annotated[
    float,
    Field(gt=0),
    BeforeValidator(lambda value: value.strip("$ ") if isinstance(value, str) else not_bool(value)),
]
Count = Annotated[int, Field(gt=0), BeforeValidator(not_bool)]
Amount = Annotated[int, Field(ge=0), BeforeValidator(not_bool)]
Text = Annotated[str, Field(pattern=r"\S")]
Texts = Annotated[tuple[Text, ...], BeforeValidator(listed)]
Patterns = Annotated[tuple[Annotated[Text, AfterValidator(_no_negation)], ...], BeforeValidator(listed)]


def _variable(grant: str) -> str:
    if not re.match(r"[A-Za-z_]\w*(=|$)", grant):
        raise ValueError("should be NAME or NAME=value")
    name, _, value = grant.partition("=")
    if any(shape.search(value) for shape in SHAPES.values()) or (SECRET_NAME.search(name) and len(value) >= 16):
        raise ValueError("would store a secret with the run: export it, and give only its name")
    return grant


def grants(value: Any) -> Any:
    """A map is the other way in which people write variables."""
    if isinstance(value, dict):
        return [
            name if v is None else f"{name}={str(v).lower() if isinstance(v, bool) else v}" for name, v in value.items()
        ]
    return listed(value)


def _share(value: Any) -> Any:
    if isinstance(value, str) and (percent := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", value)):
        return float(percent[1]) / 100
    return value / 100 if isinstance(value, int | float) and 1 < value <= 100 else not_bool(value)


Variables = Annotated[tuple[Annotated[str, AfterValidator(_variable)], ...], BeforeValidator(grants)]
Share = Annotated[float, Field(gt=0, le=1), BeforeValidator(_share)]
