"""Where the money went, what it bought, and where it is heading."""

import csv
import io
import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal, NamedTuple

from loopwright.api import acceptance, standing
from loopwright.core import timing
from loopwright.core.text import count, dollars, one_line
from loopwright.journal import spending
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

Basis = Literal["reported", "estimated", "written_off", "reserved", "unmetered", "subscription"]
BASES: dict[str | None, Basis] = {
    "reported": "reported",
    "streamed": "estimated",
    "reservation": "written_off",
    "unmetered": "unmetered",
    None: "reserved",
}
HISTORY_DAYS, FORECAST_DAYS, WEEK = 28, 30, 7


class Line(NamedTuple):
    day: str
    loop: str
    role: str
    model: str
    basis: Basis
    calls: int
    usd: float


@dataclass(frozen=True)
class Total:
    calls: int
    usd: float
    """What was billed. It includes the next two, and nothing after them."""
    estimated_usd: float
    written_off_usd: float
    reserved_usd: float
    subscription_usd: float
    unmetered_calls: int

    @property
    def amount(self) -> str:
        return "unmetered" if self.calls and self.calls == self.unmetered_calls else dollars(self.usd)

    @property
    def remarks(self) -> list[str]:
        """Whatever makes `usd` less than a plain fact."""
        amounts = {
            "{} of it estimated": self.estimated_usd,
            "{} of it written off": self.written_off_usd,
            "plus {} reserved": self.reserved_usd,
            "plus {} on a subscription": self.subscription_usd,
        }
        said = [words.format(dollars(amount)) for words, amount in amounts.items() if amount]
        return said + [f"plus {count(self.unmetered_calls, 'unmetered call')}"] * (
            0 < self.unmetered_calls < self.calls
        )

    @property
    def glossary(self) -> dict[str, str]:
        terms = (
            ("Estimated", self.estimated_usd, "priced from its tokens, as the agent gave no cost."),
            ("Written off", self.written_off_usd, "a call that died without a cost is charged its whole reservation."),
            ("Reserved", self.reserved_usd, "held for calls in flight, and not yet spent."),
            ("Subscription", self.subscription_usd, "what the use would have cost by API. It is not billed."),
            ("Unmetered", self.unmetered_calls, "the agent reports no cost, which does not mean that it is free."),
        )
        return {term: meaning for term, amount, meaning in terms if amount}


@dataclass(frozen=True)
class Worth:
    """A loop's whole spend, its failures included, over the results that were accepted."""

    delivered: int
    accepted: int
    reverted: int
    usd_per_accepted: float | None
    subscription_usd_per_accepted: float | None

    @property
    def amount(self) -> str:
        if self.usd_per_accepted is None:
            return "unmetered" if self.accepted else "none yet"
        return dollars(self.usd_per_accepted)

    @property
    def account(self) -> str:
        said = [f"{self.accepted:,} of {self.delivered:,} accepted"] + [f"{self.reverted:,} reverted"] * bool(
            self.reverted
        )
        notional = self.subscription_usd_per_accepted
        return ", ".join([*said, f"plus {dollars(notional)} each on a subscription"] if notional else said)


@dataclass(frozen=True)
class Forecast:
    """An estimate for the next 30 days. The range is the pace of the loop's quietest and busiest week."""

    loop: str
    usd: float
    low_usd: float | None
    high_usd: float | None
    subscription_usd: float
    has_unmetered_calls: bool
    history_days: int
    note: str

    @property
    def amount(self) -> str:
        return "unknown" if self.has_unmetered_calls and not self.usd else dollars(self.usd)

    @property
    def range(self) -> str:
        return f"{dollars(self.low_usd or 0)} to {dollars(self.high_usd)}" if self.high_usd else ""


@dataclass(frozen=True)
class Costs:
    days: list[str]
    lines: list[Line]
    worth: dict[str, Worth]
    forecasts: list[Forecast]

    @property
    def total(self) -> Total:
        return total(self.lines)

    def by(self, group: str) -> dict[str, Total]:
        return grouped(self.lines, group)


def report(repo: Repo, days: int = 30, loop: str = "") -> Costs:
    journal = Journal()
    names, lines = daily(journal, repo, max(days, HISTORY_DAYS + 1))
    lines = [line for line in lines if loop in ("", line.loop)]
    shown = [line for line in lines if line.day >= names[-days]]
    records = acceptance.records(journal, repo, timing.day_start(time.time(), "", 1 - days))
    off = {each.loop: each.state for each in standing.of_loops(repo.root) if each.state in ("disabled", "expired")}
    recent = names[-HISTORY_DAYS - 1 :]
    lately = [line for line in lines if line.day >= recent[0] and line.basis != "reserved"]
    forecasts = [
        _forecast(name, lately, recent, spending.first_run(journal.database, repo.key, name), off.get(name))
        for name in grouped(lately, "loop")
    ]
    worth = {name: _worth(spent, records[name]) for name, spent in grouped(shown, "loop").items()}
    return Costs(names[-days:], shown, worth, forecasts)


def daily(journal: Journal, repo: Repo, days: int) -> tuple[list[str], list[Line]]:
    """The last days, today included, by this machine's clock, and what was spent on each."""
    now = time.time()
    spans = list(itertools.pairwise(timing.day_start(now, "", days_on) for days_on in range(1 - days, 2)))
    names = [_day(start) for start, _ in spans]
    sums = zip(names, spending.by_day(journal.database, repo.key, spans), strict=True)
    return names, [_line(day, each) for day, of_day in sums for each in of_day]


def total(lines: Iterable[Line]) -> Total:
    usd: dict[str, float] = defaultdict(float)
    calls: dict[str, int] = defaultdict(int)
    for line in lines:
        usd[line.basis] += line.usd
        calls[line.basis] += line.calls
    billed = usd["reported"] + usd["estimated"] + usd["written_off"]
    return Total(
        calls=sum(calls.values()),
        usd=round(billed, 6),
        unmetered_calls=calls["unmetered"],
        **{f"{basis}_usd": round(usd[basis], 6) for basis in ("estimated", "written_off", "reserved", "subscription")},
    )


def grouped(lines: Iterable[Line], group: str) -> dict[str, Total]:
    """Days in their order, and anything else with the dearest first."""
    parts = defaultdict(list)
    for line in lines:
        parts[getattr(line, group)].append(line)
    totals = sorted((name, total(part)) for name, part in parts.items())
    return dict(totals if group == "day" else sorted(totals, key=lambda each: (-each[1].usd, -each[1].calls)))


def as_csv(lines: Iterable[Line]) -> str:
    """An unmetered call's cost is left empty, since it is unknown."""
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(Line._fields)
    for line in lines:
        writer.writerow([*map(_inert, line[:5]), line.calls, "" if line.basis == "unmetered" else line.usd])
    return out.getvalue()


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts as a formula does, also after a `;` where that parts the cells."""
    return ";".join("'" + part if _is_formula(part) else part for part in one_line(text, 300).split(";"))


def _is_formula(text: str) -> bool:
    return text.lstrip(' "').startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20"))


def _line(day: str, each: spending.Sum) -> Line:
    basis = BASES[each.cost_basis]
    if each.is_subscription and basis not in ("unmetered", "reserved") and not each.agent.startswith("cmd:"):
        basis = "subscription"
    return Line(day, each.loop, each.role, _model(each.agent), basis, each.calls, round(each.usd, 6))


@cache
def _model(agent: str) -> str:
    """A `cmd:` agent is a command line, which may hold anything."""
    return one_line(agent, 300)


def _day(moment: float) -> str:
    return datetime.fromtimestamp(moment, timing.zone("")).date().isoformat()


def _worth(spent: Total, record: acceptance.Record) -> Worth:
    is_known = record.accepted and spent.calls > spent.unmetered_calls
    each = [round(usd / record.accepted, 6) if is_known else None for usd in (spent.usd, spent.subscription_usd)]
    return Worth(record.decided + record.waiting, record.accepted, record.reverted, *each)


def _forecast(loop: str, lines: Sequence[Line], days: Sequence[str], began: float | None, off: str | None) -> Forecast:
    """Today is not over, so it counts only for a loop that has no earlier day."""
    own = [line for line in lines if line.loop == loop]
    past = [day for day in days[:-1] if day >= _day(began or 0)] or days[-1:]
    if off:
        return Forecast(loop, 0, None, None, 0, False, len(past), f"it is {off}")
    totals, nothing = grouped(own, "day"), total([])
    spent = [totals.get(day, nothing) for day in past]

    def pace(amounts: Sequence[float]) -> float:
        return round(sum(amounts) / len(amounts) * FORECAST_DAYS, 2)

    billed = [day.usd for day in spent]
    weeks = [pace(billed[start : start + WEEK]) for start in range(len(billed) - WEEK + 1)] * (len(billed) > WEEK)
    usd, notional = pace(billed), pace([day.subscription_usd for day in spent])
    notes = [f"from {count(len(past), 'day')}" + ("" if weeks else ", so only a rough guess")]
    notes += [f"plus {dollars(notional)} on a subscription"] * bool(notional)
    is_unmetered = any(day.unmetered_calls for day in spent)
    notes += ["without its unmetered calls"] * is_unmetered
    low, high = (min(usd, *weeks), max(usd, *weeks)) if weeks else (None, None)
    return Forecast(loop, usd, low, high, notional, is_unmetered, len(past), ", ".join(notes))
