"""Passes as a schedule makes them, in this process, with real agents and git."""

import os
import time
from unittest import mock

import pytest
from engine.standing.crew import FILES, agent, calls, listing, query, work_loop
from support.loops import loop_file
from support.project import answer

from loopwright.api import loops
from loopwright.core.records import Reply
from loopwright.engine.watcher import Watcher
from loopwright.journal.providers import FIRST_BACKOFF, LONGEST_BACKOFF
from loopwright.journal.store import Journal

REPORT = answer(report="Look at a.", items=[{"id": "a", "state": "watching", "note": "it is slow"}])


@pytest.fixture
def project(user):
    with mock.patch.dict(os.environ, user.env, clear=True):
        yield user.project(FILES)


@pytest.fixture
def later(monkeypatch):
    def by(seconds):
        monkeypatch.setattr(time, "time", lambda before=time.time: before() + seconds)

    return by


def tick(project):
    return loops.run(project.path, loops.load(project.path).sound[0], Watcher(), by_a_person=False)


def prompt(project, shift):
    (run,) = shift.runs
    return project.prompts({"run": run.id})["1-reporter-1"]


def test_one_report_covers_what_changed_and_a_failed_read_resolves_nothing(user, project):
    loop_file(project, "triage", discover=listing(project, "a", "b"), maker=agent(user, REPORT))
    first = tick(project)
    assert (first.runs[0].outcome, "job-b" in prompt(project, first)) == ("reported", True)
    assert (project.git("branch", "--list", "loopwright/*"), (project.path / "a").exists()) == ("", False)
    assert [tick(project).runs for _ in range(48)] == [[]] * 48

    (user.spy / "items").unlink()
    assert [tick(project).exit_code for _ in range(3)] == [5, 5, 5]
    assert query(user, "SELECT outcome FROM runs ORDER BY created") == [("reported",), ("error",)]
    assert (query(user, "SELECT gone_at FROM items"), calls(user)) == ([(None,)] * 2, ["a"])

    listing(project, "a", "c")
    before, _, changed = prompt(project, tick(project)).partition("New or changed")
    assert "it is slow" in before and "job-a" not in changed
    assert changed.index("job-c") < changed.index("No longer found") < changed.index("job-b")

    work_loop(project, "triage", discover=listing(project, "a"), maker=agent(user))
    assert [(run.title, run.outcome) for run in tick(project).runs] == [("job-a", "verified")]


def test_commits_and_context_are_news_once(user, project):
    (user.spy / "news").write_text("quiet")
    loop_file(project, "look", discover="commits", context=[f"cat {user.spy}/news"], maker=agent(user, REPORT))
    assert "README.md" in prompt(project, tick(project))
    project.git("commit", "--allow-empty", "-m", "Mine\n\nLoopwright-Run: abcd")
    assert tick(project).runs == []
    (user.spy / "news").write_text("a storm")
    said = prompt(project, tick(project))
    assert "a storm" in said and "README.md" not in said


def test_a_failing_reporter_backs_off_and_its_items_are_reported_later(user, project, later):
    maker = agent(user, f"[ -e {user.spy}/well ] || exit 127; {REPORT}")
    loop_file(project, "triage", discover=listing(project, "a"), maker=maker)
    assert ([tick(project).exit_code for _ in range(4)], len(calls(user))) == ([5] * 4, 2)
    (user.spy / "well").touch()
    later(3600)
    assert "job-a" in prompt(project, tick(project))
    assert (tick(project).runs, query(user, "SELECT DISTINCT phase FROM runs")) == ([], [("done",)])


@pytest.mark.parametrize("autonomy", ["L1", "L2"])
def test_a_bare_instruction_that_met_a_usage_limit_is_done_once(user, project, later, autonomy):
    maker = agent(user, f"if mkdir {user.spy}/limit; then {answer(usage_limit={'resets_at': None})}; else {REPORT}; fi")
    (loop_file if autonomy == "L1" else work_loop)(project, "daily", maker=maker)
    assert [tick(project).exit_code for _ in range(2)] == [4, 4]
    later(FIRST_BACKOFF + 1)
    done = tick(project)
    assert (done.exit_code, len(done.runs), len(calls(user)), done.wake_at) == (0, 1, 2, None)


def test_a_failed_login_keeps_scheduled_passes_away(user, project):
    loop_file(project, "daily", maker=agent(user, answer(login_failed="expired")))
    assert tick(project).exit_code == 5
    assert ("expired" in tick(project).skipped, len(calls(user))) == (True, 1)


def test_a_subscription_leaves_the_rest_of_its_window(user, project, later):
    maker, resets = agent(user, REPORT), time.time() + 3600
    loop_file(project, "daily", maker=maker, billing="subscription", limits={"window": 0.5})
    Journal().providers.hear(maker, Reply("finished", window_used=0.6, resets_at=resets))
    held = tick(project)
    assert (held.exit_code, held.wake_at, calls(user)) == (4, resets, [])
    later(3601)
    assert tick(project).runs[0].outcome == "reported"


def test_the_pause_for_a_limit_with_no_reset_grows_to_a_bound(project, later):
    providers, pauses = Journal().providers, []
    for _ in range(7):
        providers.hear("claude", Reply("usage_limit"))
        pauses.append(round(providers.get("claude").paused_until - time.time(), -2))
        later(LONGEST_BACKOFF + 1)
    assert pauses == [900, 1800, 3600, 7200, 14400, 14400, 14400]
