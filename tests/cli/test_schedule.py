import shutil
import subprocess

import pytest
from support.loops import loop_file
from support.project import answer, wait_for
from support.timers import System, env_file

OTHER_LINES = "MAILTO=me\n# 自分の\n0 3 * * * backup 50\\%\n"


@pytest.mark.parametrize("scheduler", ["cron", "systemd", "launchd"])
def test_the_installed_command_runs_from_nothing_and_removal_leaves_nothing(user, scheduler):
    system, project = System(user, scheduler), user.project({"a": "a"}, name="my 100% 日本語 `repo`")
    user.env["LOOPWRIGHT_HOME"] = str(user.root / "state 5%h $HOME it's 状態")
    user.env["PATH"] += f":{user.spy}"
    (user.spy / "agent").write_text(f'#!/bin/sh\necho "$MY_TOKEN" >> {user.spy}/calls\n{answer(report="日本語")}\n')
    (user.spy / "agent").chmod(0o755)
    user.env["MY_TOKEN"] = "from-the-shell"
    env_file(user, MY_TOKEN="from-the-file")
    system.crontab.write_text(OTHER_LINES)
    loop_file(project, "daily", schedule="1d", maker="cmd:agent", env=["MY_TOKEN"])
    for _ in range(2):
        done = project.run("schedule", "install", "--json")
        assert (done.code, done.json.get("scheduler")) == (0, scheduler), done.err
    assert "from-the" not in str(done["files"])
    if scheduler == "systemd" and shutil.which("systemd-analyze"):
        argv = ["systemd-analyze", "verify", *user.home.glob(".config/systemd/user/loopwright-*")]
        verified = subprocess.run(argv, env=user.env, capture_output=True, text=True)
        assert (verified.returncode, "loopwright" in verified.stderr) == (0, False), verified.stderr
    system.tick()
    assert (user.spy / "calls").read_text() == "from-the-file\n"
    assert "日本語" in system.log.read_text()

    system.log.write_text("old line\n" * 300_000)
    system.tick(PYTHONPROFILEIMPORTTIME="1")
    log = system.log.read_text()
    assert len(log) < 2**20 and "loopwright.api.timetable" in log and "loopwright.engine" not in log
    (row,) = project.run("schedule", "list", "--json").json
    assert row["active"] and row["next_pass"] == row["last_success"] + 86400

    assert project.run("schedule", "remove", "--json")["removed"]
    assert system.crontab.read_text() == OTHER_LINES
    assert not [*user.home.rglob("*loopwright-*"), *user.root.rglob("tick.sh"), *system.folder.glob("active")]


def test_install_refuses_until_a_pass_could_run_without_this_shell(project, user):
    system = System(user, "cron")
    secrets = {"HOOK": "json://127.0.0.1:9/x", "DB": "db", "ANTHROPIC_API_KEY": "dummy"}
    loop_file(project, "a", schedule="1d", notify=["$HOOK"], env=["DB"])
    loop_file(project, "b", schedule="1d", maker="cmd:no-such-agent --go")
    done = project.run("schedule", "install", env=secrets)
    assert done.code == 5 and not system.crontab.exists()
    for said in ("HOOK,", "DB,", "no Claude login", "ANTHROPIC_BASE_URL", "`no-such-agent`", ".config/loopwright/env"):
        assert said in done.err
    env_file(user, **secrets, ANTHROPIC_BASE_URL=user.env["ANTHROPIC_BASE_URL"])
    (system.folder / "unreadable").touch()
    assert "Permission denied" in project.run("schedule", "install", "a").err
    (system.folder / "unreadable").unlink()
    assert "* * * * * /bin/sh" in project.run("schedule", "install", "--print").out
    assert not system.crontab.exists()
    assert "paid per token" in project.run("schedule", "install", "a").out
    assert project.run("schedule", "remove", "a").code == 0 and not system.crontab.exists()
    assert "Add `state: branch`" in project.run("schedule", "install", "a", "--to", "github").err


def test_ticks_go_on_after_a_kill_and_say_a_broken_file_once(project, user):
    system = System(user, "cron")
    maker = f"cmd:test -e {user.spy}/began || {{ touch {user.spy}/began; sleep 600; }}; {answer(report='seen')}"
    loop_file(project, "a", schedule="0 0 29 2 *", maker=maker)
    loop_file(project, "broken", schedule="soon")
    assert project.run("schedule", "install").code == 0
    by_hand = project.start("run", "a")
    wait_for((user.spy / "began").exists)
    system.tick()
    by_hand.kill()
    by_hand.wait()
    wait_for(lambda: system.tick() or "seen" in system.log.read_text())
    assert system.log.read_text().count("Error in the loop broken") == 1


def test_install_refuses_a_base_that_a_pass_could_not_fetch(project, user):
    system = System(user, "cron")
    loop_file(project, "a", schedule="1d", maker="cmd:true")
    project.git("remote", "add", "origin", "../absent.git")
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    done = project.run("schedule", "install")
    assert (done.code, "`git fetch` failed" in done.err, system.crontab.exists()) == (5, True, False)
