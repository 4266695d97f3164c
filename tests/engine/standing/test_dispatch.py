import pytest
from engine.standing.crew import FILES, agent, calls, listing, outcomes, query, work_loop
from support.project import answer, finish, wait_for


@pytest.fixture
def project(user):
    return user.project(FILES)


def test_items_follow_their_order_and_are_tried_once_until_they_change(user, project):
    found = listing(project, "b", "a", "bad", "ask", "late", b=["a"], late=["ask"])
    asks = f"[ $LOOPWRIGHT_ATTEMPT = 2 ] || {answer(blocked='Red or blue?')}"
    work_loop(project, discover=found, maker=agent(user, bad="touch broken", ask=asks), limits={"attempts": 1})
    preview = project.run("run", "work", "--dry-run", "--json")[0]
    assert (len(preview["items"]), preview["fit"], "job-b" in preview["prompt"]) == (5, 4, True)
    assert [query(user, f"SELECT * FROM {table}") for table in ("runs", "items", "loops")] == [[], [], []]

    first = project.run("run", "work", "--json")
    assert (first.code, outcomes(first)) == (3, {"a": "verified", "b": "verified", "bad": "failed", "ask": "blocked"})
    a, b, _, ask = first.json
    assert (project.delivered(b, "a"), project.changed(b)) == ("done", ["b"])

    project.run("reject", a["run"])
    assert project.run("answer", ask["run"], "Blue").code == 0
    listing(project, "late", "bad", "ask", "a", "b", b=["a"], late=["ask"])
    assert outcomes(project.run("run", "--json")) == {"late": "verified"}

    (user.spy / "items").write_text('{"id": "bad", "title": "job-easier"}')
    assert outcomes(project.run("run", "--json")) == {"easier": "verified"}


def test_a_broken_base_is_met_once_and_work_goes_on_from_the_mended_one(user, project):
    project.commit({"broken": ""})
    work_loop(project, discover=listing(project, "a", "b"), maker=agent(user), parallel=2)
    for _ in range(2):
        assert project.run("run", "work").code == 5
    assert (query(user, "SELECT outcome FROM runs"), calls(user)) == ([("error",)], [])
    project.git("rm", "broken")
    project.git("commit", "-m", "mend")
    assert outcomes(project.run("run", "--json")) == {"a": "verified", "b": "verified"}


def test_red_is_new_work_only_when_it_breaks_anew(user, project):
    project.commit({"broken": ""})
    work_loop(project, discover="red", maker=agent(user, "rm broken"))
    (fixed,) = project.run("run", "--json").json
    assert (fixed["outcome"], project.run("run", "--json").json) == ("verified", [])
    project.git("merge", fixed["branch"])
    assert project.run("run", "--json").json == []
    project.commit({"broken": ""})
    assert [run["outcome"] for run in project.run("run", "--json").json] == ["verified"]
    assert len(list((user.state / "runs").iterdir())) == 2


def test_repeat_finds_a_rare_failure_and_the_fix_must_pass_as_often(user, project):
    check = f"echo >> {user.spy}/checks; test -e none || test $(($(wc -l < {user.spy}/checks) % 3)) != 0"
    maker = agent(user, f"cp {user.spy}/checks {user.spy}/before")
    work_loop(project, discover={"red": {"repeat": 3}}, checks=[check], maker=maker)
    assert [run["outcome"] for run in project.run("run", "--json").json] == ["verified"]
    assert (user.spy / "checks").stat().st_size - (user.spy / "before").stat().st_size >= 3


def test_a_failed_login_stops_the_loop_and_leaves_the_rest_untouched(user, project):
    maker = agent(user, f"[ -e {user.spy}/login ] || {answer(login_failed='expired')}")
    work_loop(project, discover=listing(project, "a", "b"), maker=maker)
    stopped = project.run("run", "--json")
    assert (stopped.code, outcomes(stopped), stopped[0]["attempts"]) == (5, {"a": "error"}, 0)
    assert "expired" in query(user, "SELECT halted FROM loops")[0][0]
    (user.spy / "login").touch()
    project.run("disable", "work")
    assert "disabled" in project.run("run").out
    project.run("enable", "work")
    assert outcomes(project.run("run", "--json")) == {"a": "verified", "b": "verified"}


def test_passes_do_not_overlap_or_nest_and_a_broken_file_stops_no_other(user, project):
    held = f"touch {user.spy}/held; until [ -e {user.spy}/go ]; do sleep 0.1; done"
    work_loop(project, discover=listing(project, "a"), maker=agent(user, held))
    work_loop(project, "amiss", paralel=2)
    first = project.start("run", "--json")
    wait_for((user.spy / "held").exists, 300)
    assert "another pass" in project.run("run", "work").out
    (user.spy / "go").touch()
    done = finish(first)
    assert (done.code, outcomes(done), "paralel" in done.err) == (2, {"a": "verified"}, True)

    work_loop(project, "outer", discover={"command": "loopwright run work"}, maker=agent(user))
    nested = project.run("run", "outer", "--json")
    assert (nested.code, "cannot start another loop" in nested[0]["reason"]) == (5, True)


def test_red_with_its_mend_merged_is_new_work_though_no_pass_saw_green(user, project):
    project.commit({"broken": ""})
    work_loop(project, discover="red", maker=agent(user, "rm broken"))
    (fixed,) = project.run("run", "--json").json
    project.git("merge", fixed["branch"])
    project.commit({"broken": "again"})
    assert [[run["outcome"] for run in project.run("run", "--json").json] for _ in range(2)] == [["verified"], []]


@pytest.mark.parametrize(("whole", "worked_on"), [(True, ["a"]), (False, ["a", "b"])])
def test_stopping_all_ends_the_pass_and_stopping_one_does_not(user, project, whole, worked_on):
    work_loop(project, discover=listing(project, "a", "b"), maker=agent(user, a="sleep 600"))
    working = project.start("run", "--json")
    wait_for(lambda: calls(user), 300)
    project.run("stop", "--all" if whole else query(user, "SELECT id FROM runs")[0][0])
    assert (finish(working).code, calls(user)) == (130, worked_on)
    project.run("run")
    assert calls(user) == ["a", "b"]


def test_a_rejected_branch_is_done_again_when_a_person_says_so(user, project):
    work_loop(project, discover=listing(project, "a"), maker=agent(user, "echo $LOOPWRIGHT_ATTEMPT > a"))
    (first,) = project.run("run", "--json").json
    project.run("apply", first["run"])
    (project.path / "a").unlink()
    project.run("reject", first["run"])
    second = project.run("retry", first["run"], "Otherwise.", "--json")
    assert (second["outcome"], project.delivered(first, "a"), project.delivered(second, "a")) == ("verified", "1", "2")
    assert project.run("apply", "--all", "--json")[0]["applied"] == ["a"]
