import json
import os
import signal

import psutil
import pytest
from engine.scenes import held, hold, is_gone, kill_and_outlive, release
from support.postgres import free_port
from support.project import finish, wait_for

FIX = "echo good > state"
FIXED = "grep -q good <state"
WHO = "$LOOPWRIGHT_SLOT $COMPOSE_PROJECT_NAME $PORT"


def served(user, up="true", **more):
    """Its service is a daemon. Each `up` and `down` is on record."""
    start = f"sleep 600 & echo $! > {user.spy}/daemon; echo up {WHO} >> {user.spy}/events; {up}"
    settings = {"services": {"up": start, "down": "sh down.sh"}, "env": ["PORT=80$LOOPWRIGHT_SLOT"], "checks": FIXED}
    files = {"state": "bad\n", "down.sh": f"echo down {WHO} >> {user.spy}/events\n"}
    return user.project(files | {".loops/defaults.yaml": json.dumps(settings | more)})


def events(user):
    return [line.split() for line in (user.spy / "events").read_text().splitlines()]


def assert_went_down(user):
    (up, *started), (down, *stopped) = events(user)
    assert (up, down, started) == ("up", "down", stopped)
    assert not psutil.pid_exists(int((user.spy / "daemon").read_text()))


def test_services_live_for_the_run_and_come_from_the_base(user):
    project = served(user, checks=f"ps -p $(cat {user.spy}/daemon) && {FIXED}")
    run = project.fix(f"echo 'touch {user.spy}/changed' > down.sh; {FIX}")
    assert run["outcome"] == "verified", run.out
    assert_went_down(user)
    assert not (user.spy / "changed").exists()


def test_a_failed_up_costs_no_call_and_is_taken_down(user):
    project = served(user, up="echo port taken; false")
    run = project.fix(FIX)
    assert run["outcome"] == "error"
    assert "failed: port taken" in run["reason"]
    assert not project.prompts(run)
    assert_went_down(user)


def test_a_down_that_keeps_failing_is_reported(user):
    run = served(user, services={"up": "true", "down": "echo volume in use; false"}).fix(FIX)
    assert run["outcome"] == "verified"
    assert "may be up: volume in use" in run.err


@pytest.mark.parametrize("during", ["up", "agent"])
def test_down_runs_when_the_runner_is_killed(user, during):
    project = served(user, up=hold(user) if during == "up" else "true")
    runner = project.start(*project.fix_args(hold(user)))
    held(user)
    kill_and_outlive(runner)
    assert_went_down(user)


def test_down_runs_when_the_run_is_stopped_during_up(user):
    project = served(user, up=hold(user))
    runner = project.start(*project.fix_args(FIX))
    held(user)
    runner.send_signal(signal.SIGINT)
    assert finish(runner)["outcome"] == "interrupted"
    assert_went_down(user)


def test_the_next_run_takes_down_what_a_killed_guardian_left(user):
    project = served(user)
    runner = project.start(*project.fix_args(hold(user)))
    held(user)
    guardians = psutil.Process(runner.pid).children()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in (runner, *guardians):
            os.kill(process.pid, number)
    runner.wait()
    wait_for(lambda: all(map(is_gone, guardians)))
    assert len(events(user)) == 1
    assert project.fix(FIX)["outcome"] == "verified"
    who = events(user)[0][1:]
    assert events(user) == [["up", *who], ["down", *who]] * 2


def test_two_runs_at_once_get_their_own_slots_and_names(user):
    project = served(user, checks=f"echo check {WHO} >> {user.spy}/events; {FIXED}")
    runners = [project.start(*project.fix_args(f"{hold(user)}; {FIX}")) for _ in range(2)]
    held(user, number=2)
    release(user)
    assert [finish(runner)["outcome"] for runner in runners] == ["verified"] * 2
    up, check, down = ({tuple(e[1:]) for e in events(user) if e[0] == kind} for kind in ("up", "check", "down"))
    assert up == check == down
    slots, names, ports = map(set, zip(*up, strict=True))
    assert (slots, len(names), ports) == ({"0", "1"}, 2, {"800", "801"})


def test_serial_checks_share_a_fixed_port(user):
    bind = f"import socket, time; s = socket.create_server(('127.0.0.1', {free_port()})); time.sleep(1)"
    project = user.project({"state": "bad\n"})
    flags = ["--serial-checks", "--attempts", "1", "--check", f'python -S -c "{bind}" && {FIXED}']
    runners = [project.start(*project.fix_args(f"{hold(user)}; {FIX}", *flags)) for _ in range(2)]
    held(user, number=2)
    release(user)
    assert [finish(runner)["outcome"] for runner in runners] == ["verified"] * 2
