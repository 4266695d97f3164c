"""Damage that SQLite itself reads without complaint."""

import shutil
import sqlite3
import struct
import time
from contextlib import closing

import pytest

from loopwright.core import codec
from loopwright.core.errors import LimitReached, LoopwrightError
from loopwright.core.loop import Limits, Loop
from loopwright.core.records import Item, Reply, Run
from loopwright.journal.ledger import Call
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal

COST, NOW = 1.37, 2e9
STORED = struct.pack(">d", COST)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr(time, "time", lambda: NOW + next(clock) / 1000)  # no day ends meanwhile
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


def reserve(name, attempt=1, **limits):
    journal = Journal()
    if not journal.exists(name):
        journal.add(Run(name, "repo", "loop", "title", "base", time.time()))
    wanted, loop = Call(name, attempt, "maker", "", 1, "cmd:x"), Loop(limits=Limits(**limits), reviewers=())
    return journal.ledger.reserve(wanted, journal.run(name), loop, lambda _: False)


def spend(name, usd=COST, **more):
    Journal().ledger.settle(reserve(name, **more), Reply("finished", cost_usd=usd))


def sql(statement):
    return lambda _: Journal().database.execute(statement)


def rewrite(old, new):
    def harm(home):
        before = (home / "journal.db").read_bytes()
        assert old in before
        (home / "journal.db").write_bytes(before.replace(old, new))

    return harm


def restore(home):
    shutil.copy(home / "backup", home / "journal.db")


HARMS = {
    "a flipped bit in a cost": rewrite(STORED, bytes([STORED[0] ^ 1]) + STORED[1:]),
    "another day": sql("UPDATE calls SET started = started - 1e7"),
    "a subscription's": sql("UPDATE calls SET is_notional = 1"),
    "a lost row": sql("DELETE FROM calls WHERE cost_usd > 0"),
    "an older journal": restore,
}


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_it_frees_no_money_of_any_limit(home, harm, monkeypatch):
    spend("dear", 0)
    shutil.copy(home / "journal.db", home / "backup")
    spend("dear", attempt=2)
    harm(home)

    for name, limit in (("dear", "usd"), ("next", "usd_per_day"), ("next", "usd_per_month")):
        with pytest.raises(LimitReached):
            reserve(name, 3, **{limit: COST})
    with pytest.raises(LimitReached, match="2 agent calls"):
        reserve("next", calls_per_day=2)
    monkeypatch.setenv("LOOPWRIGHT_USD_PER_DAY", str(COST))
    with pytest.raises(LimitReached, match="this machine"):
        reserve("next")


def test_a_lost_call_counts_once_and_a_lost_open_one_counts_as_its_reservation(home):
    spend("first", 1)
    shutil.copy(home / "journal.db", home / "backup")
    spend("lost", 2)
    reserve("open", usd=4)
    restore(home)

    assert reserve("next", usd_per_day=10).reserved_usd == 3


def test_a_call_that_is_settled_again_without_its_report_keeps_its_cost(home):
    call = reserve("dear")
    shutil.copy(home / "journal.db", home / "backup")
    Journal().ledger.settle(call, Reply("finished", cost_usd=2))
    restore(home)
    Journal().ledger.settle(call, Reply("finished"))

    assert reserve("next", usd_per_day=5).reserved_usd == 3


def test_losing_the_log_forgets_nothing_that_was_spent_while_a_view_was_reading(home):
    spend("free", 0)
    with closing(sqlite3.connect(home / "journal.db")) as view:
        view.executescript("BEGIN; SELECT * FROM calls")  # while it reads, the log cannot be moved to the main file
        spend("dear")
        shutil.copy(home / "journal.db", home / "backup")
    restore(home)

    assert not Journal().exists("dear")
    with pytest.raises(LimitReached):
        reserve("next", usd_per_day=COST)


def test_a_crash_just_after_the_journal_took_a_cost_leaves_it_in_the_tally_too(home, monkeypatch):
    call, journal = reserve("dear"), Journal()
    monkeypatch.setattr(journal.database, "checkpoint", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        journal.ledger.settle(call, Reply("finished", cost_usd=2))
    sql("UPDATE calls SET cost_usd = 1e-7")(home)

    assert reserve("next", usd_per_day=5).reserved_usd == 3


@pytest.mark.parametrize("left", [b"", b'\n["dear", 20000', b"\0\xff" * 99, b"[1, 2, 3, 4, 5, 6, NaN]"])
def test_a_damaged_tally_costs_nothing_while_the_journal_is_sound(home, left):
    spend("dear", 1)
    (file,) = (home / "tally").iterdir()
    file.write_bytes(left)
    spend("more", 1)
    sql("DELETE FROM calls WHERE run = 'more'")(home)

    assert reserve("next", usd_per_day=5).reserved_usd == 3


GARBLED = {
    "a keyword": rewrite(b"CREATE TABLE calls", b"CREATE \xc5ABLE calls"),
    "a column": rewrite(b"cost_basis TEXT", b"cost_bbsis TEXT"),
    "a text": rewrite(b"looptitle", b"loopt\xfftle"),
    "an outcome": sql("UPDATE runs SET outcome = 'verifiee'"),
    "a phase": sql("UPDATE runs SET phase = 'mdke'"),
    "the evidence": sql("UPDATE runs SET evidence = '[{\"gatd\": 1}]'"),
    "an item": sql("UPDATE items SET body = 'z'"),
    "a reply": sql("UPDATE calls SET reply = 'z'"),
}


@pytest.mark.parametrize("harm", GARBLED.values(), ids=GARBLED)
def test_what_is_garbled_is_explained(home, harm):
    spend("dear")
    LoopBook(Journal().database, "repo", "loop").record([Item("key", "One")], events="-", seen_commit="")
    harm(home)

    with pytest.raises(LoopwrightError, match="damaged"):
        journal = Journal()
        journal.run("dear")
        LoopBook(journal.database, "repo", "loop").items()
        codec.load(Reply, journal.ledger.calls("dear")[0].reply)
