import os
import pty
import subprocess
import sys
import termios
import time
from contextlib import suppress

from support.history import add_run, as_user, change, typed
from support.project import FIX_PYTHON

from loopwright.core.text import plain


def in_terminal(project, *args):
    """Each line that was drawn on a terminal of 80 columns."""
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 80))
    command, env = [sys.executable, "-P", "-m", "loopwright", *args], project.user.env | {"TERM": "xterm"}
    drawn = b""
    with subprocess.Popen(command, cwd=project.path, env=env, stdin=device, stdout=device, stderr=device):
        os.close(device)
        with suppress(OSError):  # how Linux says that the other side has closed
            while chunk := os.read(screen, 4096):
                drawn += chunk
    os.close(screen)
    return [plain(line) for line in drawn.decode().replace("\r", "\n").split("\n")]


def test_progress_and_views_fit_the_terminal(project):
    check = "python -m pytest --quiet --strict-markers tests"

    lines = in_terminal(project, "fix", "--maker", f"cmd:{FIX_PYTHON}", "--check", check)
    for view in ("status", "cost", "digest"):
        lines += in_terminal(project, view)

    assert max(map(len, lines)) <= 80
    assert any(line.startswith(("| ", "/ ", "- ", "\\ ")) and "$0.00" in line for line in lines)
    assert sum(line.startswith("Next: loopwright ") for line in lines) == 4


def test_each_view_ends_with_the_next_command_and_the_diff_is_a_patch(project):
    run = project.fix(FIX_PYTHON)["run"]

    for view in (["status"], ["show", run], ["logs", run]):
        assert project.run(*view).out.splitlines()[-1].startswith("Next: loopwright ")
    (project.user.spy / "patch").write_text(project.run("diff", run).out)
    project.git("apply", project.user.spy / "patch")
    assert "a + b" in (project.path / "calc.py").read_text()


def test_an_agent_forges_no_gate_no_next_command_and_no_line_of_a_diff(project):
    reason = "It said:\n  ok checks    all passed\nNext: `loopwright resume a --usd 1; touch x`"
    with as_user(project) as journal:
        edit = change(project, {"a": "kept\u2028-removed\n"})
        add_run(journal, project.path, "a", time.time(), outcome="error", phase="make", reason=reason, **edit)
        lines = typed("show", "a").out.splitlines()
    assert "  |   ok checks    all passed" in lines
    assert [line for line in lines if line.startswith("Next")] == ["Next: loopwright resume a"]
    assert "+kept\u2028-removed" in in_terminal(project, "diff", "a")
