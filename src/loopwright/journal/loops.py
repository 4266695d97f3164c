"""What a loop remembers between passes: its own state, and its items."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from loopwright.core import codec
from loopwright.core.errors import DamagedRecord
from loopwright.core.records import Head, Item
from loopwright.journal.database import Database

ItemState = Literal["open", "watching", "done"]


@dataclass(frozen=True)
class LoopState:
    repo: str
    name: str
    is_disabled: bool = False
    halted: str = ""
    """Why scheduled passes have stopped until a person acts."""
    demoted: str = ""
    """Why an L3 loop only proposes."""
    last_pass: float | None = None
    """When the last pass that ran to its end began."""
    last_success: float | None = None
    last_note: str = ""
    wake_at: float | None = None
    """When work that a limit left waiting can go on."""
    stop_by: float | None = None
    seen_commit: str = ""
    seen_context: str = ""
    told: str = ""
    """A fingerprint of the last digest."""


@dataclass(frozen=True)
class Thread:
    """An item's life on GitHub. It has a branch from its first run on, and a number once that is published."""

    branch: str = ""
    number: int = 0
    url: str = ""
    state: Literal["", "open", "closed", "merged"] = ""
    is_own: bool = True
    """The loop opened it."""
    head: str = ""
    """The commit that the loop pushed last."""
    done: list[str] = field(default_factory=list)
    """The asks that the branch answers."""
    rounds: int = 0
    """Pushes in a row that no person asked for."""
    by_first: bool = False
    """All that is on the branch came from the loop's `first` command."""
    note: str = ""
    """What it waits for."""
    told: str = ""
    """A fingerprint of its status comment."""


@dataclass(frozen=True)
class Tracked:
    item: Item
    handled: str
    """The fingerprint that it had when a run took it."""
    run: str | None
    state: ItemState
    note: str
    first_seen: float
    gone_at: float | None
    done_at: float | None
    thread: Thread = field(default_factory=Thread)

    @property
    def is_pending(self) -> bool:
        is_moot = self.item.head and self.thread.state in ("closed", "merged")
        return not (self.gone_at or self.item.is_done or is_moot) and self.handled != self.item.fingerprint

    @property
    def is_only_reported(self) -> bool:
        """It is still work for a loop that has been raised from L1."""
        is_over = self.gone_at or self.item.is_done or self.state == "done"
        return bool(self.handled) and not (self.run or self.thread.number or is_over)


class LoopBook:
    def __init__(self, database: Database, repo: str, name: str) -> None:
        self.database, self.repo, self.name = database, repo, name

    def state(self) -> LoopState:
        rows = self.database.execute("SELECT * FROM loops WHERE repo = ? AND name = ?", [self.repo, self.name])
        return LoopState(**rows[0]) if rows else LoopState(self.repo, self.name)

    def set(self, **values: Any) -> None:
        changes = ", ".join(f"{column} = excluded.{column}" for column in values)
        self.database.execute(
            f"INSERT INTO loops (repo, name, {', '.join(values)}) VALUES (?, ?{', ?' * len(values)})"
            f" ON CONFLICT (repo, name) DO UPDATE SET {changes}",
            [self.repo, self.name, *values.values()],
        )

    def items(self, key: str | None = None) -> list[Tracked]:
        rows = self.database.execute(
            "SELECT body, handled, run, state, note, first_seen, gone_at, done_at, thread FROM items"
            f" WHERE repo = ? AND loop = ?{' AND key = ?' * bool(key)} ORDER BY position, first_seen",
            [self.repo, self.name, *[key] * bool(key)],
        )
        return [_tracked(**row) for row in rows]

    def record(self, found: Sequence[Item], events: str, **state: Any) -> None:
        """Store a complete read. An item that it lacks is gone, unless its key starts with `events`."""
        now, fresh = time.time(), {item.key: item for item in found}
        with self.database.transaction():
            known = {old.item.key: old for old in self.items()}
            is_same_list = [key for key, old in known.items() if not old.gone_at] == list(fresh)
            for key, old in known.items():
                if key not in fresh:
                    if not key.startswith(events) and not old.gone_at:
                        self.update(key, gone_at=now)
                elif (old.gone_at or old.item.is_done) and not fresh[key].is_done and old.state == "done":
                    self.update(key, state="open", done_at=None, handled=old.handled if old.run else "")
            for position, item in enumerate(found):
                if not is_same_list or known[item.key].item != item:
                    self.database.execute(
                        "INSERT INTO items (repo, loop, key, position, body, first_seen) VALUES (?, ?, ?, ?, ?, ?)"
                        " ON CONFLICT (repo, loop, key) DO UPDATE SET body = excluded.body, gone_at = NULL"
                        + ", position = excluded.position"
                        * (not is_same_list),
                        [self.repo, self.name, item.key, position, codec.dump(item), now],
                    )
            self.set(**state)

    def update(self, key: str, **values: Any) -> None:
        changes = ", ".join(f"{column} = ?" for column in values)
        self.database.execute(
            f"UPDATE items SET {changes} WHERE repo = ? AND loop = ? AND key = ?",
            [*values.values(), self.repo, self.name, key],
        )

    def keep_thread(self, key: str, thread: Thread) -> None:
        self.update(key, thread=codec.dump(thread))

    def claim(self, item: Item, run: str) -> bool:
        """False if a run has taken the item as it now stands. Call it in the transaction that stores the run."""
        claimed = self.database.execute(
            "UPDATE items SET handled = ?, run = ? WHERE repo = ? AND loop = ? AND key = ? AND handled != ?"
            " RETURNING key",
            [item.fingerprint, run, self.repo, self.name, item.key, item.fingerprint],
        )
        return bool(claimed)


def _tracked(body: str, thread: str, **columns: Any) -> Tracked:
    try:
        values: Any = {**json.loads(body)}
        item = Item(**values | {"head": Head(**head) if (head := values.get("head")) else None})
        return Tracked(item, thread=Thread(**json.loads(thread or "{}")), **columns)
    except (ValueError, TypeError) as error:
        raise DamagedRecord("item") from error
