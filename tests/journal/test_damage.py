import re
import sqlite3
from contextlib import closing

import pytest
from engine.scenes import CHECK, QUICK, held, hold, kill_and_outlive
from engine.standing.crew import listing, work_loop
from support.history import as_user
from support.project import FIX_PYTHON, answer

from loopwright.api import loops
from loopwright.core import loop_file
from loopwright.core.errors import LoopwrightError
from loopwright.engine import ownership
from loopwright.engine.watcher import Watcher

SPENDER = f"{FIX_PYTHON}; {answer(cost_usd=1)}"
DAILY = ("--usd-per-day", 1)


def sql(journal, statement):
    with closing(sqlite3.connect(journal, isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda file: file.write_bytes(b"junk" * 5000), "damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "damaged"),
        (lambda file: file.write_bytes(b""), "damaged"),
        (lambda file: file.unlink(), "damaged"),
        (lambda file: sql(file, "PRAGMA user_version = 999"), "Upgrade Loopwright"),
    ],
    ids=["overwritten", "truncated", "emptied", "deleted", "newer"],
)
def test_an_unreadable_journal_never_resets_the_budget(project, user, harm, said):
    project.fix(SPENDER, *QUICK, *DAILY)
    harm(user.state / "journal.db")

    for _ in range(2):
        refused = project.fix(f"touch {user.spy}/called", *QUICK, *DAILY)
        assert refused.code == 5 and said in refused.err
    assert not (user.spy / "called").exists()


def test_losing_the_write_ahead_log_after_a_crash_forgets_no_money(project, user):
    project.run("status")
    runner = project.start(*project.fix_args(SPENDER, "--check", f"{CHECK} && {{ {hold(user)}; }}"))
    held(user)
    kill_and_outlive(runner)
    for name in ("journal.db-wal", "journal.db-shm"):
        (user.state / name).unlink()

    assert project.fix(SPENDER, *QUICK, *DAILY)["outcome"] == "limit"


def test_a_garbled_record_is_explained(project, user):
    run = project.fix("exit 1", *QUICK)
    sql(user.state / "journal.db", "UPDATE documents SET body = '{'")

    refused = project.run("resume", run["run"])

    assert refused.code == 5 and "damaged" in refused.err


def test_a_row_that_its_index_has_lost_is_explained(project, user):
    run = project.fix("exit 1", *QUICK)["run"]
    sql(journal := user.state / "journal.db", "PRAGMA wal_checkpoint(TRUNCATE)")
    in_index = re.compile(f"{run}task(?!{{)".encode())
    journal.write_bytes(in_index.sub(f"{run}tasj".encode(), journal.read_bytes()))

    refused = project.run("resume", run)

    assert refused.code == 5 and "damaged" in refused.err


def test_a_run_that_cannot_be_taken_up_is_let_go_so_that_none_waits_for_its_money(project, user):
    work_loop(project, discover=listing(project, "a"), maker="cmd:exit 1")
    run = project.run("run", "work", "--json")[0]["run"]
    sql(user.state / "journal.db", "UPDATE documents SET body = '{'")

    with as_user(project):
        with pytest.raises(LoopwrightError) as raised:  # which keeps its frames, as a pass that is ending does
            loops.run(project.path, loop_file.load(project.path, "work"), Watcher())

        assert "damaged" in str(raised.value) and not ownership.is_live(run)
