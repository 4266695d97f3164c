import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.history import as_user, typed

from loopwright.core import codec
from loopwright.core.loop import Loop
from loopwright.core.records import Attempt, Task
from loopwright.journal.database import MIGRATIONS
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.verify.baseline import Baseline

SHAPES = {"loop": Loop, "task": Task, "attempt": Attempt, "baseline": Baseline}


def test_a_journal_of_the_first_version_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(tmp_path))
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    with closing(sqlite3.connect(tmp_path / "journal.db")) as old:
        old.executescript(f"""{MIGRATIONS[0].read_text()}
            INSERT INTO runs VALUES
                ('k3f9', '/r', 'fix', 'Mend', 'abc', {now}, 'done', 'verified', 'ok', 't', 'b', 1, '[]', 3, NULL, 0, 0);
            INSERT INTO calls VALUES ('k3f9', 1, 'maker', '', 1, 'claude', 'day', {now}, 4, 1.5, 'reported', '{{}}'),
                ('k3f9', 1, 'reviewer', '', 1, 'claude', 'day', {now + 1}, 1, NULL, NULL, NULL);
            INSERT INTO documents VALUES ('k3f9', 'loop', 0, '{{"limits": {{"usd": 2}}}}');
            INSERT INTO events VALUES ('k3f9', 1, {now}, 'note', 'hello', NULL);
            PRAGMA user_version = 1;""")
    journal = Journal()
    run, (loop,) = journal.run("k3f9"), journal.get("k3f9", "loop", Loop)
    assert (run.outcome, run.branch, run.cost_usd, loop.limits.usd) == ("verified", "b", 1.5, 2)
    assert [call.committed_usd for call in journal.ledger.calls(run.id)] == [1.5, 1]
    assert [event.text for event in journal.events(run.id)] == ["hello"]
    assert [(cap.spent, cap.promised) for cap in journal.ledger.caps(run, loop)] == [(2, 0), (1.5, 1), (1.5, 1)]


def test_a_journal_that_the_second_version_wrote_opens_whole(project, user, monkeypatch):
    rows = Path(__file__).with_name("version_2.sql").read_text().replace("CHECKOUT", str(project.path))
    user.state.mkdir(exist_ok=True)
    with closing(sqlite3.connect(user.state / "journal.db")) as old:
        old.executescript(f"{MIGRATIONS[0].read_text()} {MIGRATIONS[1].read_text()} {rows} PRAGMA user_version = 2;")
        documents = old.execute("SELECT run, kind, number, body FROM documents").fetchall()
        (last_call,) = old.execute("SELECT MAX(started) FROM calls").fetchone()
    monkeypatch.setattr(time, "time", lambda: last_call + 1)

    with as_user(project) as journal:
        listed = {run["run"]: run["outcome"] for run in typed("status", "--json").json}
        assert listed == {
            "2mzn": "verified", "ut94": "needs_approval", "zmj9": "verified", "vet8": "reported", "mjy6": "interrupted",
        }  # fmt: skip
        assert typed("cost", "--json")["total"]["calls"] == 7 and "ut94" in typed("inbox").out
        for run, kind, _, body in (row for row in documents if row[1] in SHAPES):
            (record,) = journal.get(run, kind, SHAPES[kind])
            assert holds(json.loads(codec.dump(record)), json.loads(body)), f"the {kind} of {run} lost a field"
        (tracked,) = LoopBook(journal.database, str(project.path), "work").items()
        assert tracked.run == "zmj9" and not tracked.is_pending
        calls, daily, _ = journal.ledger.caps(journal.run("2mzn"), Loop(timezone="UTC"))
        assert (calls.spent, daily.spent, daily.promised) == (4, pytest.approx(1.35), 5)


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old
