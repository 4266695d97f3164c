"""`claude install` and `remove`, on files as users save them."""

import json
import shutil

import pytest

from loopwright.claude_code.install import plan_install, plan_remove
from loopwright.core.errors import UsageError

SETTINGS = ".claude/settings.json"
THEIR_HOOK = '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}],"PreToolUse":[ ]},"n":1.50}'


@pytest.fixture(autouse=True)
def state(user, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(user.state))


def contents(root):
    listed = (path for path in root.rglob("*") if ".git" not in path.parts)
    return {path: (path.is_symlink(), path.is_file() and path.read_bytes()) for path in listed}


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"CLAUDE.md": "", SETTINGS: ""},
        {"CLAUDE.md": "# Notes <!-- mine -->\nNo last newline", SETTINGS: "{ }"},
        {"CLAUDE.md": "\ufeff# 木\r\n\r\n", SETTINGS: '\ufeff{\r\n\t"model": "木",\r\n\t"hooks": {}\r\n}\r\n'},
        {".claude/CLAUDE.md": b"caf\xe9\n", SETTINGS: THEIR_HOOK, ".claude/agents/reviewer.md": "Mine.\n"},
        {"AGENTS.md": "Shared.\n"},
    ],
)
def test_install_is_idempotent_and_remove_gives_every_byte_back(project, files):
    project.write(files)
    root, before = project.path, contents(project.path)
    plan_install(root).carry_out()
    assert "hook.sh" in str(json.loads((root / SETTINGS).read_bytes())["hooks"]["Stop"][-1])
    assert not plan_install(root).edits
    project.git("add", "-A")
    shared = b"".join((root / name).read_bytes() for name in project.git("ls-files").splitlines())
    assert b"The loop protocol" in shared and str(project.user.root).encode() not in shared
    assert (b"@AGENTS.md" in shared) == ("AGENTS.md" in files)
    plan_remove(root).carry_out()
    assert contents(root) == before and not plan_remove(root).edits


def test_remove_keeps_what_was_added_since_and_a_link_stays_a_link(project):
    root = project.path
    project.write({"AGENTS.md": "Before."})
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    plan_install(root).carry_out()
    settings = json.loads((root / SETTINGS).read_text()) | {"model": "opus"}
    settings["hooks"]["Stop"][0]["hooks"].append(mine := {"type": "command", "command": "say done"})
    notes = (root / "AGENTS.md").read_text()
    project.write({SETTINGS: json.dumps(settings), "AGENTS.md": f"{notes}After.\n", ".claude/loop.md": "Mine."})
    plan_remove(root).carry_out()
    assert json.loads((root / SETTINGS).read_text()) == {"hooks": {"Stop": [{"hooks": [mine]}]}, "model": "opus"}
    assert (root / "CLAUDE.md").is_symlink() and (root / "AGENTS.md").read_text() == "Before.\nAfter.\n"
    assert (root / ".claude/loop.md").read_text() == "Mine."


def test_a_rule_written_between_the_markers_outlasts_install_and_remove(project):
    plan_install(project.path).carry_out()
    notes = project.path / "CLAUDE.md"
    notes.write_text(notes.read_text().replace("- Stop after", "- Never touch billing.\n- Stop after"))
    for plan in (plan_install, plan_remove):
        (planned := plan(project.path)).carry_out()
        assert "Never touch billing." in notes.read_text() and "edits of yours" in planned.notes[0]
    assert "loopwright:" not in notes.read_text()


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({SETTINGS: '{\n"a": 1,\n}'}, r"settings.json:\d is not valid JSON"),
        ({SETTINGS: '{"hooks": []}'}, "should be an object"),
        ({"CLAUDE.md": "# Notes".encode("utf-16")}, "not UTF-8"),
        ({"CLAUDE.md": "<!-- loopwright:begin -->\nMine."}, "once each"),
    ],
)
def test_a_file_that_cannot_be_merged_into_changes_nothing(project, files, said):
    project.write(files)
    before = contents(project.path)
    with pytest.raises(UsageError, match=said):
        plan_install(project.path).carry_out()
    assert contents(project.path) == before


def test_a_clone_finds_loopwright_and_a_missing_or_broken_one_locks_nobody_out(project):
    def hook(event, before=""):
        command = json.loads((project.path / SETTINGS).read_text())["hooks"][event][0]["hooks"][0]["command"]
        call = {"session_id": "s", "hook_event_name": event, "cwd": str(project.path), "tool_name": "Write"}
        call = json.dumps(call | {"tool_input": {"file_path": ".env"}})
        return project.sh("sh", "-c", f"{before} CLAUDE_PROJECT_DIR=$PWD; echo '{call}' | ({command}); echo $?")

    assert "create .claude/settings.json" in project.run("claude", "install").out
    (project.path / ".claude/loopwright/local").unlink()
    assert hook("Stop", "PATH=/usr/bin:/bin;").endswith('`loopwright claude install`."}\n0')
    assert hook("PreToolUse", "export LOOPWRIGHT_SLOT=0;") == "0"
    late = hook("PreToolUse")
    assert '"deny"' in late and "did not see this conversation begin" in late
    (project.user.state / "conversations/s/conversation.json").write_text("{")
    assert "Stop hook failed, so this turn is NOT verified" in hook("Stop")
    (project.user.state / "conversations/s/guard.json").write_text("{")
    assert '"permissionDecision": "ask"' in hook("PreToolUse")
    project.write({".claude/loopwright/local": "/bin/false\n/bin/false\n\n"})
    assert json.loads(hook("PreToolUse")[:-1])["hookSpecificOutput"]["permissionDecision"] == "ask"
    shutil.rmtree(project.path / ".claude/loopwright")
    assert hook("PreToolUse") == "1"  # 2 would block
