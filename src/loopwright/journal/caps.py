"""The caps that runs share: a loop's for the day and the month, and the machine's for the day."""

import time
from dataclasses import dataclass, field

from loopwright.core import machine, timing
from loopwright.core.errors import LimitReached
from loopwright.core.loop import Loop
from loopwright.core.records import Run
from loopwright.core.text import count, dollars
from loopwright.journal import tally
from loopwright.journal.database import Database
from loopwright.journal.ledger import doubled

OF_LOOP = "repo = :repo AND loop = :loop"


@dataclass(frozen=True)
class Cap:
    name: str
    flag: str
    amount: float
    spent: float
    resets_at: float
    promised: float = 0
    """To calls in flight, and to the reviews of other runs."""
    calling: set[str] = field(default_factory=set)
    saving: set[str] = field(default_factory=set)

    @property
    def left(self) -> float:
        return self.amount - self.spent - self.promised

    def reached(self, run: Run) -> LimitReached:
        raising = doubled(run, self.flag, self.amount, self.spent) if self.flag else "LOOPWRIGHT_USD_PER_DAY"
        return LimitReached(
            f"{self.name} is used up.", f"Go on when it resets, or raise it with {raising}.", self.resets_at
        )


def shared(database: Database, run: Run, loop: Loop) -> list[Cap]:
    now, limits, zone, whose = time.time(), loop.limits, loop.timezone, f"for `{run.loop}` in this repository"
    today, tomorrow = timing.day_start(now, zone), timing.day_start(now, zone, 1)
    day = (timing.day_start(now, ""), timing.day_start(now, "", 1))
    month = (timing.month_start(now, zone), timing.month_start(now, zone, 1))
    most, daily, monthly = limits.calls_per_day, limits.usd_per_day, limits.usd_per_month
    values = {"repo": run.repo, "loop": run.loop, "run": run.id}
    tallied = database.tally.since(min(day[0], month[0] if monthly else today)) if database.tally else []
    of_loop = [entry for entry in tallied if (entry.repo, entry.loop) == (run.repo, run.loop)]

    def money(name: str, flag: str, amount: float, scope: str, since: float, until: float) -> Cap:
        calls = f"FROM calls JOIN runs ON id = run WHERE started >= :since AND is_notional = 0 AND {scope}"
        asked = values | {"since": since}
        entries = [e for e in (of_loop if scope == OF_LOOP else tallied) if e.started >= since and not e.is_notional]
        spent = database.execute(f"SELECT COALESCE(SUM(cost_usd), 0) {calls}", asked)[0][0]
        if entries:
            rows = database.execute(f"SELECT run, started, COALESCE(cost_usd, reserved_usd) {calls}", asked)
            spent += tally.forgotten(entries, {(row[0], row[1]): row[2] for row in rows})
        flying = database.execute(f"SELECT run, reserved_usd {calls} AND reply IS NULL", asked)
        saving = database.execute(
            f"SELECT id, review_usd FROM runs WHERE review_usd > 0 AND outcome IS NULL AND id != :run AND {scope}",
            values,
        )
        others = [{row[0] for row in rows} - {run.id} for rows in (flying, saving)]
        return Cap(name, flag, amount, spent, until, sum(row[1] for row in (*flying, *saving)), *others)

    launches = (
        f"SELECT COUNT(*) FROM calls JOIN runs ON id = run WHERE started >= :since AND role != 'first' AND {OF_LOOP}"
    )
    made = max(database.execute(launches, values | {"since": today})[0][0], sum(e.started >= today for e in of_loop))
    found = [
        Cap(f"Today's limit of {count(most, 'agent call')} {whose}", "--calls-per-day", most, made, tomorrow),
        money(f"Today's limit of {dollars(daily)} {whose}", "--usd-per-day", daily, OF_LOOP, today, tomorrow),
    ]
    if monthly:
        found.append(
            money(f"This month's limit of {dollars(monthly)} {whose}", "--usd-per-month", monthly, OF_LOOP, *month)
        )
    everywhere, whose = machine.daily_usd(), "the fleet" if database.is_shared else "this machine"
    return [*found, money(f"Today's limit of {dollars(everywhere)} for {whose}", "", everywhere, "1 = 1", *day)]
