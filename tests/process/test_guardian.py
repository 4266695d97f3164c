import signal

import psutil
import pytest
from engine.scenes import QUICK, held, hold, is_gone, release
from support.project import FIX_PYTHON, finish, wait_for


def with_daemon(user):
    """An agent whose grandchild has left its session and ignores every signal that it can."""
    daemon = f"(setsid sh -c 'trap \"\" INT TERM HUP; {hold(user, 'daemon')}' &)"
    return f"{daemon}; until [ -s {user.spy}/daemon ]; do sleep 0.1; done; {FIX_PYTHON}"


@pytest.fixture
def working(project, user):
    runner = project.start(*project.fix_args(f"{with_daemon(user)}; ({hold(user)}); true", *QUICK))
    [agent], [daemon] = held(user), held(user, "daemon")
    wait_for(lambda: any(f"[{daemon.pid}," in file.read_text() for file in user.state.rglob("processes/*.json")))
    yield runner, agent, daemon
    release(user)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_process_survives_a_signal_to_the_runner(project, working, name):
    runner, *family = working

    runner.send_signal(signal.Signals[name])

    assert finish(runner).code == (-9 if name == "SIGKILL" else 130)
    wait_for(lambda: all(map(is_gone, family)))
    assert project.run("status", "--json")[0]["outcome"] == "interrupted"


def test_the_runner_cleans_up_after_a_killed_guardian(project, working):
    runner, agent, daemon = working

    agent.parent().kill()

    run = finish(runner)
    assert run.code == 130 and "guardian" in run["reason"]
    wait_for(lambda: is_gone(agent) and is_gone(daemon))
    assert "a + b" in project.run("diff", run["run"]).out


def test_with_runner_and_guardian_killed_the_agent_dies_and_stop_ends_the_rest(project, working):
    runner, agent, daemon = working
    guardian, group = agent.parent(), [agent, *agent.children(recursive=True)]

    guardian.suspend()
    runner.kill()
    guardian.kill()

    wait_for(lambda: all(map(is_gone, group)))
    project.run("stop", "--all")
    wait_for(lambda: is_gone(daemon))


def test_what_a_finished_agent_left_running_is_ended(project, user):
    run = project.fix(with_daemon(user), *QUICK)

    assert run["outcome"] == "verified"
    assert not psutil.pid_exists(int((user.spy / "daemon").read_text()))
