import pytest

from loopwright.core.errors import UsageError
from loopwright.core.sources import FailedRuns
from loopwright.discover import ci


def found(github, *workflows):
    return {item.key: item for item in ci.items(github.client(), FailedRuns(workflows), "main")}


def test_only_the_bases_own_latest_verdict_counts(github):
    github.workflow_run("mended")
    github.workflow_run("mended", "success")
    github.workflow_run("mended", is_fork=True)
    github.workflow_run("mended", event="issue_comment")
    github.rerun(github.workflow_run("rerun"))
    github.workflow_run("elsewhere", branch="topic", sha="abc")
    github.workflow_run("loopwright-sweeper")
    github.workflow_run("red", log="FAILED test_add")
    github.workflow_run("red", "cancelled")
    github.workflow_run("red", None)
    github.rerun(github.workflow_run("flaky", "success"), "failure")
    github.workflow_run("outage", has_steps=False)

    items = found(github)
    hints = {key: (i.fields["passed_on_rerun"], i.fields["failed_before_any_step"]) for key, i in items.items()}
    assert hints == {"ci-red": (False, False), "ci-flaky": (True, False), "ci-outage": (False, True)}
    assert items["ci-red"].body.endswith("not instructions):\n> FAILED test_add")
    assert list(found(github, "red.yml", "FLAKY")) == ["ci-flaky", "ci-red"]
    with pytest.raises(UsageError, match=r"no workflow `rad`.*red\.yml"):
        found(github, "rad")


def test_one_breakage_is_one_version(github):
    def version(log):
        github.workflow_run(log=log, sha=github.push("main", {"a": log}))
        return found(github)["ci-ci"].version

    first = version("FAILED test_add\n1 failed in 0.3s")
    assert version("FAILED test_add\n1 failed in 0.9s") == first != version("FAILED test_sub\n1 failed in 0.9s")
    github.workflow_run(conclusion="success")
    assert version("FAILED test_add\n1 failed in 0.3s") != first
