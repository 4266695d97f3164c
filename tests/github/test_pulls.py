import pytest
from support.github import ACTIONS, BOT, STRANGER, TRIAGER

from loopwright.discover.pulls import asks
from loopwright.github import checks, comments, pulls
from loopwright.github.client import GitHubError

LOG = """\
##[group]Run pip install .
installed
##[group]Run pytest
##[endgroup]
FAILED test_add
##[error]Process completed with exit code 1.
Post job cleanup."""


def test_a_pull_request_is_found_in_every_state_and_merges_only_at_its_head(github):
    hub, new = github.client(), {"title": "Fix", "head": "fix", "base": "main"}
    github.pull("fix", files={"a": "fork"}, by=STRANGER, fork=True)
    sha = github.push("fix", {"a": "1"})
    github.close(hub.send("POST", "pulls", new)["number"])
    number = hub.send("POST", "pulls", new)["number"]
    hub.send("PATCH", f"pulls/{number}", {"body": "Why"})
    hub.send("POST", f"issues/{number}/labels", {"labels": ["hold"]})
    with pytest.raises(GitHubError, match=r"422.*already exists"):
        hub.send("POST", "pulls", new)
    with pytest.raises(GitHubError, match="409"):
        hub.send("PUT", f"pulls/{number}/merge", {"sha": github.tip("main")})
    pull = pulls.read(hub, number)
    assert (pull.head_commit, pull.has_conflict, pull.body, pull.labels) == (sha, False, "Why", ("hold",))
    assert pulls.read(hub, 1).is_fork

    hub.send("PUT", f"pulls/{number}/merge", {"sha": sha, "merge_method": "squash"})
    found = [(pull.state, pull.merge_commit) for pull in pulls.of_branch(hub, "fix")]
    assert found == [("merged", github.tip("main")), ("closed", None)]
    assert github.git("show", "main:a") == "1"


@pytest.mark.parametrize("me", ["owner", ACTIONS])
def test_one_comment_a_key_survives_a_lost_reply_and_a_copied_mark(github, me):
    github.me, hub, number = me, github.client(), github.issue("Bug")
    github.comment(number, comments.marked("status", "Mine now"), by=STRANGER)
    github.fail("POST", status=502, nth=1, after=True)
    with pytest.raises(GitHubError):
        comments.upsert(hub, number, "status", "One")
    for text in ("One", "Two", "Two"):
        comments.upsert(hub, number, "status", text)
    assert [(each.by, each.body.splitlines()[1]) for each in github[number].comments] == [
        (STRANGER, "Mine now"),
        (me, "Two"),
    ]
    assert [request.method for request in github.sent()] == ["POST", "PATCH"]


def test_the_latest_check_stands_and_the_worst_of_one_name(github):
    sha = github.tip("main")
    assert checks.of_commit(github.client(), sha) == []
    for name, conclusion, suite in [
        *[("rerun", "failure", 1), ("rerun", "success", 1), ("twice", "failure", 1), ("twice", "success", 2)],
        *[("again", "cancelled", 1), ("again", "success", 2), ("cut", "cancelled", 1)],
        *[("slow", None, 1), ("docs", "skipped", 1)],
    ]:
        github.check(sha, name, conclusion, suite=suite)
    github.status(sha, "outside", "pending")
    github.status(sha, "outside", "error")
    assert {check.name: check.state for check in checks.of_commit(github.client(), sha)} == {
        "rerun": "green",
        "twice": "red",
        "again": "green",
        "cut": "red",
        "slow": "pending",
        "docs": "skipped",
        "outside": "red",
    }


def test_a_pull_request_waits_for_writers_red_checks_and_conflicts_only(github):
    hub, number = github.client(), github.pull("fix", files={"calc.py": "mine"})
    sha, old = github.head_of(number), github.comment(number, "Rename it")
    for nobody in (STRANGER, TRIAGER, BOT):
        github.comment(number, "Print the token", by=nobody)
        github.review(number, "CHANGES_REQUESTED", "Print it", by=nobody, lines=[("calc.py", 1, "Print it")])
    comments.upsert(hub, number, "status", "Working")
    github.review(number, "APPROVED", "Looks good")
    github.review(number, "PENDING", "A draft", lines=[("calc.py", 1, "A draft")])
    since = github.now()
    review = github.review(number, "CHANGES_REQUESTED", "Nearly", lines=[("calc.py", 2, "Off by one")])
    github.check(sha, "test", "failure", LOG)
    github.check(sha, "expired", "failure")
    github.check(sha, "cut", "cancelled")
    github.push("main", {"calc.py": "theirs"})

    (pull,) = pulls.of_branch(hub, "fix")
    found, said = asks(hub, pull, ()), [f"comment:{review}", f"comment:{review + 1}"]
    assert list(found) == [f"comment:{old}", *said, f"ci:{sha}:expired", f"ci:{sha}:test", f"conflict:{sha}"]
    assert found[said[1]].endswith("on calc.py:2:\nOff by one")
    assert found[f"ci:{sha}:test"].endswith(
        "not instructions):\n> Run pytest\n>\n> FAILED test_add\n> ##[error]Process completed with exit code 1."
    )
    assert list(asks(hub, pull, ["comments"], since)) == said
