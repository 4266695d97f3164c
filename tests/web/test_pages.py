import re
import sqlite3
import sys
import time

import pytest
from support.history import DAY, add_run, change, fill, typed

from loopwright import web
from loopwright.api import detached
from loopwright.core.records import Attempt, Event, Gate

VIEWS = ("/", "/inbox", "/digest", "/runs", "/cost")
OF_A_RUN = ("/runs/a", "/runs/a/diff", "/runs/a/diff?attempt=1", "/runs/a/calls/1-maker-1")


def test_only_the_printed_address_and_the_pages_own_forms_are_answered(project, journal, client, keys):
    add_run(journal, project.path, "a", time.time(), outcome=None)
    stop, first = {"choice": "stop"}, client.get("/", params={"token": keys.token})
    assert f"Path={keys.home}/; HttpOnly; SameSite=Strict" in first.headers["set-cookie"]
    assert keys.token not in first.text + str(first.headers)
    assert first.headers["referrer-policy"] == "strict-origin"
    assert "default-src 'none'" in first.headers["content-security-policy"]
    assert client.get("/runs/a/decide", params=stop).status_code == 405

    refused = [client.get("/", headers={"Host": host}) for host in ("example.com:7777", "127.0.0.1:7778")]
    for origin in ("http://127.0.0.1:7778", "http://example.com", "null", ""):
        refused.append(client.post("/runs/a/decide", data=stop, headers={"Origin": origin}))
    client.cookies.clear()
    refused += [client.get(path) for path in (*VIEWS, "/static/page.js", "/?token=wrong", "/?token=é")]
    refused.append(client.post("/runs/a/decide", data=stop))

    assert {answer.status_code for answer in refused} == {403}
    assert not any(keys.home in answer.text or "set-cookie" in answer.headers for answer in refused)


def test_every_page_has_an_empty_state_and_bad_input_gets_a_plain_answer(journal, client):
    said = (
        "Nothing has run here yet",
        "Nothing waits for you",
        "Nothing to read",
        "No runs yet",
        "No agent was called",
    )
    assert all(words in client.get(path).text for path, words in zip(VIEWS, said, strict=True))
    add_run(journal, "/elsewhere", "theirs", time.time())
    paths = ("/runs/none", "/runs/theirs", "/nowhere", "/cost?days=0", "/cost?days=nan", "/runs?before=x")
    assert [client.get(path).status_code for path in paths] == [404, 404, 404, 400, 400, 400]


def test_outside_text_stays_text_and_reading_changes_nothing(project, journal, client):
    secret = "ghp_" + "a" * 36
    words = f'"><x-tag>`<x-tag>` \u202e{{{{7*7}}}} {secret}'
    edit = change(project, {'"><x-tag>.py': words})
    fields = dict.fromkeys(("title", "reason", "loop"), words) | {"evidence": [Gate(words, "held", words)]} | edit
    attempt = Attempt(1, "maker", edit["tree"], words, words, note=words, findings=[words])
    fields |= {"outcome": "needs_approval", "pull_request": "javascript:void(0)"}
    add_run(journal, project.path, "a", time.time(), [{"agent": words}], [attempt], **fields)
    add_run(journal, project.path, "b", time.time(), pull_request="https://example.com/pull/7")
    journal.log(Event("a", time.time(), "tool", words))
    folder = journal.ledger.calls("a")[0].folder
    folder.mkdir(parents=True)
    (folder / "output.log").write_text(words)

    for path in (*VIEWS, *OF_A_RUN):
        html = client.get(path).raise_for_status().text
        assert "&lt;x-tag&gt;" in html, path
        assert not any(each in html for each in ("<x-tag", "\u202e", f" {secret}", 'href="javascript')), path
    assert '<a class="out" href="https://example.com/pull/7" rel="noreferrer">' in client.get("/runs").text
    assert len(journal.unread(str(project.path), words)) == 1
    client.post("/runs/a/read")
    assert journal.unread(str(project.path), words) == []
    client.post("/digest", data=dict(re.findall(r'name="(since|until)" value="(.*?)"', client.get("/digest").text)))
    assert "Since you last looked" in client.get("/digest").text


def test_large_diffs_and_transcripts_are_cut_and_say_so(project, journal, client):
    project.git("mv", "calc.py", "sum né.py")
    edit = change(project, {"big.txt": "line\n" * 9000, "a b.bin": b"\0\1", "wide.txt": "x" * 10**5, "z.txt": b"\xff"})
    add_run(journal, project.path, "a", time.time(), [{}], outcome="needs_approval", **edit)
    with journal.database.transaction():
        for number in range(300):
            journal.log(Event("a", time.time(), "tool", f"step {number}."))
    folder = journal.ledger.calls("a")[0].folder
    folder.mkdir(parents=True)
    (folder / "output.log").write_text("first" + "y" * 10**6 + "last")

    run, alone, call = (client.get(f"/runs/a{path}").text for path in ("", "/diff?file=2", "/calls/1-maker-1"))

    assert re.findall(r"<summary><code>(.*?)<", run) == ["a b.bin", "big.txt", "sum né.py", "wide.txt", "z.txt"]
    for words in (
        "8,701 lines",
        "binary, not shown",
        "rename from calc.py",
        "rest of this line",
        "Part of this change",
    ):
        assert words in run
    assert "step 299." in run and "step 99." not in run and "The first 101 are not shown" in run
    assert "4,001 lines" in alone and "firstyyy" in call and "yyylast" in call and "bytes cut" in call
    assert max(len(run), len(call)) < 150_000


@pytest.mark.parametrize(
    ("form", "refusal"),
    [
        ({"choice": "approve", "seen": "needs_approval-1-" + "f" * 40}, "has changed since you saw it"),
        ({"choice": "approve", "seen": ""}, "has changed since you saw it"),
        ({"choice": "apply"}, "is no decision"),
        ({"choice": "answer", "text": " "}, "The answer is empty"),
    ],
)
def test_a_refused_decision_says_why_and_keeps_the_text(project, journal, client, form, refusal):
    run = add_run(journal, project.path, "a", time.time(), outcome="needs_approval", **change(project, {"a": "1"}))
    form = {"seen": detached.version(run), "text": "my words"} | form

    answer = client.post("/runs/a/decide", data=form)

    assert (answer.status_code, refusal in answer.text, f">{form['text']}</textarea>" in answer.text) == (
        409,
        True,
        True,
    )
    assert journal.run("a").outcome == "needs_approval"


def test_the_engine_has_the_last_word_on_a_decision(project, journal, client):
    run = add_run(journal, project.path, "a", time.time(), outcome="blocked", **change(project, {"a": "1"}))

    refused = client.post("/runs/a/decide", data={"choice": "approve", "seen": detached.version(run)})
    rejected = client.post("/runs/a/decide", data={"choice": "reject", "seen": detached.version(run), "text": "-no"})

    assert (refused.status_code, "so it cannot be approved" in refused.text) == (409, True)
    assert (rejected.status_code, journal.run("a").reason) == (200, "Rejected by a person: -no")


def test_ten_thousand_runs_take_no_more_steps_of_sqlite_than_a_hundred(project, monkeypatch, request):
    steps, connect = [], sqlite3.connect

    def counting(*args, **how):
        connection = connect(*args, **how)
        connection.set_progress_handler(lambda: steps.append(10), 10)
        return connection

    def measure():
        found = {}
        commands = ("status", "status --all", "inbox", "cost", "digest --peek", "show a")
        for view in (*commands, *VIEWS, *OF_A_RUN, "/runs?outcome=failed", "/runs?loop=upgrades"):
            steps.clear()
            assert client.get(view).status_code == 200 if view[0] == "/" else typed(*view.split()).code == 0
            found[view] = sum(steps)
        return found

    monkeypatch.setattr(sqlite3, "connect", counting)
    journal, client, now = request.getfixturevalue("journal"), request.getfixturevalue("client"), time.time()
    edit = change(project, {"a": "1"})
    fill(journal, project.path, [now - n * 3600 for n in range(100)], "new", **edit)
    add_run(journal, project.path, "a", now, [{}], outcome="needs_approval", **edit)
    measure()
    few = measure()
    fill(journal, project.path, [now - 31 * DAY - n * 3600 for n in range(9900)], "old", **edit)
    many = measure()

    # To read one row takes several steps. A list that fills up to its 50 rows may take 5,000 more.
    assert {view: (few[view], many[view]) for view in few if many[view] > few[view] + 5000} == {}
    assert few["/runs"] > 500


def test_the_missing_extra_explains_itself(journal, monkeypatch):
    monkeypatch.delattr(web, "server")
    monkeypatch.delitem(sys.modules, "loopwright.web.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)

    said = typed("ui")

    assert (said.code, "uvicorn" in said.err, "pip install '.[ui]'" in said.err) == (2, True, True)
