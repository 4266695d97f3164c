import csv
import io
import time
from datetime import datetime

import pytest
from support.history import DAY, add_run, as_user, typed
from support.loops import loop_file

from loopwright.api import acceptance
from loopwright.core.loop import Loop
from loopwright.core.records import Reply
from loopwright.journal.loops import LoopBook
from loopwright.workspace.repo import Repo


@pytest.fixture
def journal(project):
    with as_user(project) as journal:
        yield journal


@pytest.fixture
def noon(monkeypatch):
    moment = datetime(2021, 6, 30, 12).timestamp()
    monkeypatch.setattr(time, "time", lambda: moment)
    return moment


def test_only_billed_money_is_summed_and_the_rest_is_labelled(project, journal, noon):
    calls = [
        {},
        {"cost_usd": 0.5, "cost_basis": "streamed", "role": "reviewer", "agent": "claude:opus"},
        {"cost_usd": 4, "cost_basis": "reservation"},
        {"cost_usd": 0, "cost_basis": "unmetered", "agent": "cmd:mine"},
        {"cost_usd": 0, "cost_basis": "unmetered", "role": "first"},
        {"cost_usd": None, "cost_basis": None, "reply": None, "reserved_usd": 2},
    ]
    add_run(journal, project.path, "a", noon, calls)
    add_run(
        journal, project.path, "b", noon - DAY, [{"cost_usd": 7}], settings=Loop(billing="subscription"), loop="fix"
    )
    add_run(journal, project.path, "old", noon - 30 * DAY, [{}])
    add_run(journal, "/elsewhere", "other", noon, [{}])

    report, text = typed("cost", "--json").json, typed("cost").out

    amounts = {"usd": 5.5, "estimated_usd": 0.5, "written_off_usd": 4, "reserved_usd": 2, "subscription_usd": 7}
    assert report["total"] == {"calls": 6, "unmetered_calls": 1, **amounts}
    sums = {by: {row[by]: row["usd"] for row in report[f"by_{by}"]} for by in ("day", "loop", "role", "model")}
    assert sums == {
        "day": {"2021-06-29": 0, "2021-06-30": 5.5},
        "loop": {"backlog": 5.5, "fix": 0},
        "role": {"maker": 5, "reviewer": 0.5},
        "model": {"claude:sonnet": 5, "claude:opus": 0.5, "cmd:mine": 0},
    }
    for label in ("$0.50 of it estimated", "$4.00 of it written off", "$7.00 on a subscription", "1 unmetered call"):
        assert label in text
    assert text.splitlines()[-1] == "Next: loopwright digest"
    assert typed("cost", "--json", "--loop", "fix")["total"]["calls"] == 1


def test_a_days_kept_sums_follow_new_and_settled_calls(project, journal, noon):
    def billed():
        return typed("cost", "--json")["total"]["usd"]

    add_run(journal, project.path, "a", noon - DAY, [{}])
    assert (billed(), billed()) == (1, 1)
    add_run(journal, project.path, "b", noon - DAY, [{}, {"cost_usd": None, "cost_basis": None, "reply": None}])
    assert billed() == 2
    open_call = next(call for call in journal.ledger.calls("b") if not call.reply)
    journal.ledger.settle(open_call, Reply("finished", cost_usd=3, cost_basis="reported"))
    assert billed() == 5
    journal.ledger.settle(open_call, Reply("finished", cost_usd=2, cost_basis="reported"))  # as a state branch may
    assert billed() == 4


def test_accepted_means_applied_or_merged_and_not_reverted(project, journal):
    def deliver(run, **fields):
        project.git("switch", "-qc", f"loopwright/{run}", "main")
        project.write({run: run})
        project.git("add", "-A")
        project.git("commit", "-qm", f"Do it\n\nLoopwright-Run: {run}")
        project.git("switch", "-q", "main")
        return add_run(journal, project.path, run, time.time() - 5, [{}], branch=f"loopwright/{run}", **fields)

    journal.mark_read(deliver("applied"), applied=True)
    for run in ("merged", "squashed", "undone", "redone", "tried"):
        deliver(run)
    deliver("byloop", merged="abc")
    project.commit({"pull": "a squash that names no run"})
    deliver("pulled", merged=project.git("rev-parse", "HEAD"))
    project.git("revert", "--no-edit", "HEAD")
    deliver("rejected", outcome="failed")
    project.git("merge", "-q", "--no-edit", "loopwright/merged")
    project.git("branch", "-qd", "loopwright/merged")
    project.git("merge", "-q", "--squash", "loopwright/squashed")
    project.git("commit", "-q", "--no-edit")
    project.git("switch", "-q", "loopwright/undone")
    project.commit({"undone": "touched up by hand"})
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-edit", "loopwright/undone")
    project.git("revert", "--no-edit", "-m1", "HEAD")
    project.git("cherry-pick", "loopwright/redone")
    project.git("revert", "--no-edit", "HEAD")
    project.git("revert", "--no-edit", "HEAD")
    project.git("switch", "-q", "loopwright/tried")

    fates = {run.id: acceptance.fate_of(journal, Repo(project.path), run) for run in journal.latest(None, 20)}

    merged = dict.fromkeys(("merged", "squashed", "redone", "byloop"), "merged")
    reverted = dict.fromkeys(("undone", "pulled"), "reverted")
    assert fates == merged | reverted | {"applied": "applied", "tried": "waiting", "rejected": "rejected"}
    (row,) = typed("cost", "--json")["by_loop"]
    assert (row["delivered"], row["accepted"], row["reverted"], row["usd_per_accepted"]) == (9, 5, 2, 1.8)
    assert sorted(entry["run"] for entry in typed("digest", "--json")["reverted"]) == ["pulled", "undone"]


def test_a_pull_request_is_one_result_for_each_loop_that_pushed_to_it(project, journal):
    pulls = {
        "merged": [{}, {}, {"merged": "abc", "loop": "babysit"}],
        "closed": [{}, {"outcome": "failed"}],
        "open": [{"outcome": "failed"}, {}, {}],
        "alone": [{"merged": "def"}],
    }
    for name, runs in pulls.items():
        for number, fields in enumerate(runs):
            at, address = time.time() - 9 + number, f"https://example.com/{name}"
            add_run(journal, project.path, f"{name}{number}", at, [{}], branch=name, pull_request=address, **fields)
    repo = Repo(project.path)

    assert acceptance.records(journal, repo) == {
        "backlog": acceptance.Record(accepted=2, rejected=1, waiting=1),
        "babysit": acceptance.Record(accepted=1),
    }
    assert [row["usd_per_accepted"] for row in typed("cost", "--json")["by_loop"]] == [4, 1]
    assert acceptance.fate_of(journal, repo, journal.run("merged0")) == "merged"


def test_a_forecast_counts_idle_days_since_the_loop_began_and_not_today(project, journal, noon):
    for day in range(8):
        add_run(journal, project.path, f"a{day}", noon - day * DAY, [{"cost_usd": 2 if day else 99}])
    add_run(journal, project.path, "began", noon - 14 * DAY)
    add_run(journal, project.path, "young", noon, [{}], loop="young")
    add_run(journal, project.path, "off", noon - DAY, [{}], loop="off")
    loop_file(project, "off")
    LoopBook(journal.database, str(project.path), "off").set(is_disabled=1)

    found = {each["loop"]: each for each in typed("cost", "--json", "--days", "1")["forecast"]}

    assert [found["backlog"][key] for key in ("usd", "low_usd", "high_usd", "history_days")] == [30, 0, 60, 14]
    assert (found["young"]["usd"], "rough" in found["young"]["note"]) == (30, True)
    assert (found["off"]["usd"], found["off"]["note"]) == (0, "it is disabled")


def test_no_cell_of_the_csv_is_a_formula(project, journal, noon):
    for number, name in enumerate(["=1+1", "\t+1", "-1", "@SUM(A1)", 'a,"b";=2\n=3']):
        add_run(journal, project.path, f"r{number}", noon, [{"agent": name, "cost_basis": "unmetered"}], loop=name)

    rows = list(csv.DictReader(io.StringIO(typed("cost", "--csv").out)))

    assert {row["loop"] for row in rows} == {"'=1+1", "'+1", "'-1", "'@SUM(A1)", 'a,"b";\'=2 =3'}
    assert all((row["model"], row["usd"]) == (row["loop"], "") for row in rows)


def test_a_repository_with_no_commit_has_no_cost_and_no_news(project, journal):
    project.git("update-ref", "-d", "HEAD")

    assert typed("cost").out.startswith("No agent was called in the last 30 days.")
    assert "No run began or ended." in typed("digest").out
    assert typed("cost", "--csv", "--json").code == typed("digest", "--since", "lately").code == 2
