"""What a tree holds, in little memory: as a dict, each tree of 200,000 files would take 70 MB."""

import heapq
import os
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from loopwright.workspace.git import Git

SYMLINK, SUBMODULE = "120000", "160000"
LINE = re.compile(rb"(\d{6}) \w+ (\w+)\t([^\0]*)\0")


@dataclass(frozen=True)
class Entry:
    mode: str
    object: str


@dataclass(frozen=True, eq=False)
class Listing(Mapping[str, Entry]):
    _paths: list[str]
    _entries: bytearray
    """A mode and an id for each path, all of one width."""
    _sorted: Sequence[int]
    _edits: Mapping[str, Entry | None] = field(default_factory=dict)

    @classmethod
    def read(cls, git: Git, tree: str) -> "Listing":
        paths, entries = [], bytearray()
        for line in LINE.finditer(git.raw("ls-tree", "-r", "-z", tree)):
            paths.append(os.fsdecode(line[3]))
            entries += line[1] + line[2]
        return cls(paths, entries, array("I", sorted(range(len(paths)), key=paths.__getitem__)))

    def edited(self, edits: Mapping[str, Entry | None]) -> "Listing":
        """Another tree's, which shares this one's memory."""
        return replace(self, _edits={**self._edits, **edits})

    def submodules(self) -> dict[str, Entry]:
        mode, width = SUBMODULE.encode(), self._width
        first = (path for at, path in enumerate(self._paths) if self._entries.startswith(mode, at * width))
        return {path: entry for path in (*first, *self._edits) if (entry := self.get(path)) and entry.mode == SUBMODULE}

    def __getitem__(self, path: str) -> Entry:
        if entry := self._edits[path] if path in self._edits else self._unedited(path):
            return entry
        raise KeyError(path)

    def __iter__(self) -> Iterator[str]:
        if not self._edits:
            return iter(self._paths)
        written = sorted(path for path, entry in self._edits.items() if entry)
        return heapq.merge((path for path in self._paths if path not in self._edits), written)

    def __len__(self) -> int:
        return len(self._paths) + sum(bool(new) - bool(self._unedited(path)) for path, new in self._edits.items())

    def _unedited(self, path: str) -> Entry | None:
        rank = bisect_left(self._sorted, path, key=self._paths.__getitem__)
        if rank == len(self._paths) or self._paths[at := self._sorted[rank]] != path:
            return None
        entry = self._entries[at * self._width : (at + 1) * self._width].decode()
        return Entry(entry[:6], entry[6:])

    @property
    def _width(self) -> int:
        return len(self._entries) // max(len(self._paths), 1)
