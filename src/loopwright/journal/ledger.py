"""Money. Every agent launch is a row, reserved before it starts and settled when it ends."""

import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from loopwright.core import codec
from loopwright.core.errors import LimitReached
from loopwright.core.home import run_folder
from loopwright.core.records import CostBasis, Reply, Role, Run
from loopwright.core.text import dollars
from loopwright.journal.database import Database

if TYPE_CHECKING:
    from loopwright.core.loop import Limits

REVIEW_SHARE = 0.2
SMALLEST_GRANT = 0.001
KEY = "run = :run AND attempt = :attempt AND role = :role AND name = :name AND launch = :launch"


class BudgetBusy(Exception):
    """Calls in flight hold the money. Some of it may come back when they settle."""


@dataclass(frozen=True)
class Call:
    run: str
    attempt: int
    role: Role
    name: str
    launch: int
    agent: str
    day: str = ""
    started: float = 0.0
    reserved_usd: float = 0.0
    cost_usd: float | None = None
    cost_basis: CostBasis | None = None
    reply: str | None = None

    @property
    def label(self) -> str:
        return "-".join(str(part) for part in (self.attempt, self.role, self.name, self.launch) if part)

    @property
    def folder(self) -> Path:
        return run_folder(self.run) / "calls" / self.label

    @property
    def committed_usd(self) -> float:
        return self.reserved_usd if self.cost_usd is None else self.cost_usd


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def calls(self, run: str) -> list[Call]:
        return self._select("WHERE run = ? ORDER BY attempt, started", run)

    def open_calls(self, repo: str) -> list[Call]:
        return self._select("JOIN runs ON id = run WHERE reply IS NULL AND repo = ?", repo)

    def has_reported_cost(self, call: Call) -> bool:
        """Whether this agent has ever said what a call cost."""
        query = "SELECT 1 FROM calls WHERE agent = ? AND cost_basis = 'reported' AND cost_usd > 0 LIMIT 1"
        return bool(self._database.execute(query, [call.agent]))

    def reserve(self, call: Call, run: Run, limits: "Limits", reviewers: int) -> Call:
        """Grant a maker what the run and the day have left, less the review's share."""
        today = date.today()
        with self._database.transaction():
            own = self.calls(run.id)
            days = self._select(
                "JOIN runs ON id = run WHERE day = ? AND repo = ? AND loop = ?",
                str(today),
                run.repo,
                run.loop,
            )
            run_left = limits.usd - sum(other.committed_usd for other in own)
            day_left = limits.usd_per_day - sum(other.committed_usd for other in days)
            # Money written off for a call of unknown cost must not leave the maker with nothing.
            measured = sum(other.cost_usd or 0 for other in own if other.cost_basis != "reservation")

            def grant(room: float) -> float:
                share = REVIEW_SHARE * (room + measured) if reviewers else 0
                if call.role != "reviewer":
                    return round(room - share, 6)
                # Reviewers leave some behind, for a retry or for the attempt that their findings cause.
                pool = room + sum(other.reserved_usd for other in own if other.reply is None)
                return round(min(room, max(REVIEW_SHARE * (pool + measured), pool / 2) / reviewers), 6)

            if grant(run_left) < SMALLEST_GRANT:
                raise LimitReached(
                    f"The run has used {dollars(limits.usd - run_left)} of its {dollars(limits.usd)}"
                    + (", and the rest is the review's share." if run_left >= SMALLEST_GRANT else "."),
                    f"Raise it with `loopwright resume {run.id} --usd {limits.usd * 2:g}`.",
                )
            if len(days) >= limits.calls_per_day:
                raise _daily_limit(f"{limits.calls_per_day} agent calls", "--calls-per-day", run, today)
            if day_left < run_left and any(other.reply is None and other.run != run.id for other in days):
                raise BudgetBusy
            granted = grant(min(run_left, day_left))
            if granted < SMALLEST_GRANT:
                raise _daily_limit(dollars(limits.usd_per_day), "--usd-per-day", run, today)
            row = {**vars(call), "day": str(today), "started": time.time(), "reserved_usd": granted}
            names = ", ".join(f":{column}" for column in row)
            self._database.execute(f"INSERT INTO calls ({', '.join(row)}) VALUES ({names})", row)
        return Call(**row)

    def settle(self, call: Call, reply: Reply) -> None:
        self._database.execute(
            f"UPDATE calls SET cost_usd = :cost_usd, cost_basis = :cost_basis, reply = :reply WHERE {KEY}",
            {**vars(call), **vars(reply), "reply": codec.dump(reply)},
        )

    def _select(self, clause: str, *values: str) -> list[Call]:
        return [Call(**row) for row in self._database.execute(f"SELECT calls.* FROM calls {clause}", values)]


def _daily_limit(amount: str, flag: str, run: Run, today: date) -> LimitReached:
    return LimitReached(
        f"Today's limit of {amount} for `{run.loop}` in this repository is used up.",
        f"Go on tomorrow, or raise it with `loopwright resume {run.id} {flag} N`.",
        resets_at=datetime.combine(today + timedelta(days=1), datetime.min.time()).timestamp(),
    )
