import json
import time

import pytest
from support.machines import machine, shared, with_remote

from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Agent, Loop
from loopwright.core.records import Head, Item, Outcome, Run, Task
from loopwright.engine import start
from loopwright.engine.sharing import branch, scrub
from loopwright.engine.sharing.exchange import Exchange
from loopwright.engine.sharing.hold import Hold
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

LOOP = Loop(name="work", state="branch", maker=Agent("cmd:true"))


@pytest.fixture
def project(user, monkeypatch):
    for name in ("HOME", "LOOPWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    return user.project({"README.md": ""})


def add_run(project, name, task, age=0, **values):
    repo = Repo(project.path)
    run = Run(name, str(repo.root), "work", name, repo.resolve("HEAD"), time.time() - age * 86400, item=name, **values)
    start.store(Journal(), repo, start.Start(run, LOOP, task))


def test_the_branch_forgets_old_commits_and_runs_but_keeps_the_work_that_it_lists(project, monkeypatch):
    remote = with_remote(project)
    project.commit({"only": "here"})
    project.git("update-ref", "refs/loopwright/earlier/delivered", "HEAD")  # a run made it, so it may travel
    add_run(project, "old", Task("item"), age=70, phase="done", outcome=Outcome.FAILED)
    add_run(project, "asks", Task("item"), age=70, phase="done", outcome=Outcome.BLOCKED)
    monkeypatch.setattr(branch, "MOST_COMMITS", 2)
    exchange = Exchange(Repo(project.path), LOOP)
    for note in "abc":
        LoopBook(Journal().database, str(project.path), "work").set(halted=note)
        assert [path for path in exchange() if path.startswith("runs/")] == ["runs/asks.json"]
    assert remote.git("rev-list", "--first-parent", "--count", "loopwright-state") == "2"
    remote.git("merge-base", "--is-ancestor", project.git("rev-parse", "HEAD"), "loopwright-state")


def test_a_second_checkout_in_one_journal_gets_its_own_copy_and_resumes_no_report_blind(project):
    remote = with_remote(project)
    add_run(project, "abcd", Task("report", context="$ cat log"), phase="report", outcome=Outcome.INTERRUPTED)
    Exchange(Repo(project.path), LOOP)()
    assert "cat log" not in json.dumps(shared(remote, "runs/abcd.json"))
    assert "maker" not in shared(remote, "runs/abcd.json")["documents"]["loop/0"]
    other = machine(remote, "other")
    hold = Hold(Repo(other.path), LOOP)
    hold.drop_blind_reports()
    hold.lock.close()
    [copy] = Journal().latest(str(other.path), 5)
    assert (copy.id[:5], copy.phase, Journal().run("abcd").phase) == ("abcd-", "done", "report")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, "not a state branch"),
        ({"loopwright.json": '{"format": 2}'}, "Upgrade"),
        ({"loopwright.json": '{"format": 1}', "loops/work/items.json": "<<<<"}, "is damaged"),
        ({"loopwright.json": '{"format": 1}', "loops/work/runs/abcd.json": '{"run": {}}'}, "is damaged"),
    ],
)
def test_a_branch_that_cannot_be_read_is_left_alone(project, files, said):
    project.commit(files)
    project.git("branch", "loopwright-state")
    remote = with_remote(project)
    with pytest.raises(LoopwrightError, match=said):
        Exchange(Repo(project.path), LOOP)()
    assert remote.git("rev-parse", "loopwright-state") == project.git("rev-parse", "loopwright-state")


def test_a_red_checks_log_is_cut_from_an_item_which_stays_the_same_work():
    asks = {"ci:1:test": "The check `test` failed.\nE assert 1 == 2", "comment:1": "Rename it.\nPlease."}
    item = Item("pull:1", "A change", "\n".join(asks.values()), pull=1, head=Head("a", "1", "main"), asks=asks)
    cut = scrub.item(vars(item))
    assert cut["body"] == "The check `test` failed.\nRename it.\nPlease."
    assert (Item(**cut).fingerprint, scrub.item(cut)) == (item.fingerprint, cut)
