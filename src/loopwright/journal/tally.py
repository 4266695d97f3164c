"""A second record of each call's money, in plain files beside a SQLite journal.

SQLite has no checksums. A flipped bit, a cut log or a restored backup reads as a sound journal in which less was
spent. So for each call a limit counts whichever of the two records says more. A cost is
written here first, since only a call that is open in the journal is settled again after a crash.
"""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    run: str
    started: float
    repo: str
    loop: str
    is_notional: bool
    is_settled: bool
    usd: float
    """Its cost, or else its reservation."""

    @property
    def key(self) -> tuple[str, float]:
        return self.run, self.started


class Tally:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, entry: Entry) -> None:
        self._folder.mkdir(exist_ok=True)
        with self._file(entry.started).open("a") as file:
            file.write(f"\n{json.dumps(entry)}")  # on a line of its own, even after half of another

    def since(self, moment: float) -> list[Entry]:
        """One for each call that started from then on: its cost, or its reservation while it is open."""
        files = sorted(file for file in self._folder.glob("*.jsonl") if file.name >= self._file(moment).name)
        found = (entry for file in files for entry in _entries(file) if entry.started >= moment)
        calls: dict[tuple[str, float], Entry] = {}
        for entry in found:
            earlier = calls.get(entry.key, entry)
            # A journal that lost a settlement settles the call again, when its agent's report is gone.
            calls[entry.key] = earlier if earlier.is_settled and earlier.usd > entry.usd else entry
        return list(calls.values())

    def _file(self, moment: float) -> Path:
        return self._folder / time.strftime("%Y-%m-%d.jsonl", time.gmtime(moment))


def forgotten(entries: Iterable[Entry], stored: Mapping[tuple[str, float], float]) -> float:
    """What the journal's amounts, by run and start, lack. A lost call will never be settled."""
    missed = (entry for entry in entries if entry.is_settled or entry.key not in stored)
    return sum(max(0, entry.usd - stored.get(entry.key, 0)) for entry in missed)


def _entries(file: Path) -> Iterator[Entry]:
    for line in file.read_bytes().splitlines():
        with suppress(ValueError, TypeError, OverflowError, RecursionError):  # the journal still has that call
            run, started, repo, loop, is_notional, is_settled, usd = json.loads(line)
            if 0 <= usd < 1e10:
                yield Entry(str(run), float(started), str(repo), str(loop), bool(is_notional), bool(is_settled), usd)
