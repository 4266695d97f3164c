import time

import pytest
from support.loops import Clock
from support.project import finish, wait_for


def test_a_failed_publish_retries_only_the_publish_and_backs_off(desk):
    github, clock = desk.github, Clock(desk.project.user)
    desk.loop(limits={"open": 1})
    github.issue("One", labels=["agent"])
    github.issue("Two", labels=["agent"])
    github.fail("POST", "pulls", 403)
    [run] = desk.run().json
    assert run["outcome"] == "error" and "could not be published" in run["reason"]
    assert 50 < run["resets_at"] - time.time() <= 60
    clock.set(time.time() + 100)
    [again] = desk.run().json
    assert again["run"] == run["run"] and again["resets_at"] > run["resets_at"] + 150

    github.heal()
    github.fail("POST", "pulls", 502, nth=1, after=True)
    assert desk.outcomes() == ["verified"]
    assert desk.calls == len(github.pulls) == 1


def test_a_runner_that_is_killed_just_after_opening_opens_no_second(desk):
    github = desk.github
    desk.loop()
    github.issue("One", labels=["agent"])
    github.when("POST", "pulls", lambda: desk.project.user.started[-1].kill(), after=True)
    assert desk.run().code == -9
    assert desk.outcomes() == ["verified"]
    assert desk.outcomes(env={"LOOPWRIGHT_HOME": str(desk.project.user.root / "fresh")}) == []
    [number] = github.pulls
    assert desk.calls == 1 and "Verified" in desk.status(number)
    assert github.git("rev-list", "--count", f"main..{github.head_of(number)}") == "1"


def while_the_agent_works(desk, action):
    for name in ("waiting", "go"):
        (desk.spy / name).unlink(missing_ok=True)
    desk.tell(f"echo more >> work; touch {desk.spy}/waiting; until [ -e {desk.spy}/go ]; do sleep 0.05; done")
    process = desk.project.start("run", "work", "--json")
    wait_for((desk.spy / "waiting").exists)
    action()
    (desk.spy / "go").touch()
    [run] = finish(process).json
    return run


def test_what_people_do_during_a_run_is_respected(desk):
    github = desk.github
    desk.loop()
    issue = github.issue("One", labels=["agent"])
    withheld = while_the_agent_works(desk, lambda: github.unlabel(issue, "agent"))
    assert "lost its label" in withheld["reason"] and not github.pulls and not github.tip("loopwright/work/issue-1")
    assert desk.project.delivered(withheld, "work") == "start\nmore"

    desk.tell()
    github.label(issue, "agent")
    assert desk.outcomes() == ["verified"]
    [(number, pull)] = github.pulls.items()
    github.comment(number, "More.")
    run = while_the_agent_works(desk, lambda: github.push(pull.head, {"mine": "by hand\n"}))
    assert "Published" in run["reason"] and desk.file(number, "mine") == "by hand"
    assert desk.file(number, "work") == "start\nmore\nmore"

    github.comment(number, "Still more.")
    run = while_the_agent_works(desk, lambda: github.push(pull.head, {"broken": ""}))
    assert "Not published: it is red together" in run["reason"] and desk.file(number, "work") == "start\nmore\nmore"
    desk.tell("rm broken; echo more >> work")
    assert desk.outcomes() == ["verified"] and "Still more." in desk.prompt


def test_pr_publishes_one_run_and_nothing_private(desk):
    project, github = desk.project, desk.github
    flags = ("--pr", "--check", "grep -q more work")
    maker = desk.maker.removeprefix("cmd:")
    project.write({"notes": "private\n"})
    dirty = project.fix(maker, *flags)
    project.commit()
    ahead = project.fix(maker, *flags)
    project.git("push", "-q")
    refused = project.fix(maker, *flags, env={"GH_TOKEN": "a-token-that-has-expired"})
    assert (dirty.code, ahead.code, refused.code, desk.calls) == (2, 2, 5, 0)
    assert "uncommitted" in dirty.err and "not pushed" in ahead.err and "Renew the token" in refused.err

    run = project.fix(maker, *flags)
    [(number, pull)] = github.pulls.items()
    assert (run.code, pull.head, pull.base) == (0, run["branch"], "main") and run["pull_request"] in run["reason"]
    github.close(number)
    project.fix("true", "--pr", "--check", "true")
    assert project.run("show", run["run"], "--json")["outcome"] == "failed"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"auto_merge": {}}, "is needed with `publish: pr`"),
        ({"auto_merge": {"require_ci": "x"}, "publish": "branch"}, "needs"),
    ],
)
def test_l3_on_github_must_name_its_checks(desk, keys, cause):
    desk.loop(autonomy="L3", **keys)
    typed = desk.run()
    assert typed.code == 2 and f"`auto_merge.require_ci` {cause}" in typed.err


def test_a_run_that_has_pushed_is_finished_before_anything_newer_is_paid_for(desk):
    github = desk.github
    desk.loop()
    issue = github.issue("One", labels=["agent"])
    github.when("POST", "pulls", lambda: desk.project.user.started[-1].kill(), after=True)
    desk.run()
    github.comment(issue, "And another line.")
    assert desk.outcomes() == ["verified"] and desk.calls == 1

    [number] = github.pulls
    github.edit(issue, title="One, which fixes #7")
    github.fail("PATCH", f"pulls/{number}", 403)  # between the push and its record
    assert desk.outcomes() == ["error"] and "And another line." in desk.prompt
    github.heal()
    assert desk.outcomes() == ["verified"] and desk.calls == 2
    assert desk.file(number, "work") == "start\nmore\nmore" and github[number].title == "One, which f\u200bixes #7"


def test_a_rejected_change_rests_and_its_retry_keeps_what_a_person_amended(desk):
    github = desk.github
    desk.loop()
    github.issue("One", labels=["agent"])
    desk.tell("""echo more >> work; printf '{"summary": "I changed %s/work."}' "$PWD" > $LOOPWRIGHT_RESULT""")
    [run] = desk.run().json
    [(number, pull)] = github.pulls.items()
    message = github.git("log", "-1", "--format=%B", pull.head)
    for text in (pull.body, desk.status(number), message):
        assert "I changed" in text and desk.project.user.root.name not in text.replace("\\", "")

    desk.project.run("reject", run["run"])
    github.check(github.push(pull.head, {"mine": "by hand\n"}, message), "test", "failure")
    assert desk.outcomes() == [] and "It was rejected" in desk.status(number)
    assert desk.project.run("retry", run["run"], "--json")["outcome"] == "verified"
    assert (desk.file(number, "mine"), desk.file(number, "work")) == ("by hand", "start\nmore\nmore")
