"""Whatever the order of reserving, settling, releasing, crashing and losing rows, no cap is ever overdrawn."""

import itertools
import shutil
import time
from dataclasses import dataclass

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.fuzz import seeded

from loopwright.core.errors import LimitReached
from loopwright.core.home import state_home
from loopwright.core.loop import Agent, Limits, Loop, Team
from loopwright.core.records import Reply, Run
from loopwright.journal.ledger import BudgetBusy, Call
from loopwright.journal.store import Journal

MACHINE_USD = 6
ROUNDING = 1e-4
RUNS = st.sampled_from(["a1", "a2", "a3", "b1", "b2"])  # of the loops `a` and `b`
USD = st.sampled_from([0.01, 1, 2.5, 4, 10])
LOOPS = st.builds(
    Loop,
    limits=st.builds(Limits, usd=USD, usd_per_day=USD, usd_per_month=st.none() | USD, calls_per_day=st.integers(3, 20)),
    reviewers=st.integers(0, 3).map(lambda number: (Agent("cmd:x"),) * number),
    team=st.sampled_from([None, Team(("one", "two"))]),
    parallel=st.integers(1, 3),
)


@dataclass
class Grant:
    call: Call
    usd: float
    """What was granted, and then what it cost."""
    is_open: bool = True
    is_lost: bool = False


class Spending(RuleBasedStateMachine):
    @initialize(a=LOOPS, b=LOOPS)
    def begin(self, a, b):
        self.loops, self.journal, self.grants, self.live = {"a": a, "b": b}, Journal(), [], set()
        self.journal.database.execute("PRAGMA synchronous = OFF")
        shutil.rmtree(state_home() / "tally", ignore_errors=True)
        for table in ("calls", "runs"):
            self.journal.database.execute(f"DELETE FROM {table}")

    @rule(name=RUNS, role=st.sampled_from(["maker", "fixer", "member", "reviewer"]))
    def reserve(self, name, role):
        run = Run(name, "repo", name[0], "title", "base", time.time())
        if not self.journal.exists(name):
            self.journal.add(run)
        self.live.add(name)
        try:
            wanted = Call(name, len(self.grants), role, "", 1, "cmd:x")
            call = self.journal.ledger.reserve(wanted, run, self.loops[run.loop], self.live.__contains__)
        except BudgetBusy:
            assert self.live - {name}, "it waits for nobody"
        except LimitReached as limit:
            assert limit.remedy
        else:
            assert call.reserved_usd > 0
            self.grants.append(Grant(call, call.reserved_usd))

    @precondition(lambda self: any(grant.is_open for grant in self.grants))
    @rule(data=st.data(), share=st.sampled_from([0, 0.1, 0.5, 1]))
    def settle(self, data, share):
        grant = data.draw(st.sampled_from([grant for grant in self.grants if grant.is_open]))
        grant.usd, grant.is_open = grant.usd * share, False
        basis = {0: "unmetered", 1: "reservation"}.get(share, "reported")
        self.journal.ledger.settle(grant.call, Reply("finished", cost_usd=grant.usd, cost_basis=basis))

    @rule(name=RUNS)
    def release(self, name):
        self.journal.ledger.release(name)

    @rule(name=RUNS)
    def crash(self, name):
        self.live.discard(name)
        self.journal = Journal()

    @precondition(lambda self: self.grants)
    @rule(data=st.data())
    def lose_a_row(self, data):
        grant = data.draw(st.sampled_from(self.grants))
        grant.is_open, grant.is_lost = False, True
        self.journal.database.execute("DELETE FROM calls WHERE attempt = ?", [grant.call.attempt])

    @invariant()
    def no_cap_is_overdrawn(self):
        def granted(prefix):
            return [grant.usd for grant in self.grants if grant.call.run.startswith(prefix)]

        assert sum(granted("")) <= MACHINE_USD + ROUNDING
        for name in {grant.call.run for grant in self.grants}:
            limits, of_loop = self.loops[name[0]].limits, granted(name[0])
            assert sum(granted(name)) <= limits.usd + ROUNDING
            assert sum(of_loop) <= min(limits.usd_per_day, limits.usd_per_month or MACHINE_USD) + ROUNDING
            assert len(of_loop) <= limits.calls_per_day
            kept = [grant.usd for grant in self.grants if grant.call.run == name and not grant.is_lost]
            assert [call.committed_usd for call in self.journal.ledger.calls(name)] == pytest.approx(kept)


def test_granted_money_never_exceeds_a_cap(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("LOOPWRIGHT_USD_PER_DAY", str(MACHINE_USD))
    ticks = itertools.count()
    monkeypatch.setattr(time, "time", lambda: 2e9 + next(ticks) / 10**5)  # no day ends meanwhile

    run_state_machine_as_test(Spending, settings=seeded(25, stateful_step_count=30))
