"""The watch on denied files, a hook's own deadline, and the end of a turn on a red base."""

import subprocess
import sys

import pytest

from loopwright.claude_code import turns
from loopwright.claude_code.guard import Guard
from loopwright.core.kit import deny_rules


def test_a_change_is_held_against_the_turn_unless_it_is_undone_or_the_persons_own(project):
    project.write({".env": "A=1"})
    guard = Guard(str(project.user.spy))
    guard.begin(str(project.path), deny_rules(["v[0-9]/"]), [])
    project.write({".env": "A=2", "new/deep/a.pem": "", "v1/a.py": "", ".claude/settings.local.json": "", "b.py": ""})
    assert guard.tampered() == [".env", "new/deep/a.pem", "v1/a.py"]
    project.write({".env": "A=1"})
    (project.path / "v1/a.py").unlink()
    assert guard.tampered() == ["new/deep/a.pem"]
    project.write({".env": "A=3"})
    guard.on_prompt()
    assert guard.tampered() == []


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ({"command": "cd a && .venv/bin/loopwright approve k3f9"}, "ask"),
        ({"command": "uv run loopwright resume k3f9 --usd 99"}, "ask"),
        ({"command": "loopwright claude remove"}, "ask"),
        ({"command": "loopwright claude record k3f9 <<'A'\nloopwright approve\nA"}, None),
        ({"command": "git commit -m 'loopwright approve'"}, None),
        ({"file_path": "../conversations/other/conversation.json"}, "deny"),
        ({"command": "echo \0 > a\0b; cat .env"}, "deny"),
        ({"command": ["ls"], "path": 3}, None),
    ],
)
def test_a_tool_call_is_ruled_on_whatever_it_holds_and_even_with_no_audit_log(tmp_path, given, verdict):
    guard, root = Guard(str(tmp_path / "conversations/s")), str(tmp_path / "calc")
    guard.begin(root, deny_rules([]), [])
    (tmp_path / "conversations/s/audit.jsonl").mkdir()
    answer = guard.before_tool({"tool_name": "Any", "cwd": root, "tool_input": given})
    assert answer.get("hookSpecificOutput", {}).get("permissionDecision") == verdict
    assert "cannot write its audit log" in answer["systemMessage"]


@pytest.fixture
def stop(project, monkeypatch):
    """The Stop hook, in this process. The first call begins the conversation."""
    monkeypatch.setattr("os.environ", project.user.env)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    guard = Guard(str(project.user.state / "conversations/s"))

    def hook(*tasks, **more):
        call = {"hook_event_name": "Stop", "background_tasks": [{"type": kind} for kind in tasks], **more}
        return turns.stop(guard, str(project.path), call)

    return hook


def test_a_turn_that_waits_for_a_subagent_is_not_judged_and_keeps_its_rounds(project, stop):
    project.commit({".loops/defaults.yaml": "checks: [test ! -e broken]"})
    stop()
    project.write({"broken": ""})
    assert "round 1 of 5" in stop("shell")["systemMessage"]
    assert "a subagent is still working" in stop("subagent", stop_hook_active=True)["systemMessage"]
    assert "round 2 of 5" in stop()["systemMessage"]


def test_a_hook_that_hangs_says_so_before_claude_code_would_end_it():
    code = "from loopwright.claude_code import guard; guard.SECONDS['Stop'] = 11; guard.main('Stop', '', '')"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        assert b"NOT verified. RuntimeError: it ran out of time" in hook.stdout.read()


def test_a_failure_that_the_base_had_too_is_sent_back_once_and_never_called_verified(project, stop):
    project.commit({".loops/defaults.yaml": "checks: ['true', test -e wanted]"})
    stop()
    project.write({"notes.txt": ""})
    first, later = stop(), stop(stop_hook_active=True)
    assert "test -e wanted" in first["reason"] and "decision" not in later
    assert "STILL RED" in later["systemMessage"] and "verified" not in later["systemMessage"]
