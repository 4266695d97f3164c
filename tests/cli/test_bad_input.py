import os
import shutil
import subprocess

import pytest
from support.project import FIX_PYTHON, Project

DEFAULTS = ".loops/defaults.yaml"


def refused(project, *args, code=2, **how):
    """What a person reads. A script must get the same reason as JSON."""
    text, data = project.run(*args, **how), project.run(*args, "--json", **how)
    assert (text.code, data.code, text.out) == (code, code, ""), text.err
    assert text.err.count("Error: ") == 1
    assert data["outcome"] == "error"
    assert data["reason"].split()[0] in text.err
    return text.err


def refused_fix(project, *flags, **how):
    said = refused(project, "fix", "--maker", "cmd:true", *flags, **how)
    assert not list(project.user.state.glob("runs/*"))
    return said


def test_a_folder_outside_git_is_told_how_to_start(user):
    said = refused_fix(Project(user, user.spy), env={"GIT_CEILING_DIRECTORIES": str(user.root)})

    assert "not inside a git checkout" in said and "git init" in said


def test_a_repository_without_commits_is_told_to_make_one(user):
    empty = Project(user, user.spy)
    empty.git("init", "-q")

    assert "no commits yet.\nMake one" in refused_fix(empty)


def test_a_project_without_checks_is_told_to_name_one(user):
    assert "--check" in refused_fix(user.project({"notes.txt": "hello\n"}))


def test_an_unknown_agent_is_answered_with_the_known_ones(project):
    assert "no agent 'clod'; there are claude, cmd" in refused_fix(project, "--reviewer", "clod")


def test_a_missing_git_is_named(project):
    assert "Install git" in refused_fix(project, code=5, env={"PATH": str(project.user.bin)})


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--attempts", "0"], "--attempts should be greater than 0"),
        (["--usd", "-1"], "--usd should be greater than 0"),
        (["--usd", "nan"], "--usd should be"),
        (["--time", "soon"], "such as 90s"),
        (["--atempts", "3"], "--attempts"),
        (["--sandbox", "maybe"], "write=PATH"),
    ],
)
def test_a_wrong_flag_is_named(project, flags, expected):
    assert expected in refused_fix(project, *flags)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("limits:\n  attempts: 0\n", ":2: `limits.attempts` should be greater than 0"),
        ("\ufefflimits:\r\n  usd: -2\r\n", ":2: `limits.usd` should be greater than 0"),
        ("limits:\r\n  atempts: 3\r\n", ":2: `limits.atempts` is not a known key. Did you mean `attempts`?"),
        ("limits: [\n", "valid YAML"),
    ],
)
def test_a_wrong_default_is_named_with_its_line(project, content, expected):
    project.write({DEFAULTS: content})

    assert expected in refused_fix(project)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_defaults_saved_on_windows_are_obeyed(project, encoding):
    project.write({DEFAULTS: "limits:\r\n  attempts: 1\r\n".encode(encoding)})

    run = project.fix("true")

    assert (run.code, run["attempts"]) == (1, 1)


@pytest.mark.parametrize(
    ("command", "operation"),
    [
        ("git merge other", "merge"),
        ("git rebase other", "rebase"),
        ("git cherry-pick other", "cherry-pick"),
        ("git format-patch -1 --stdout other | git am", "am"),
    ],
)
def test_an_unfinished_operation_is_left_for_its_owner(project, command, operation):
    project.git("checkout", "-qb", "other")
    project.commit({"calc.py": "theirs\n"})
    project.git("checkout", "-q", "main")
    project.commit({"calc.py": "ours\n"})
    project.sh("sh", "-c", f"! ({command})")

    assert f"`git {operation} --abort`" in refused_fix(project)
    project.git(operation, "--abort")


def test_a_state_folder_inside_the_checkout_is_refused_before_it_is_made(project):
    assert "LOOPWRIGHT_HOME" in refused_fix(project, env={"LOOPWRIGHT_HOME": "state"})
    assert not (project.path / "state").exists()


def test_a_state_folder_that_is_a_file_is_named(project):
    project.user.state.write_text("")

    assert "LOOPWRIGHT_HOME" in refused(project, "status", code=5)


@pytest.mark.parametrize("command", ["show", "diff", "logs", "apply", "resume", "stop"])
def test_an_unknown_run_points_to_the_list(project, command):
    assert "no run 'zzzz'.\nList the runs with `loopwright status`" in refused(project, command, "zzzz")


def test_a_run_whose_checkout_is_gone_says_where_it_was(project, user):
    run = project.fix(FIX_PYTHON)
    shutil.rmtree(project.path)
    elsewhere = Project(user, user.home)

    assert f"no longer at {project.path}" in refused(elsewhere, "apply", run["run"])
    user.project({"other.txt": ""})
    assert "no longer holds" in refused(elsewhere, "diff", run["run"])


@pytest.fixture
def small_disk(user):
    user.state.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", user.state]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting is not allowed here")
    yield user.state
    subprocess.run(["umount", "--lazy", user.state], check=True)


def test_a_full_disk_is_named_and_the_next_run_works(project, small_disk):
    project.sh("sh", "-c", '! cat /dev/zero > "$0"', small_disk / "filler")

    assert "is full" in refused_fix(project, code=5)
    (small_disk / "filler").unlink()
    assert project.fix(FIX_PYTHON).code == 0
