from support.github import BOT, OWNER, STRANGER, TRIAGER

from loopwright.core.records import Head
from loopwright.core.sources import Pulls
from loopwright.discover import pulls
from loopwright.github import comments


def test_work_is_only_on_writers_own_branches_and_on_comments_that_they_have_not_answered(github):
    github.pull("fix", files={"a": "1"}, fork=True)
    github.pull("bump", files={"a": "1"}, by=BOT)
    github.pull("bump", by=STRANGER)
    github.pull("loopwright/issues/issue-9", files={"a": "1"})
    github.pull("main", base="bump")
    number = github.pull("mine", files={"a": "1"})
    github.comment(number, "Answered by the next commit")
    github.push("mine", {"a": "2"})
    unanswered = github.comment(number, "Rename it")
    sha = github.push("mine", {"a": "3"}, "Fix CI\n\nLoopwright-Run: k3f9\n")

    def found(**options):
        return list(pulls.to_work_on(github.client(), Pulls(**options), "main"))

    (item,) = found()
    assert (item.key, item.head, list(item.asks)) == ("pull-6", Head("mine", sha, "main"), [f"comment:{unanswered}"])
    assert found(needs=("ci",))[0].asks == {}
    github.label(number, "babysit", by=TRIAGER)
    github.label(number, "Mind")
    assert (found(label=("babysit",)), found(label=("mind",))) == ([], [item])


def test_a_report_says_what_each_waits_for_and_changes_only_with_that(github):
    def found(**options):
        return {item.pull: item for item in pulls.to_report(github.client(), Pulls(**options))}

    fork = github.pull("fix", files={"calc.py": "mine"}, by=STRANGER, fork=True)
    ready, draft = github.pull("ready", files={"a": "1"}), github.pull("draft", files={"b": "1"}, draft=True)
    github.push("main", {"calc.py": "theirs"})
    github.check(github.head_of(fork), "test", "failure", "FAILED test_add")
    github.review(fork, "APPROVED", by=TRIAGER)
    github.comment(fork, "Add a test")
    github.review(ready, "APPROVED", by=OWNER)
    before = found()
    assert [item.fields["waits_for"] for item in before.values()] == [["comments", "ci", "conflicts", "review"], [], []]
    assert "> FAILED test_add" in before[fork].body and not any(item.head for item in before.values())

    github.knows_mergeable = False
    comments.upsert(github.client(), fork, "report", "It waits")
    github.comment(fork, "Ping", by=BOT)
    github.label(fork, "stale")
    github.push("draft", {"b": "2"})
    github.check(github.head_of(ready), "test")
    changed = [number for number, item in found().items() if item.version != before[number].version]
    assert (changed, list(found(needs=("review",))), before[draft].fields["ci"]) == ([ready], [fork], "missing")
