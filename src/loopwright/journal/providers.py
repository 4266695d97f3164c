"""What each model provider has said of its usage limits. It holds for every loop on this machine."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from loopwright.core.records import Reply
from loopwright.journal.database import Database

if TYPE_CHECKING:
    from loopwright.core.loop import Agent

FIRST_BACKOFF = 15 * 60
LONGEST_BACKOFF = 4 * 3600
LONGEST_PAUSE = 8 * 86400


def provider_of(agent: "Agent") -> str:
    """Whose usage limit it runs into. Each command or function is a provider of its own, as is each of OpenCode's."""
    if agent.program == "opencode":
        return agent.agent.partition("/")[0]
    return agent.agent if agent.program in ("cmd", "python") else agent.program


@dataclass(frozen=True)
class Provider:
    name: str
    paused_until: float = 0
    strikes: int = 0
    window_used: float | None = None
    window_resets: float | None = None

    @property
    def is_paused(self) -> bool:
        return self.paused_until > time.time()

    @property
    def window(self) -> float | None:
        """The share of the usage window that is used, while that figure is current."""
        return self.window_used if (self.window_resets or 0) > time.time() else None


class Providers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> Provider:
        rows = self._database.execute("SELECT * FROM providers WHERE name = ?", [name])
        return Provider(**rows[0]) if rows else Provider(name)

    def hear(self, name: str, reply: Reply) -> None:
        now = time.time()
        with self._database.transaction():
            row = vars(self.get(name)).copy()
            if reply.ending == "usage_limit":
                backoff = min(FIRST_BACKOFF * 2 ** min(row["strikes"], 10), LONGEST_BACKOFF)
                reset = reply.resets_at if reply.resets_at and reply.resets_at > now else now + backoff
                row["strikes"] += row["paused_until"] <= now  # calls side by side hit one limit
                row["paused_until"] = max(row["paused_until"], min(reset, now + LONGEST_PAUSE))
            elif reply.ending == "finished":
                row["strikes"] = 0
            if reply.window_used is not None and reply.resets_at:
                row |= {"window_used": reply.window_used, "window_resets": min(reply.resets_at, now + LONGEST_PAUSE)}
            self._database.execute("DELETE FROM providers WHERE name = ?", [name])
            self._database.execute("INSERT INTO providers VALUES (?, ?, ?, ?, ?)", list(row.values()))

    def lift(self, name: str) -> None:
        """A person wants to try now."""
        self._database.execute("UPDATE providers SET paused_until = 0 WHERE name = ?", [name])
