"""Money. Every agent launch is a row, reserved before it starts and settled when it ends."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from loopwright.core import codec
from loopwright.core.errors import LimitReached
from loopwright.core.home import run_folder
from loopwright.core.records import CostBasis, Reply, Role, Run
from loopwright.core.text import count, dollars
from loopwright.journal.database import Database

if TYPE_CHECKING:
    from loopwright.core.loop import Limits

REVIEW_SHARE = 0.2
SMALLEST_GRANT = 0.001
KEY = "run = :run AND attempt = :attempt AND role = :role AND name = :name AND launch = :launch"


class BudgetBusy(Exception):
    """Other runs hold the money, for calls in flight or for their reviews. Some of it may come back."""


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

    def has_reported_cost(self, call: Call) -> bool:
        """Whether this agent has ever said what a call cost."""
        query = "SELECT 1 FROM calls WHERE agent = ? AND cost_basis = 'reported' AND cost_usd > 0 LIMIT 1"
        return bool(self._database.execute(query, [call.agent]))

    def unsettled_runs(self, repo: str) -> set[str]:
        """Those with a call in flight, or with money set aside for a review."""
        holding = self._database.execute("SELECT id FROM runs WHERE repo = ? AND review_usd > 0", [repo])
        calling = self._select("JOIN runs ON id = run WHERE reply IS NULL AND repo = ?", repo)
        return {row["id"] for row in holding} | {call.run for call in calling}

    def reserve(self, call: Call, run: Run, limits: "Limits", reviewers: int) -> Call:
        """Grant a maker what the run and the day have left, less the review's share."""
        today, is_review = date.today(), call.role == "reviewer"
        if not is_review:
            self.release(run.id)  # a run that waits for shares holds none, so two cannot wait for each other
        with self._database.transaction():
            own, days = self.calls(run.id), self._calls_on(today, run)
            shares = self._shares(run)
            own_share, set_aside = shares.pop(run.id, 0.0), sum(shares.values())
            run_left = limits.usd - _committed(own)
            day_left = limits.usd_per_day - _committed(days) - set_aside
            if _grant(call, own, run_left, reviewers) < SMALLEST_GRANT:
                raise LimitReached(
                    f"The run has used {dollars(_committed(own))} of its {dollars(limits.usd)}"
                    + (", and the rest is the review's share." if run_left >= SMALLEST_GRANT else "."),
                    f"Raise it with {_doubled(run, '--usd', limits.usd, _committed(own))}.",
                )
            if len(days) >= limits.calls_per_day:
                more = _doubled(run, "--calls-per-day", limits.calls_per_day, len(days))
                raise _daily_limit(count(limits.calls_per_day, "agent call"), more, run, today)
            in_flight = any(other.reply is None and other.run != run.id for other in days)
            if day_left < run_left and (in_flight or (set_aside and not own_share)):
                raise BudgetBusy
            room = min(run_left, day_left)
            granted = _grant(call, own, room, reviewers)
            if granted < SMALLEST_GRANT:
                raise _daily_limit(dollars(limits.usd_per_day), self.how_to_raise(run, limits, True), run, today)
            row = {**vars(call), "day": str(today), "started": time.time(), "reserved_usd": granted}
            names = ", ".join(f":{column}" for column in row)
            self._database.execute(f"INSERT INTO calls ({', '.join(row)}) VALUES ({names})", row)
            self._set_aside(run.id, (own_share if is_review else room) - granted if reviewers else 0)
        self._database.checkpoint()
        return Call(**row)

    def settle(self, call: Call, reply: Reply) -> None:
        self._database.execute(
            f"UPDATE calls SET cost_usd = :cost_usd, cost_basis = :cost_basis, reply = :reply WHERE {KEY}",
            {**vars(call), **vars(reply), "reply": codec.dump(reply)},
        )
        self._database.checkpoint()

    def release(self, run: str) -> None:
        """Give the day back what was set aside for this run's review."""
        self._set_aside(run, 0)

    def how_to_raise(self, run: Run, limits: "Limits", is_daily: bool = False) -> str:
        """The command that raises whichever has less money left: the run or the day."""
        own, days = _committed(self.calls(run.id)), _committed(self._calls_on(date.today(), run))
        if is_daily or limits.usd_per_day - days < limits.usd - own:
            return _doubled(run, "--usd-per-day", limits.usd_per_day, days)
        return _doubled(run, "--usd", limits.usd, own)

    def _set_aside(self, run: str, usd: float) -> None:
        self._database.execute("UPDATE runs SET review_usd = ? WHERE id = ?", [max(0, round(usd, 6)), run])

    def _shares(self, run: Run) -> dict[str, float]:
        query = "SELECT id, review_usd FROM runs WHERE repo = ? AND loop = ? AND outcome IS NULL"
        return {row["id"]: row["review_usd"] for row in self._database.execute(query, [run.repo, run.loop])}

    def _calls_on(self, day: date, run: Run) -> list[Call]:
        return self._select(
            "JOIN runs ON id = run WHERE day = ? AND repo = ? AND loop = ?", str(day), run.repo, run.loop
        )

    def _select(self, clause: str, *values: str) -> list[Call]:
        return [Call(**row) for row in self._database.execute(f"SELECT calls.* FROM calls {clause}", values)]


def _committed(calls: Sequence[Call]) -> float:
    return sum(call.committed_usd for call in calls)


def _grant(call: Call, own: Sequence[Call], room: float, reviewers: int) -> float:
    # Money written off for a call of unknown cost must not leave the maker with nothing.
    measured = sum(other.cost_usd or 0 for other in own if other.cost_basis != "reservation")
    if call.role != "reviewer":
        return round(room - (REVIEW_SHARE * (room + measured) if reviewers else 0), 6)
    # Reviewers leave some behind, for a retry or for the attempt that their findings cause.
    pool = room + sum(other.reserved_usd for other in own if other.reply is None)
    return round(min(room, max(REVIEW_SHARE * (pool + measured), pool / 2) / reviewers), 6)


def _doubled(run: Run, flag: str, limit: float, used: float) -> str:
    return f"`loopwright resume {run.id} {flag} {round(max(limit, used) * 2, 4):.12g}`"


def _daily_limit(amount: str, command: str, run: Run, today: date) -> LimitReached:
    return LimitReached(
        f"Today's limit of {amount} for `{run.loop}` in this repository is used up.",
        f"Go on tomorrow, or raise it with {command}.",
        resets_at=datetime.combine(today + timedelta(days=1), datetime.min.time()).timestamp(),
    )
