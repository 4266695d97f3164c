"""Typed records to and from the JSON that is stored."""

import dataclasses
import json
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from loopwright.core.errors import DamagedRecord

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


def dump(record: Any) -> str:
    return json.dumps(record, default=dataclasses.asdict)


def load(kind: type[T], stored: str) -> T:
    try:
        record: T = _adapter(kind).validate_python(json.loads(stored))  # type: ignore[arg-type]
    except (ValueError, TypeError) as error:
        raise DamagedRecord(kind.__name__.lower()) from error
    return record


@cache
def _adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # 100 ms, which the views that only list runs do not pay

    return TypeAdapter(kind)
