"""A test's case: what goes in, and what answer is expected."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from loopwright.verify.rules.answers.values import Value, words

_ANSWER_FIELD = re.compile(r"(?i)want|exp|out|result|answer")
_LABEL_FIELD = re.compile(r"(?i)name|id|desc\w*|title|label")


@dataclass(frozen=True)
class Case:
    path: str
    inputs: tuple[Value, ...]
    answer: Value
    calls: frozenset[str] = frozenset()
    """Empty for a row of data, whose use is not known."""
    test: str = ""

    @cached_property
    def given(self) -> tuple[str, ...]:
        return words(self.inputs)

    @cached_property
    def expected(self) -> tuple[str, ...]:
        return words(self.answer)


def rows_of(path: str, table: Value) -> Iterator[Case]:
    """Cases from data whose use is not known: the answer is the field named like one, or else the last or first."""
    for row in table.items() if isinstance(table, dict) else table if isinstance(table, tuple) else ():
        if isinstance(row, dict):
            named = [key for key in row if _ANSWER_FIELD.match(str(key))] or list(row)[-1:]
            given = tuple(v for k, v in row.items() if k not in named and not _LABEL_FIELD.fullmatch(str(k)))
            yield from (Case(path, given, row[key]) for key in named)
        elif isinstance(row, tuple) and len(row) > 1:
            yield Case(path, row[:-1], row[-1])
            yield Case(path, row[1:], row[0])
            if isinstance(table, dict):
                yield from rows_of(path, row[1])
