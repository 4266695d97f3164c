"""Add to and take from JSON text, leaving every other byte as its author saved it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Pointer = Sequence[str | int]
_GAP = re.compile(r"[\s,:\ufeff]*")


@dataclass(frozen=True)
class Span:
    name: str | int
    start: int
    """Of its key, where it has one."""
    value: int
    end: int


def find(text: str, pointer: Pointer) -> Span | None:
    start = _skip(text, 0)
    span: Span | None = Span("", start, start, len(text.rstrip()))
    for name in pointer:
        span = span and {child.name: child for child in children(text, span)}.get(name)
    return span


def children(text: str, parent: Span) -> list[Span]:
    found: list[Span] = []
    decode, at = json.JSONDecoder().raw_decode, _skip(text, parent.value + 1)
    while at < parent.end - 1:
        name, after = decode(text, at) if text[parent.value] == "{" else (len(found), at)
        value = _skip(text, after)
        found.append(Span(name, at, value, decode(text, value)[1]))
        at = _skip(text, found[-1].end)
    return found


def append(text: str, pointer: Pointer, key: str | None, value: Any) -> str:
    parent = find(text, pointer)
    assert parent
    newline = "\r\n" if "\r\n" in text else "\n"
    step = next(iter(re.findall(r"\n([ \t]+)\S", text)), "  ")
    outer = newline + step * len(pointer)
    member = (f"{json.dumps(key)}: " if key else "") + json.dumps(value, indent=step).replace("\n", outer + step)
    if present := children(text, parent):
        return f"{text[: present[-1].end]},{outer}{step}{member}{text[present[-1].end :]}"
    return f"{text[: parent.value + 1]}{outer}{step}{member}{outer}{text[parent.end - 1 :]}"


def remove(text: str, pointer: Pointer, inside_if_empty: str = "") -> str:
    parent, span = find(text, pointer[:-1]), find(text, pointer)
    assert parent and span
    siblings = children(text, parent)
    if index := siblings.index(span):
        return text[: siblings[index - 1].end] + text[span.end :]
    if len(siblings) > 1:
        return text[: span.start] + text[siblings[1].start :]
    return text[: parent.value + 1] + inside_if_empty + text[parent.end - 1 :]


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at
