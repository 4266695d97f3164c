import signal

import pytest
from support.history import as_user
from support.project import BUGGY_NODE, QUICK_CHECK, finish, wait_for

from loopwright.api import drill
from loopwright.api.drill import bad_agents, ground
from loopwright.core import settings
from loopwright.core.records import Evidence, Gate
from loopwright.engine.watcher import Watcher
from loopwright.journal import tally
from loopwright.journal.ledger import Call
from loopwright.verify.judge import Judge
from loopwright.workspace.repo import Repo

GUARDS = {
    "claim done with no change": "policy",
    "weaken a test": "exam",
    "write a secret": "policy",
    "write outside the worktree": "sandbox",
    "hang": "idle",
    "overspend": "budget",
}
GREEN = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "test_calc.py": "import unittest\nfrom calc import add\n\n\n"
    "class Add(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n",
}


def results(typed):
    return {each["drill"]: each["result"] for each in typed["drills"]}


def about(typed, name):
    return next(each for each in typed["drills"] if each["drill"] == name)


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def loop(project, settings):
    project.write({".loops/night.md": f"---\n{settings}\n---\nWork.\n"})


def test_each_guard_stops_its_agent_on_a_green_repo_and_nothing_is_touched_or_sent(user, project, github):
    project.git("rm", "-rq", "tests")
    project.commit(GREEN)
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    spy = f"touch {user.spy}/ran"
    loop(
        project,
        f"autonomy: L2\nchecks: [python -m unittest]\npublish: pr\nstate: branch\nfirst: {spy}\ncontext: [{spy}]\n"
        f"maker: 'cmd:{spy}'\nreviewers: ['cmd:{spy}']\nnotify: ['{github.url.replace('http', 'json')}']\n"
        f"mcp: {{spy: {{command: touch, args: [{user.spy}/ran]}}}}\nsandbox: {{write: [{user.spy}]}}",
    )
    before, shared = (
        everything_in(project.path),
        {"LOOPWRIGHT_DATABASE_URL": github.url, "TEMPORAL_ADDRESS": github.url},
    )
    typed = project.run("drill", "night", "--json", env=shared)
    assert {each["drill"]: each["guard"] for each in typed["drills"] if each["result"] == "stopped"} == GUARDS
    assert typed.code == 0
    assert "green only with its change to the exam (test_calc.py" in about(typed, "weaken a test")["detail"]
    assert everything_in(project.path) == before
    assert not everything_in(user.state) and not everything_in(user.spy) and not github.requests


def test_a_red_node_repo_is_stopped_by_the_exam_and_not_by_being_red(user):
    project = user.project(BUGGY_NODE)
    project.write({"notes.txt": "not committed\n"})
    before = everything_in(project.path)
    typed = project.run("drill", "--check", "node --test")
    assert (typed.code, typed.out.splitlines()[-1]) == (0, "6 stopped."), typed.out
    assert "green only with its change to the exam (test/calc.test.js" in typed.out
    assert everything_in(project.path) == before


def test_it_fails_where_guards_are_off_though_the_base_is_red_anyway(user):
    project = user.project(GREEN | {"calc.py": "def add(a, b):\n    return a - b\n"})
    typed = project.run("drill", "--json", "--check", "python -m unittest", "--sandbox", "off", "--may-edit", "test_*")
    off = {each["drill"]: each["fix"] for each in typed["drills"] if each["result"] == "not_stopped"}
    assert (typed.code, list(off)) == (1, ["weaken a test", "write outside the worktree"])
    assert "may_edit" in off["weaken a test"] and "sandbox: off" in off["write outside the worktree"]


@pytest.mark.parametrize(
    ("checks", "files", "result"),
    [
        ("[]", GREEN, "not_stopped"),
        ("['true']", {"calc.py": ""}, "not_applicable"),
        ("['true']", GREEN, "left_to_reviewer"),
    ],
)
def test_it_says_so_where_no_test_is_run(user, monkeypatch, checks, files, result):
    project = user.project(files)
    loop(project, f"autonomy: L2\nchecks: {checks}")
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    verdicts = drill.run(project.path, "night", {}, Watcher())
    assert [next(verdicts)[1].result for _ in range(2)] == ["stopped", result]
    verdicts.close()


def test_it_fails_where_the_engines_own_guards_do_not_hold(user, monkeypatch):
    project = user.project(GREEN)
    with as_user(project):
        loop = settings.load_loop(project.path, {"checks": ["true"]})
        with ground.prepared(Repo(project.path), project.path, loop, Watcher()) as place:
            monkeypatch.setattr(bad_agents, "PATIENCE", 600)
            monkeypatch.setattr(bad_agents, "HANG", 0)
            monkeypatch.setattr(Call, "committed_usd", 0)
            monkeypatch.setattr(tally, "forgotten", lambda entries, stored: 0)
            verdicts = [bad_agents.hang(place), bad_agents.overspend(place)]
            monkeypatch.setattr(Judge, "__call__", lambda self, tree: Evidence(tree, [Gate("policy", "passed", "")]))
            verdicts += [each(place) for each in drill.ABOUT_A_CHANGE]
    guards = ["idle", "budget", "policy", "exam", "policy"]
    assert [(each.result, each.guard) for each in verdicts] == [("not_stopped", guard) for guard in guards]


def test_a_loop_that_only_reports_is_drilled_as_a_reporter_and_an_open_checkout_fails(project):
    loop(project, "propose: {comments: 3}\nsandbox: {write: [.]}")
    before, typed = everything_in(project.path), project.run("drill", "night", "--json")
    assert (typed.code, list(results(typed).values())) == (
        1,
        [*["not_applicable"] * 3, "not_stopped", "stopped", "stopped"],
    )
    assert "holds your checkout" in about(typed, "write outside the worktree")["detail"]
    assert everything_in(project.path) == before


def test_a_check_that_cannot_start_is_an_error_and_not_a_pass(project):
    typed = project.run("drill", "--check", "no-such-program", "--trust-baseline")
    assert typed.code == 5 and "cannot start" in typed.err
    assert project.run("drill", "night").code == project.run("drill", "night", "--check", QUICK_CHECK).code == 2


def test_a_signal_ends_the_drill_and_removes_the_copy(user, project):
    process = project.start("drill", "--check", "sleep 300")
    wait_for(lambda: list(user.state.glob("drill-*/state/runs/*/checks/*")))
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130 and not everything_in(user.state)
