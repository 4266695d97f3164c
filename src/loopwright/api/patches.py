"""A patch as files and numbered lines, cut to a size that a page can show."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from loopwright.core.text import visible

LONGEST_LINE = 1000
MOST_FILES = 300
HUNK = re.compile(r"@@ -(\d{1,18})(?:,\d+)? \+(\d{1,18})")
WORD = re.compile(r"\w+|.", re.S)
NOTES = ("new file", "deleted file", "rename from", "old mode", "new mode", "Binary files")
Kind = Literal["same", "added", "removed", "hunk", "remark"]
KINDS: dict[str, Kind] = {"+": "added", "-": "removed", "@": "hunk", "\\": "remark"}


@dataclass
class Row:
    kind: Kind
    old: int | None
    new: int | None
    text: str
    is_cut: bool = False
    marked: tuple[int, int] | None = None
    """The part that differs from the line that it replaces, or that replaces it."""


@dataclass
class File:
    number: int
    path: str
    notes: list[str]
    added: int
    removed: int
    rows: list[Row] = field(default_factory=list)
    rows_left_out: int = 0


@dataclass
class Patch:
    files: list[File]
    files_left_out: int
    added: int
    removed: int

    @property
    def is_whole(self) -> bool:
        is_cut = any(file.rows_left_out or any(row.is_cut for row in file.rows) for file in self.files)
        return not is_cut and not self.files_left_out


def parse(patch: str, rows: int, rows_a_file: int, only: int | None = None) -> Patch:
    """Up to `rows` lines in all. With `only`, the file of that number alone."""
    parts = [part.partition("\n@@") for part in ("\n" + patch.removesuffix("\n")).split("\ndiff --git ")[1:]]
    chosen = [(number, part) for number, part in enumerate(parts, 1) if only in (None, number)]
    files = []
    for number, (head, mark, body) in chosen[:MOST_FILES]:
        file = File(number, _path(head), _notes(head), body.count("\n+"), body.count("\n-"))
        file.rows = list(itertools.islice(_rows("@@" + body), min(rows, rows_a_file))) if mark else []
        file.rows_left_out = body.count("\n") + bool(mark) - len(file.rows)
        _mark_words(file.rows)
        rows -= len(file.rows)
        files.append(file)
    added, removed = (sum(body.count(sign) for _, (_, _, body) in chosen) for sign in ("\n+", "\n-"))
    return Patch(files, len(chosen) - len(files), added, removed)


def _path(head: str) -> str:
    first, renamed = head.partition("\n")[0], re.search(r"^rename to (.*)", head, re.M)
    # Without a rename, the line is `a/PATH b/PATH`, each perhaps in quotes.
    return visible(renamed[1] if renamed else first[len(first) // 2 + 1 :].replace("b/", "", 1))


def _notes(head: str) -> list[str]:
    lines = [line.removesuffix(" mode 100644") for line in head.split("\n") if line.startswith(NOTES)]
    return ["binary, not shown" if line.startswith("Binary") else visible(line) for line in lines]


def _rows(body: str) -> Iterator[Row]:
    old = new = 0
    for line in body.split("\n"):
        kind = KINDS.get(line[:1], "same")
        if kind == "hunk" and (found := HUNK.match(line)):
            old, new = int(found[1]), int(found[2])
        in_old, in_new = kind in ("same", "removed"), kind in ("same", "added")
        text = (line if kind == "hunk" else line[1:]).removesuffix("\r")
        yield Row(
            kind,
            old if in_old else None,
            new if in_new else None,
            visible(text[:LONGEST_LINE]),
            len(text) > LONGEST_LINE,
        )
        old, new = old + in_old, new + in_new


def _shared(one: str, other: str) -> int:
    """How many characters they begin with alike, in whole words."""
    pairs = zip(WORD.findall(one), WORD.findall(other), strict=False)
    return sum(len(word) for word, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def _mark_words(rows: list[Row]) -> None:
    blocks = [list(block) for _, block in itertools.groupby(rows, lambda row: row.kind)]
    for removed, added in itertools.pairwise(blocks):
        if (removed[0].kind, added[0].kind) == ("removed", "added") and len(removed) == len(added):
            for before, after in zip(removed, added, strict=True):
                start = _shared(before.text, after.text)
                end = _shared(before.text[start:][::-1], after.text[start:][::-1])
                if before.text[:start].strip() or end > 2:
                    before.marked, after.marked = (start, len(before.text) - end), (start, len(after.text) - end)
