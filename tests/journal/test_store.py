"""Every query, with the same answers from SQLite and from PostgreSQL."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support.history import DAY, add_run

from loopwright.core.errors import LimitReached
from loopwright.core.loop import Limits, Loop
from loopwright.core.proposals import Ruling
from loopwright.core.records import Event, Item, Outcome, Reply, Task
from loopwright.journal import retention, rulings, spending
from loopwright.journal.ledger import Call
from loopwright.journal.loops import LoopBook, Thread
from loopwright.journal.outbox import Outbox, Told
from loopwright.journal.shared import SharedBook
from loopwright.journal.shelf import Shelf
from loopwright.journal.store import Journal, StopScope

ODD = "100% 'sure'? :really \\ 日本語 %s"


@pytest.fixture(params=["sqlite", "postgres"])
def journal(request, tmp_path, monkeypatch):
    url = request.getfixturevalue("postgres_server").new_database() if request.param == "postgres" else ""
    monkeypatch.setenv("LOOPWRIGHT_DATABASE_URL", url)
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(tmp_path))
    monkeypatch.setenv("LOOPWRIGHT_USD_PER_DAY", "100")
    return Journal()


def ids(runs):
    return [run.id for run in runs]


def test_runs_are_stored_and_found(journal):
    now = time.time()
    old = add_run(journal, "r", "old", now - 2, [{}], title=ODD, item="i", branch="b", lesson="Mind it.", tree="t")
    add_run(journal, "r", "new", now - 1, item="i", merged="m", pull_request="url", branch="c")
    add_run(journal, "r", "own", now, outcome=None, loop="fix", calls=[{"cost_usd": 0, "cost_basis": "unmetered"}])

    assert journal.run("old") == replace(old, cost_usd=1) and journal.run("own").unmetered is True
    assert ids(journal.latest("r", 2)) == ids(journal.latest(None, 2)) == ["own", "new"]
    assert ids(journal.with_outcome("r", [None, Outcome.VERIFIED])) == ["old", "new", "own"]
    assert ids(journal.of_item("r", "backlog", "i")) == ids(journal.unread("r", "backlog")) == ["old", "new"]
    assert ids(journal.latest_of("r", "backlog", 1)) == ids(journal.merged("r", "backlog", 5)) == ["new"]
    assert ids(journal.of_pull_request("url")) == ["new"] and not journal.published_alone("r")
    assert journal.is_redone(old) and journal.same_change(old) == ["old"] and journal.lessons("r", 5) == ["Mind it."]
    shelf = Shelf(journal, "r")
    journal.mark_read(old, applied=True)
    assert shelf.is_read(old) and shelf.delivered_with(old)[0].is_applied and not journal.unapplied("r")
    journal.mark_unapplied(old)
    assert ids(journal.unapplied("r")) == ["old"]

    journal.save(replace(old, reason=ODD))
    journal.save_clock(replace(old, seconds=0.1 + 0.2))
    journal.request_stop("old", StopScope.RUN)
    assert (journal.run("old").reason, journal.run("old").seconds) == (ODD, 0.1 + 0.2)
    assert journal.stop_requested("old") and not journal.stop_requested("old", StopScope.PASS)
    journal.put("old", "task", Task("item", ODD))
    assert journal.get("old", "task", Task)[0].text == ODD
    journal.forget("old", "task")
    assert not journal.get("old", "task", Task)
    assert [journal.log(Event("old", now, "tool", ODD), "once") for _ in range(2)] == [True, False]
    assert journal.events("old", skip=1) == [Event("old", now, "tool", ODD)]
    with pytest.raises(KeyError), journal.database.transaction():
        journal.save(replace(old, title="Undone"))
        raise KeyError
    assert journal.run("old").title == ODD

    assert (
        ids(shelf.page(5, "backlog", "verified", before=now - 1)) == ids(shelf.oldest([Outcome.VERIFIED], 1)) == ["old"]
    )
    assert (shelf.count([Outcome.VERIFIED]), ids(shelf.unended(5)), shelf.loops()) == (2, ["own"], ["backlog", "fix"])
    assert ids(shelf.changed(now - 1.5, 5)) == ["own", "new", "old"] and shelf.tally(0) == {"verified": 2, None: 1}
    assert shelf.last_events("old", 1)[1] == 2
    taken, others = shelf.delivered("backlog", 0)
    assert (taken, ids(others), ids(shelf.delivered_with(old))) == (1, ["old"], ["old"])
    shelf.look(1, 2), shelf.look(2, 3)
    assert shelf.looks() == (3, 2) and spending.first_run(journal.database, "r", "backlog") == now - 2
    for _ in range(2):  # the second time from the kept sums
        (sums,) = spending.by_day(journal.database, "r", [(now - DAY, now - 1)])
        assert sums == [("backlog", "maker", "claude:sonnet", "reported", 0, 1, 1.0)]
    ruling = Ruling("comment", "applied", now)
    rulings.keep(journal, "old", 1, ruling)
    assert rulings.acted_on(journal, "r") == rulings.acted_on(journal, "r", "backlog") == rulings.of_run(journal, "old")
    assert sorted(retention.quiet_runs(journal.database, "r", now + 9)) == ["new", "old"]
    retention.forget_events(journal.database, ["old"])
    assert not journal.events("old")


def test_a_loop_remembers_its_items_its_messages_and_its_providers(journal):
    book, items = LoopBook(journal.database, "r", "work"), [Item("a", ODD), Item("b", "B")]
    add_run(journal, "r", "run", 1)
    book.record(items, events="commit:", seen_commit="c", is_disabled=True)
    assert [book.claim(items[0], "run") for _ in range(2)] == [True, False]
    book.keep_thread("a", Thread("branch"))
    book.record(items[:1], events="commit:", seen_commit="d")
    a, b = book.items()
    assert (a.item, a.thread.branch, bool(b.gone_at), book.state().is_disabled) == (items[0], "branch", True, 1)
    assert ids(journal.of_items("r", "work", 0)) == ["run"] == [*retention.runs_of_listed_items(journal.database, "r")]

    outbox = Outbox(book)
    outbox.remember(Told(failure=ODD))
    outbox.add("key", 3, "Title", ODD)
    outbox.keep_targets(2)
    first, second = outbox.unsent()
    outbox.mark_sent(first), outbox.count_try(second)
    assert outbox.unsent() == [replace(second, tries=1)] and outbox.told().failure == ODD
    book.update("b", done_at=1)
    retention.forget_old_rows(journal.database, "r", time.time() + 1, "commit:")
    assert not outbox.unsent() and book.items() == [a]

    journal.providers.hear("claude", Reply("usage_limit", resets_at=time.time() + 60, window_used=0.5))
    assert Journal().providers.get("claude").is_paused and journal.providers.get("claude").window == 0.5
    journal.providers.lift("claude")
    assert not journal.providers.get("claude").is_paused
    shared = SharedBook(journal.database, "r", "work")
    assert shared.machine() == shared.machine() and shared.held_elsewhere_until() is None


def test_calls_side_by_side_are_granted_the_days_money_and_no_more(journal):
    loop = Loop(limits=Limits(usd=1, usd_per_day=2.5, usd_per_month=99), reviewers=())
    runs = [add_run(journal, "r", f"run{n}", time.time(), outcome=None) for n in range(24)]

    def reserve(run):
        try:
            return Journal().ledger.reserve(Call(run.id, 1, "maker", "", 1, "cmd:x"), run, loop, lambda _: False)
        except LimitReached:
            return None

    with ThreadPoolExecutor(12) as threads:
        granted = list(filter(None, threads.map(reserve, runs)))

    assert 2.499 <= sum(call.reserved_usd for call in granted) <= 2.5 + 1e-9 and len(granted) < len(runs)
    assert journal.ledger.unsettled_runs("r") == {call.run for call in granted}
    for call in granted:
        journal.ledger.settle(call, Reply("finished", cost_usd=0.125, cost_basis="reported"))
    assert journal.ledger.has_reported_cost(granted[0]) and not journal.ledger.is_unmetered(granted[0])
    assert [cap.spent for cap in journal.ledger.caps(runs[0], loop)] == [len(granted), *[len(granted) / 8] * 3]
