"""Notifications, kept until they are sent, and what a loop has told so far."""

import json
import time
from dataclasses import dataclass, field

from loopwright.core import codec
from loopwright.journal.loops import LoopBook

MOST_TRIES = 14
FIRST_PAUSE = 15


@dataclass
class Told:
    marks: dict[str, str] = field(default_factory=dict)
    """How each item stood after the last pass."""
    new: list[str] = field(default_factory=list)
    resolved: list[str] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    """The unread reports that a digest has carried."""
    alerts: dict[str, float] = field(default_factory=dict)
    """Each need for a person that still lasts, and when it was told."""
    failure: str = ""
    """Why the last pass knew nothing."""
    send_failure: str = ""


@dataclass(frozen=True)
class Message:
    key: str
    target: str
    """A place in the loop's `notify` list. The address is never stored."""
    title: str
    body: str
    created: float
    tries: int

    @property
    def is_due(self) -> bool:
        """The pause doubles with each try, so that the last comes after a day and a half."""
        return time.time() >= self.created + FIRST_PAUSE * (float(2**self.tries) - 2)


class Outbox:
    def __init__(self, book: LoopBook) -> None:
        self._book, self._database, self._loop = book, book.database, [book.repo, book.name]

    def told(self) -> Told:
        return Told(**json.loads(self._book.state().told or "{}"))

    def remember(self, told: Told) -> None:
        self._book.set(told=codec.dump(told))

    def add(self, key: str, targets: int, title: str, body: str) -> None:
        """Call it in the transaction that remembers it, so that a crash neither loses nor repeats it."""
        for target in range(targets):
            self._database.execute(
                "INSERT INTO outbox (repo, loop, key, target, title, body, created) VALUES (?, ?, ?, ?, ?, ?, ?)",
                [*self._loop, key, str(target), title, body, time.time()],
            )

    def unsent(self) -> list[Message]:
        rows = self._database.execute(
            "SELECT key, target, title, body, created, tries FROM outbox"
            " WHERE repo = ? AND loop = ? AND sent_at IS NULL ORDER BY created",
            self._loop,
        )
        return [Message(**row) for row in rows]

    def count_try(self, message: Message) -> None:
        self._change(message, "tries = tries + ?", 1)

    def mark_sent(self, message: Message) -> None:
        self._change(message, "sent_at = ?", time.time())

    def keep_targets(self, targets: int) -> None:
        """Forget what waits for an address that has left the list."""
        query = "DELETE FROM outbox WHERE repo = ? AND loop = ? AND CAST(target AS INTEGER) >= ?"
        self._database.execute(query, [*self._loop, targets])

    def _change(self, message: Message, change: str, value: float) -> None:
        self._database.execute(
            f"UPDATE outbox SET {change} WHERE repo = ? AND loop = ? AND key = ? AND target = ?",
            [value, *self._loop, message.key, message.target],
        )
