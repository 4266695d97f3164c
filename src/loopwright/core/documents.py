"""Files that people write, read so that each mistake can name its line."""

import itertools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError

from loopwright.core.errors import UsageError
from loopwright.core.loop_outline import YAML_FAULTS

LARGEST_SETTINGS = 100_000
MOST_PIECES = 500_000
Location = Sequence[int | str]


@dataclass(frozen=True, order=True)
class Mistake:
    file: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}" if self.file else self.cause


def refuse(mistakes: Iterable[Mistake]) -> None:
    if found := sorted(set(mistakes)):
        raise UsageError("\n".join(map(str, found)))


@dataclass(frozen=True)
class Document:
    file: str
    data: dict[str, Any]
    parsed: Any = None
    """The same, with the position of each key."""

    def depth(self, location: Location) -> int:
        """How much of the location is written here."""
        return len(self._lines(location))

    def mistake(self, location: Location, cause: str) -> Mistake:
        key = ".".join(part for part in location if isinstance(part, str))
        return Mistake(self.file, [1, *self._lines(location)][-1], f"`{key}` {cause}")

    def _lines(self, location: Location) -> list[int]:
        node, lines = self.parsed, []
        for part in location:  # a shorthand leaves some parts out
            positions = getattr(getattr(node, "lc", None), "data", None) or {}
            if part in positions:
                lines.append(positions[part][0] + 1)
                node = node[part]
        return lines


def check_size(file: str, content: bytes, largest: int) -> bytes:
    if len(content) > largest:
        raise UsageError(f"{file} has {len(content):,} bytes, over the limit of {largest:,}.", "Shorten or split it.")
    return content


def text_of(file: str, content: bytes, largest: int) -> str:
    try:
        text = check_size(file, content, largest).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{file}:{line}: this is not UTF-8.", "Save the file as UTF-8.") from None
    if "\0" in text:
        raise UsageError(f"{file}:1: this is not UTF-8 text.", "Save the file as UTF-8.")
    return re.sub(r"\r\n?", "\n", text)


class _DatesAsText(RoundTripConstructor):
    """So that a day which does not exist is reported with its key."""


_DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def _as_json(parsed: Any) -> Any:
    pieces = list(itertools.islice(json.JSONEncoder().iterencode(parsed), MOST_PIECES))
    if len(pieces) == MOST_PIECES:
        raise ValueError("it is too large once its aliases are written out")
    if any("\\u0000" in piece.replace("\\\\", "") for piece in pieces):
        raise ValueError("a value holds a null character")
    data = json.loads("".join(pieces))
    json.dumps(data, ensure_ascii=False).encode()  # which refuses half of a character
    return data


def parse_yaml(file: str, content: str | bytes) -> Document:
    yaml = YAML()
    yaml.Constructor = _DatesAsText
    try:
        parsed = yaml.load(content)
        data = _as_json(parsed)
    except (YAMLError, *YAML_FAULTS) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0] or "this cannot be read"
        raise UsageError(
            f"{file}:{mark.line + 1 if mark else 1}: {problem.partition(' with value ')[0]}.",
            "It must be valid YAML, saved as UTF-8. Indent with spaces, and put quotes around a value that holds "
            "`: ` or `{`, or starts with `*`, `@` or `!`.",
        ) from None
    if not isinstance(data, Mapping | None):
        raise UsageError(f"{file}:1: expected `key: value` lines, with a space after each colon.")
    return Document(file, dict(data or {}), parsed)
