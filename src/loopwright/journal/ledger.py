"""Money. Every agent launch is a row, reserved before it starts and settled when it ends."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loopwright.core import codec
from loopwright.core.errors import LimitReached
from loopwright.core.home import run_folder
from loopwright.core.records import CostBasis, Reply, Role, Run
from loopwright.core.text import dollars
from loopwright.journal import tally
from loopwright.journal.database import Database

if TYPE_CHECKING:
    from loopwright.core.loop import Loop
    from loopwright.journal.caps import Cap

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
    is_notional: bool = False
    """A subscription pays, and its usage window is the daily brake."""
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
        rows = self._database.execute("SELECT * FROM calls WHERE run = ? ORDER BY attempt, started", [run])
        return [Call(**row) for row in rows]

    def has_reported_cost(self, call: Call) -> bool:
        """Whether this agent has ever said what a call cost."""
        query = "SELECT 1 FROM calls WHERE agent = ? AND cost_basis = 'reported' AND cost_usd > 0 LIMIT 1"
        return bool(self._database.execute(query, [call.agent]))

    def is_unmetered(self, call: Call) -> bool:
        query = "SELECT 1 FROM calls WHERE agent = ? AND cost_basis = 'unmetered' LIMIT 1"
        return bool(self._database.execute(query, [call.agent])) and not self.has_reported_cost(call)

    def unsettled_runs(self, repo: str) -> set[str]:
        """Those with a call in flight, or with money set aside for a review."""
        query = (
            "SELECT id FROM runs WHERE repo = :repo AND outcome IS NULL AND review_usd > 0"
            " UNION SELECT run FROM calls JOIN runs ON id = run WHERE reply IS NULL AND repo = :repo"
        )
        return {row[0] for row in self._database.execute(query, {"repo": repo})}

    def reserve(self, call: Call, run: Run, loop: "Loop", is_live: Callable[[str], bool]) -> Call:
        """Grant a maker what the run and each shared cap have left, less the review's share."""
        if call.role == "first":  # no model
            with self._database.transaction():  # alone, it would be repeated after a broken connection
                return self._insert(call, 0.0)
        if call.role != "reviewer":
            self.release(run.id)  # a run that waits for shares holds none, so two cannot wait for each other
        with self._database.transaction():
            used, own = self._used_by(run), self.calls(run.id)
            room = loop.limits.usd - used
            if _grant(call, own, room, loop) < SMALLEST_GRANT:
                raise LimitReached(
                    f"The run has used {dollars(used)} of its {dollars(loop.limits.usd)}"
                    + (", and the rest is the review's share." if room >= SMALLEST_GRANT else "."),
                    f"Raise it with {doubled(run, '--usd', loop.limits.usd, used)}.",
                )
            calls, *money = self.caps(run, loop)
            if calls.left < 1:
                raise calls.reached(run)
            own_share = self._database.execute("SELECT review_usd FROM runs WHERE id = ?", [run.id])[0][0]
            if loop.parallel > 1 and call.role != "reviewer" and self.is_unmetered(call):
                # It will spend nothing, so it takes an even share, which keeps no other run of its loop waiting.
                shares = ((cap.amount - cap.spent) / loop.parallel - SMALLEST_GRANT for cap in money)
                room = min([room, *(share for share in shares if _grant(call, own, share, loop) >= SMALLEST_GRANT)])
            for cap in money if not call.is_notional else ():
                # A run that holds its review's share waits only for calls, never for other shares.
                holders = cap.calling | (set() if own_share else cap.saving)
                if cap.left < room and any(map(is_live, holders)):
                    raise BudgetBusy
                if _grant(call, own, room := min(room, cap.left), loop) < SMALLEST_GRANT:
                    raise cap.reached(run)
            granted = _grant(call, own, room, loop)
            if self._database.is_shared and not loop.reviewers:  # a worker that takes over must find something left
                granted = max(round(granted * (1 - REVIEW_SHARE), 6), SMALLEST_GRANT)
            reserved = self._insert(call, granted)
            if loop.reviewers and not call.is_notional:
                self._set_aside(run.id, (own_share if call.role == "reviewer" else room) - granted)
        self._database.checkpoint()
        self._add_to_tally(reserved, granted, is_settled=False)
        return reserved

    def caps(self, run: Run, loop: "Loop") -> list["Cap"]:
        """The cap on calls, then those on money."""
        from loopwright.journal import caps

        return caps.shared(self._database, run, loop)

    def settle(self, call: Call, reply: Reply) -> None:
        with suppress(OSError):  # on a full disk, the tally still has the reservation
            self._add_to_tally(call, reply.cost_usd, is_settled=True)
        self._database.execute(
            f"UPDATE calls SET cost_usd = :cost_usd, cost_basis = :cost_basis, reply = :reply WHERE {KEY}",
            {**vars(call), **vars(reply), "reply": codec.dump(reply)},
        )
        self._database.checkpoint()

    def release(self, run: str) -> None:
        """Give the day back what was set aside for this run's review."""
        self._set_aside(run, 0)

    def out_of_money(self, run: Run, loop: "Loop", message: str) -> LimitReached:
        """For a call that used up its grant: how to raise whichever has the least left."""
        used = self._used_by(run)
        tightest = min(self.caps(run, loop)[1:], key=lambda cap: cap.left)
        if tightest.left < loop.limits.usd - used:
            return LimitReached(message, tightest.reached(run).remedy, tightest.resets_at)
        return LimitReached(message, f"Raise the limit with {doubled(run, '--usd', loop.limits.usd, used)}.")

    def _used_by(self, run: Run) -> float:
        book = self._database.tally
        entries = [entry for entry in book.since(run.created) if entry.run == run.id] if book else []
        own = self.calls(run.id)
        lost = tally.forgotten(entries, {(call.run, call.started): call.committed_usd for call in own})
        return sum(call.committed_usd for call in own) + lost

    def _add_to_tally(self, call: Call, usd: float, is_settled: bool) -> None:
        if self._database.tally and call.role != "first":
            for repo, loop in self._database.execute("SELECT repo, loop FROM runs WHERE id = ?", [call.run]):
                entry = tally.Entry(call.run, call.started, repo, loop, call.is_notional, is_settled, usd)
                self._database.tally.add(entry)

    def _insert(self, call: Call, usd: float) -> Call:
        row: dict[str, Any] = {**vars(call), "started": time.time(), "reserved_usd": usd}
        self._database.execute(f"INSERT INTO calls ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        return Call(**row)

    def _set_aside(self, run: str, usd: float) -> None:
        self._database.execute("UPDATE runs SET review_usd = ? WHERE id = ?", [max(0, round(usd, 6)), run])


def doubled(run: Run, flag: str, limit: float, used: float) -> str:
    return f"`loopwright resume {run.id} {flag} {round(max(limit, used) * 2, 4):.12g}`"


def _grant(call: Call, own: Sequence[Call], room: float, loop: "Loop") -> float:
    # Money written off for a call of unknown cost must not leave the maker with nothing.
    measured = sum(other.cost_usd or 0 for other in own if other.cost_basis != "reservation")
    pool = room + sum(other.reserved_usd for other in own if other.reply is None)
    share = REVIEW_SHARE * (pool + measured)
    if call.role == "reviewer":
        # Reviewers leave some behind, for a retry or for the attempt that their findings cause.
        return round(min(room, max(share, pool / 2) / max(1, len(loop.reviewers or ()))), 6)
    held_back = share if loop.reviewers else 0
    # The maker may have to come after the members, so it counts as one of them.
    peers = len(loop.team.members) + 1 if call.role == "member" and loop.team else 1
    return round(min(room - held_back, (pool - held_back) / peers), 6)
