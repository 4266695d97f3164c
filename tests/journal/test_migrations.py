import sqlite3
import time
from contextlib import closing

from loopwright.core.loop import Loop
from loopwright.journal.database import MIGRATIONS
from loopwright.journal.store import Journal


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
