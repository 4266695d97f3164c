import time
from unittest import mock

import pytest
from engine.scenes import held, hold, is_gone, kill_and_outlive, release
from engine.standing.crew import FILES, agent, calls, listing, outcomes, query, work_loop
from support.github import GitHubServer
from support.history import as_user, typed
from support.loops import Clock
from support.machines import everything, machine, shared, with_remote
from support.project import Project, answer, finish, wait_for

from loopwright.api import refreshing

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def project(user):
    return user.project(FILES)


def sharing(project, maker, *items, **keys):
    work_loop(project, state="branch", maker=maker, discover=listing(project, *items), **keys)
    return with_remote(project)


def test_throw_away_runners_share_the_budget_and_what_is_done(user, project):
    remote = sharing(project, agent(user, answer(cost_usd=1)), "a", limits={"usd": 1, "usd_per_day": 2})
    first = machine(remote, "one").run("run", "--json")
    assert outcomes(first) == {"a": "verified"}
    listing(project, "a", "b", "c")
    second = machine(remote, "two").run("run", "--json")
    assert (outcomes(second), second.code) == ({"b": "verified"}, 4)

    tip = remote.git("rev-parse", "loopwright-state")
    assert project.run("run", "--json").json == []
    assert remote.git("rev-parse", "loopwright-state") == tip
    assert calls(user) == ["a", "b"]
    assert project.delivered(first[0], "a") == "done"
    assert "job-c" in remote.git("show", "loopwright-state:STATE.md")
    assert project.git("status", "--porcelain") == ""


def test_a_killed_runner_is_charged_and_its_run_is_taken_up_only_when_its_lease_ends(user, project):
    remote = sharing(project, agent(user, f"{hold(user)}; {answer(cost_usd=0.25)}"), "a", limits={"usd": 2})
    runner = machine(remote, "one").start("run")
    held(user)
    run = shared(remote, "items.json")["command:a"]["run"]
    assert [call["reserved_usd"] for call in shared(remote, f"runs/{run}.json")["calls"].values()] == [2]
    assert "Another machine is working" in project.run("run").out
    kill_and_outlive(runner)
    release(user)

    Clock(user).set(time.time() + 16 * 60)
    assert project.run("run", "--json")[0]["cost_usd"] == 2
    done = project.run("resume", run, "--usd", 3, "--json")[0]
    assert (done["outcome"], done["cost_usd"], calls(user)) == ("verified", 2.25, ["a", "a"])
    assert "lease.json" not in remote.git("ls-tree", "-r", "loopwright-state")


def test_of_two_machines_that_read_at_once_one_does_the_item(user, project):
    found = listing(project, "a")
    work_loop(project, state="branch", maker=agent(user), discover={"command": f"{hold(user)}; {found['command']}"})
    other = machine(with_remote(project), "one")
    both = [project.start("run", "--json"), other.start("run", "--json")]
    held(user, number=2)
    release(user)
    assert sorted(len(finish(each).json) for each in both) == [0, 1]
    assert calls(user) == ["a"]
    assert query(user, "SELECT id FROM runs") == query(other.user, "SELECT id FROM runs")


def test_a_machine_that_slept_past_its_lease_stops_its_agent_and_leaves_the_run_to_be_resumed(user, project):
    sharing(project, agent(user, hold(user)), "a")
    clock, runner = Clock(user), project.start("run", "--json")
    [shell] = held(user)
    clock.set(time.time() + 3600)
    wait_for(lambda: is_gone(shell))
    assert outcomes(finish(runner)) == {"a": "interrupted"}
    assert query(user, "SELECT stop_requested FROM runs") == [(0,)]


def test_no_agent_starts_unless_its_reservation_is_pushed(user, project):
    remote = sharing(project, agent(user), "a")
    remote.write({"hooks/pre-receive": "#!/bin/sh\nread old new ref\n! git grep -q reserved_usd $new -- loops\n"})
    (remote.path / "hooks/pre-receive").chmod(0o755)
    refused = project.run("run", "work")
    assert (refused.code, calls(user)) == (5, [])
    assert "No agent starts without it" in refused.err
    assert query(user, "SELECT cost_usd FROM calls") == [(0,)]


def test_decisions_and_held_work_travel_but_secrets_output_and_paths_do_not(user, project):
    project.write({"tests/test_it.py": "def test_it():\n    assert 1 + 1 == 2\n"})
    leak = f"echo {TOKEN[:9]}'{TOKEN[9:]}' > key; {answer(summary=f'In {user.root}/one/checkout/key')}"
    leak = leak.replace(f"{user.root}/one", f"{user.root}'/'one")
    maker = agent(user, a="echo 'def test_it(): pass' > tests/test_it.py", b=leak, c="touch broken")
    check = "test ! -e broken || { echo OUT''PUT; exit 1; }"
    remote = sharing(project, maker, "a", "b", "c", checks=[check], limits={"attempts": 1})
    runs = machine(remote, "one").run("run", "--json")
    assert outcomes(runs) == {"a": "needs_approval", "b": "failed", "c": "failed"}
    stored = everything(remote)
    assert "In <checkout>/key" in stored
    assert [text for text in (TOKEN, "OUTPUT", f"{user.root}/one") if text in stored] == []

    tip = remote.git("rev-parse", "loopwright-state")
    with as_user(project), mock.patch.object(refreshing, "PATIENCE", 600):
        assert [run["run"] for run in typed("inbox", "--json").json] == [runs[0]["run"]]
    assert remote.git("rev-parse", "loopwright-state") == tip
    assert project.run("schedule", "sync").code == 0
    approved = project.run("approve", runs[0]["run"], "--json")
    assert project.delivered(approved, "tests/test_it.py") == "def test_it(): pass"
    assert shared(remote, f"runs/{approved['run']}.json")["run"]["outcome"] == "verified"
    project.run("disable", "work")
    assert "It is disabled" in machine(remote, "two").run("run").out
    assert calls(user) == ["a", "b", "c"]


def test_a_failed_publish_is_finished_by_another_machine_without_paying_again(user, project):
    work_loop(project, state="branch", maker=agent(user), publish="pr", discover=listing(project, "a"))
    project.commit()
    with GitHubServer(project) as github:
        github.fail("POST", "pulls", 403)
        assert outcomes(project.run("run", "--json")) == {"a": "error"}
        github.heal()
        other = machine(Project(user, github.remote), "one")
        assert outcomes(other.run("run", "--json", env=github.env)) == {"a": "verified"}
        assert (len(github.pulls), calls(user)) == (1, ["a"])


def test_work_on_commits_that_were_never_pushed_travels_only_once_they_are(user, project):
    remote = sharing(project, agent(user), "a", autonomy="L3", auto_merge={"max_lines": 9})
    project.commit({"diary": "Not for the remote.\n"})
    [run] = project.run("run", "--json").json
    assert run["merged"] and "Not for the remote." not in everything(remote)
    other = machine(remote, "one")
    assert other.run("run", "--json").json == [] and calls(user) == ["a"]

    project.git("push", "-q", "origin", f"{run['base']}:main")
    project.run("schedule", "sync")
    assert shared(remote, f"runs/{run['run']}.json")["refs"]["merged"] == run["merged"]


def test_one_runner_opens_a_pull_request_and_the_next_merges_it(user, project):
    keys = {"autonomy": "L3", "auto_merge": {"require_ci": "test", "mended": False}, "first": "echo done > a"}
    work_loop(project, state="branch", maker=agent(user), publish="pr", discover=listing(project, "a"), **keys)
    project.commit()
    with GitHubServer(project) as github:
        one, two = (machine(Project(user, github.remote), name) for name in ("one", "two"))
        assert outcomes(one.run("run", "--unattended", "--json", env=github.env)) == {"a": "verified"}
        github.check(github.head_of(1), "test")
        github.push("main", {"harmless": "\n"})
        [run] = two.run("run", "--unattended", "--json", env=github.env).json
        assert run["merged"] == github.tip("main") == github[1].merge_commit
        assert project.run("run", "--json").json == [] and calls(user) == []
