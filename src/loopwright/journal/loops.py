"""What a loop remembers between passes: its own state, and its items."""

import json
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from loopwright.core import codec
from loopwright.core.records import Item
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

    @property
    def is_pending(self) -> bool:
        return not self.gone_at and not self.item.is_done and self.handled != self.item.fingerprint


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
            "SELECT body, handled, run, state, note, first_seen, gone_at, done_at FROM items"
            f" WHERE repo = ? AND loop = ?{' AND key = ?' * bool(key)} ORDER BY position, first_seen",
            [self.repo, self.name, *[key] * bool(key)],
        )
        return [Tracked(Item(**json.loads(row[0])), *row[1:]) for row in rows]

    def record(self, found: Sequence[Item], lasting: Collection[str], **state: Any) -> None:
        """Store a complete read. An item that it lacks is gone, unless its key is `lasting`, as an event's is."""
        now = time.time()
        with self.database.transaction():
            keys = {item.key for item in found}
            for old in self.items():
                if old.item.key not in keys and old.item.key not in lasting and not old.gone_at:
                    self.update(old.item.key, gone_at=now)
                elif old.item.key in keys and old.gone_at and old.state == "done" and not old.run:
                    self.update(old.item.key, handled="", state="open", done_at=None)  # it has come back
            for position, item in enumerate(found):
                self.database.execute(
                    "INSERT INTO items (repo, loop, key, position, body, first_seen) VALUES (?, ?, ?, ?, ?, ?)"
                    " ON CONFLICT (repo, loop, key)"
                    " DO UPDATE SET position = excluded.position, body = excluded.body, gone_at = NULL",
                    [self.repo, self.name, item.key, position, codec.dump(item), now],
                )
            self.set(**state)

    def update(self, key: str, **values: Any) -> None:
        changes = ", ".join(f"{column} = ?" for column in values)
        self.database.execute(
            f"UPDATE items SET {changes} WHERE repo = ? AND loop = ? AND key = ?",
            [*values.values(), self.repo, self.name, key],
        )

    def claim(self, item: Item, run: str) -> bool:
        """False if a run has taken the item as it now stands. Call it in the transaction that stores the run."""
        claimed = self.database.execute(
            "UPDATE items SET handled = ?, run = ? WHERE repo = ? AND loop = ? AND key = ? AND handled != ?"
            " RETURNING key",
            [item.fingerprint, run, self.repo, self.name, item.key, item.fingerprint],
        )
        return bool(claimed)
