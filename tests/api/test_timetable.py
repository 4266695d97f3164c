import os
import time
from datetime import datetime

import pytest
from support.loops import Webhook, loop_file

from loopwright.api.keeping import Keeper
from loopwright.api.timetable import Timetable, Tries
from loopwright.core import timing
from loopwright.core.records import Run
from loopwright.engine.watcher import Watcher


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.fixture
def table(project, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(project.user.state))
    monkeypatch.setenv("HOME", str(project.user.home))
    return Timetable(project.path)


@pytest.fixture
def due(table, monkeypatch):
    def names(now):
        monkeypatch.setattr(time, "time", lambda: now)
        table.reload()
        return [entry.loop.name for entry in table.due()]

    return names


@pytest.mark.parametrize(
    ("schedule", "zone", "start", "expected"),
    [
        ("0 7 * * 1-5", "Asia/Tokyo", "2031-01-04 12:00+09:00", ["2031-01-05 22:00Z"]),
        ("30 2 * * *", "America/New_York", "2031-03-08 12:00Z", ["2031-03-09 03:00-04:00", "2031-03-10 02:30-04:00"]),
        ("30 1 * * *", "America/New_York", "2031-03-08 12:00Z", ["2031-03-09 01:30-05:00", "2031-03-10 01:30-04:00"]),
        ("30 2 * * *", "America/New_York", "2031-11-01 12:00Z", ["2031-11-02 02:30-05:00", "2031-11-03 02:30-05:00"]),
        ("30 1 * * *", "America/New_York", "2031-11-01 12:00Z", ["2031-11-02 01:30-04:00", "2031-11-03 01:30-05:00"]),
    ],
)
def test_each_slot_fires_once_in_its_zone(project, table, due, schedule, zone, start, expected):
    loop_file(project, "a", schedule=schedule, timezone=zone)
    os.utime(project.path / ".loops/a.md", (at(start), at(start)))
    fired = []
    for now in range(int(at(start)), int(at(start)) + 2 * 86400, 600):
        if due(now):
            fired.append(now)
            table.book("a").set(last_pass=now)
    assert fired == [at(each) for each in expected]


def test_a_pass_within_the_repeated_hour_is_not_followed_by_a_slot_in_the_past():
    after = at("2031-11-02 01:10-05:00")
    assert timing.next_slot("30 1 * * *", "America/New_York", after) == at("2031-11-03 01:30-05:00")


def test_what_is_due_and_what_rests(project, table, due):
    now = at("2031-01-06 12:00Z")
    loops = {
        "new": ({"priority": 1}, {}),
        "urgent": ({"priority": 9, "until": "2031-01-06"}, {"last_pass": now - 3600}),
        "woken": ({}, {"last_pass": now - 90, "wake_at": now}),
        "clock-was-wrong": ({}, {"last_pass": now + 10**7}),
        "crashed": ({}, {"last_pass": now - 90}),
        "recent": ({}, {"last_pass": now - 3599, "wake_at": now + 1}),
        "expired": ({"until": "2031-01-05"}, {}),
        "disabled": ({}, {"is_disabled": 1}),
        "halted": ({}, {"halted": "no login", "wake_at": now}),
        "by-hand": ({"schedule": ""}, {}),
        "broken": ({"schedule": "soon"}, {}),
    }
    for name, (keys, state) in loops.items():
        loop_file(project, name, **{"schedule": "1h", "timezone": "UTC"} | keys)
        table.book(name).set(last_note="", **state)
    table.journal.add(Run("dead", str(table.repo.root), "crashed", "title", "base", now - 30))
    assert due(now) == ["urgent", "new", "clock-was-wrong", "crashed", "woken"]
    assert [table.note_breakage("broken") for _ in range(2)] == [True, False]


def test_a_file_that_stays_broken_is_told_once_even_if_it_is_no_yaml(project, table):
    with Webhook() as hook:
        text = f"---\nschedule: 1h\nchecks: [a: b: c\nnotify:\n  - {hook.url}\n---\nDo it.\n"
        project.write({".loops/a.md": text, ".loops/being-edited.md": text})
        os.utime(project.path / ".loops/a.md", (time.time() - 600,) * 2)
        for _ in range(2):
            Keeper(table, Watcher(), print).keep(until_idle=True)

    (alert,) = hook.received
    assert alert["title"] == "calc: a needs you" and "`loopwright run a --dry-run`" in alert["message"]


def test_a_pass_that_keeps_dying_backs_off_until_its_file_is_edited(project, table, due):
    now = at("2031-01-06 12:00Z")
    loop_file(project, "a", schedule="1h")
    assert due(now)
    loop = table.entries["a"].loop
    table.file(loop, "tries").parent.mkdir(parents=True)
    table.save(loop, Tries(table.tries(loop).version, began=now, unfinished=3))
    assert (due(now + 60), due(now + 120)) == ([], ["a"])
    loop_file(project, "a", "Something else.", schedule="1h")
    assert due(now + 1) == ["a"]
