"""Digests, alerts, STATE.md, pruning and `status`, as a person meets them."""

import json
import sqlite3
import sys
import time

import pytest
from support.loops import Clock, Webhook, loop_file
from support.project import answer

from loopwright.deliver.notify import without_mentions

DAY = 86400
FLUSH = """
from pathlib import Path
from loopwright.api import loops, opening
from loopwright.engine.standing import telling
telling.flush(*opening.open_for_work(Path.cwd()), loops.load(Path.cwd()).sound[0], {})
"""


@pytest.fixture
def hook(user):
    with Webhook() as hook:
        user.env["HOOK"] = hook.url
        yield hook


@pytest.fixture
def project(user):
    return user.project({"a.txt": "a\n"})


def feed(user, *titles):
    (user.spy / "feed").write_text("".join(json.dumps({"id": t[0], "title": t}) + "\n" for t in titles))
    return {"command": f"cat {user.spy}/feed"}


def triage(project, *titles, says=None, notify=("$HOOK",)):
    maker = f"cmd:echo >> {project.user.spy}/calls; {answer(**says or {'report': 'Look, <!channel>.'})}"
    loop_file(project, "triage", maker=maker, discover=feed(project.user, *titles), notify=notify)


def state(project):
    return (project.path / ".loops/STATE.md").read_text()


def standing(project):
    return project.run("status", "--loops", "--json")[0]


def sql(user, query):
    with sqlite3.connect(user.state / "journal.db") as database:
        return database.execute(query).fetchall()


def test_a_report_is_sent_once_and_a_failed_read_alerts_once(project, user, hook):
    triage(project, "A <img src=x> @everyone", "B bug")
    project.commit()
    project.run("run"), project.run("run")

    (digest,) = hook.received
    assert digest["title"] == "calc: triage: 2 open, 0 watching, 0 done"
    assert "Look, <\u200b!channel>." in digest["message"] and "@everyone" not in digest["message"]
    assert r"**A \<img src=x\> @everyone**, first seen 20" in state(project)
    assert (project.git("status", "--porcelain"), sql(user, "SELECT is_read FROM runs")) == ("", [(1,)])

    (user.spy / "feed").unlink()
    project.run("run"), project.run("run")

    assert [each["type"] for each in hook.received] == ["info", "warning"]
    assert "nothing is known" in hook.received[1]["message"] and "may be out of date" in state(project)
    assert standing(project)["state"] == "failing"

    feed(user, "B bug", "C new")
    project.run("run")

    assert hook.received[2]["title"].endswith("2 open, 0 watching, 1 done")
    assert "1 new, 1 resolved" in state(project) and "**C new** (new)" in state(project)


def test_a_failed_send_is_retried_boundedly_with_no_call_and_no_address_is_kept(project, user, hook):
    plain = hook.url.replace("json:", "http:")
    triage(project, "A bug", notify=["$HOOK", plain, "$UNSET", "nonsense://hidden-part"])
    hook.status = 500
    said = project.run("run").err

    for words in ("$HOOK: the service", "HTTP 500", "$UNSET: it is not set", "entry 4 of `notify`: it is no URL"):
        assert words in said
    assert sql(user, "SELECT is_read FROM runs") == [(0,)]

    hook.status = 200
    project.sh(sys.executable, "-c", FLUSH)
    sql(user, "UPDATE outbox SET tries = 14 WHERE sent_at IS NULL")
    said += project.run("run", env={"UNSET": hook.url}).err

    assert ["Look," in each["message"] for each in hook.received] == [True, True]
    assert ((user.spy / "calls").read_text(), standing(project)["unsent"]) == ("\n", 2)
    kept = said.encode() + b"".join(file.read_bytes() for file in user.state.rglob("*") if file.is_file())
    assert b"hidden-part" not in kept and plain.removeprefix("http:").encode() not in kept


def test_news_lost_to_a_crash_is_told_next_time_and_a_persons_own_state_file_stays(project, user, hook):
    triage(project, "A bug")
    project.write({".loops/STATE.md": "Mine.\n"})
    dies = "import os, loopwright.engine.standing.telling as t; t.tell = lambda *a, **k: os._exit(0)"
    project.sh(sys.executable, "-c", f"{dies}; from loopwright.cli import main; main()", "run")
    assert not hook.received

    assert "someone else wrote" in project.run("run").err
    assert (len(hook.received), (user.spy / "calls").read_text(), state(project)) == (1, "\n", "Mine.\n")


def test_a_failed_login_alerts_once(project, hook):
    triage(project, "A bug", says={"login_failed": "the token expired"})
    project.run("run"), project.run("run")

    assert ["the token expired" in each["message"] for each in hook.received] == [True]
    assert standing(project)["state"] == "halted"


def test_a_backlog_is_accounted_for_and_pruning_keeps_what_is_undecided(project, user, hook):
    clock = Clock(user)
    work = f"echo $$ > new.txt; {answer(lesson='Use *make*.')}"
    maker = f"cmd:if grep -q 'Q ask'; then {answer(blocked='Which port?')}; else {work}; fi"
    keys = {"autonomy": "L2", "checks": ["true"], "notify": ["$HOOK"], "limits": {"open": 3}}
    loop_file(project, "night", maker=maker, discover=feed(user, "A one", "B two", "Q ask", "W late"), **keys)
    merged, left, asks = project.run("run", "--json").json

    alert, digest = hook.received
    assert "Which port?" in alert["message"] and "limits.open" in alert["message"]
    assert digest["title"].endswith("1 open, 1 watching, 2 done")
    assert all(title in digest["message"] for title in ("A one", "B two", "Q ask", "W late"))
    assert r"- Use \*make\*." in state(project)
    project.run("run")
    assert len(hook.received) == 2

    project.git("merge", "-q", merged["branch"])
    feed(user, "B two", "Q ask")
    clock.set(time.time() + 31 * DAY)
    project.run("run")

    for run, is_kept in ((merged, False), (left, True), (asks, True)):
        assert (user.state / "runs" / run["run"] / "calls").exists() == is_kept
        assert bool(project.git("for-each-ref", f"refs/loopwright/{run['run']}/")) == is_kept
        assert bool(sql(user, f"SELECT 1 FROM events WHERE run = '{run['run']}'")) == is_kept
    assert "A one" not in state(project) and "Q ask" in state(project)
    feed(user, "A one", "B two", "Q ask")
    assert (project.run("run", "--json").json, sql(user, "SELECT COUNT(*) FROM calls")) == ([], [(3,)])


def test_status_lists_loops_without_pydantic(project):
    project.write({".loops/bad.md": "---\nschedule: [\n---\n"})
    project.write({".loops/day.md": '\ufeff---\r\nschedule: "0 7 * * *"\r\nautonomy: l2\r\n---\r\nGo.\r\n'})
    loop_file(project, "old", until="2020-01-01")
    project.run("run", "old")

    shown = project.run("status", env={"PYTHONPROFILEIMPORTTIME": "1"})

    for words in ("bad  --  broken", "day  L2  on        no success yet, next 20", "old  L1  expired", "It expired"):
        assert words in shown.out
    assert "loopwright.api" in shown.err and "pydantic" not in shown.err
    assert project.run("status", "--json").json == []


@pytest.mark.parametrize(
    "ping", ["@here", "<!subteam^S1>", "<@U1>", "<@&12>", "<at>Team</at>", "<users/all>", "&lt;!here>", "[x](!here)"]
)
def test_no_form_of_mention_is_left_whole(ping):
    sent = without_mentions(f"Hello {ping}")

    assert ping not in sent and sent.replace("\u200b", "") == f"Hello {ping}"
