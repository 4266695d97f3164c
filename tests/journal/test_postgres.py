import sqlite3
import time
from contextlib import closing

import pytest
from engine.standing.crew import FILES, agent, calls, listing, outcomes, query, work_loop
from support import fleet
from support.history import add_run, as_user, fill, typed
from support.project import finish, wait_for

from loopwright.core.errors import Lost
from loopwright.engine import ownership
from loopwright.journal.copying import AT_HOME
from loopwright.journal.database import MIGRATIONS
from loopwright.journal.store import Journal


@pytest.fixture
def url(postgres_server):
    return postgres_server.new_database()


def differences(user, url, renamed):
    tables = [name for (name,) in query(user, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    ours = {
        (t, *(renamed.get(value, value) for value in row)) for t in tables for row in query(user, f"SELECT * FROM {t}")
    }
    theirs = {(table, *row) for table in tables for row in fleet.sql(url, f"SELECT * FROM {table}")}
    return ours ^ {row for row in theirs if AT_HOME not in row}


def test_a_laptop_loads_none_of_the_fleet_and_its_journal_moves_there_whole(user, url):
    project = user.project(FILES)
    remote = fleet.add_remote(project)
    work_loop(project, discover=listing(project, "a"), maker=agent(user))
    alone = finish(project.start("run", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"}))
    assert outcomes(alone) == {"a": "verified"} and "loopwright.core.tracing" in alone.err
    assert not [name for name in ("psycopg", "temporalio", "opentelemetry") if name in alone.err]
    with as_user(project) as journal:
        fill(journal, project.path, [time.time() - 86400 * day / 7 for day in range(9, 130)], "old")
        assert "Set LOOPWRIGHT_DATABASE_URL" in typed("journal", "copy").err

    user.env["LOOPWRIGHT_DATABASE_URL"] = url
    with as_user(project):
        copied = typed("journal", "copy", "--json")
        assert copied["runs"] == 122 and not differences(user, url, {str(project.path): str(remote)})
        assert "already holds a journal" in typed("journal", "copy").err
        assert "+done" in typed("diff", alone.json[0]["run"]).out

    listing(project, "a", "b")
    shared = project.run("run", "--json")
    assert outcomes(shared) == {"b": "verified"} and calls(user) == ["a", "b"]
    assert project.git("-C", remote, "show", f"{shared.json[0]['branch']}:b") == "done"


def test_a_journal_of_the_second_version_is_copied(project, user, url):
    user.state.mkdir()
    with closing(sqlite3.connect(user.state / "journal.db")) as old:
        old.executescript(f"""{MIGRATIONS[0].read_text()} {MIGRATIONS[1].read_text()}
            INSERT INTO runs (id, repo, loop, title, base, created, phase, outcome, reason, attempts, evidence, seconds)
                VALUES ('k3f9', '/gone', 'work', 'Mend', 'abc', 1.1, 'done', 'verified', 'ok', 1, '[]', 3);
            INSERT INTO calls VALUES ('k3f9', 1, 'maker', '', 1, 'claude', 1.2, 4, 1.5, 'reported', '{{}}', 0);
            INSERT INTO items (repo, loop, key, position, body, first_seen) VALUES ('/gone', 'work', 'a', 0, '{{}}', 1);
            PRAGMA user_version = 2;""")
    user.env["LOOPWRIGHT_DATABASE_URL"] = url

    with as_user(project) as journal:
        assert typed("journal", "copy").code == 0 and not differences(user, url, {})
        assert journal.run("k3f9").cost_usd == 1.5


def test_whoever_has_lost_a_lease_learns_of_it_and_writes_nothing(project, user, url):
    user.env["LOOPWRIGHT_DATABASE_URL"] = url
    with as_user(project) as journal, ownership.claim("k3f9") as won:
        run = add_run(journal, "r", "k3f9", 1)
        journal.database.fence_by(run.id)
        assert won and ownership.is_live(run.id) and not ownership.is_lost(run.id)

        fleet.sql(url, "UPDATE leases SET epoch = epoch + 1")

        run.title = "Too late"
        with pytest.raises(Lost):
            journal.save(run)
        with pytest.raises(Lost), journal.database.transaction():
            journal.save(run)
        with pytest.raises(Lost):
            journal.database.require_fence()
        wait_for(lambda: ownership.is_lost(run.id))
        assert Journal().run(run.id).title == "Task k3f9"
