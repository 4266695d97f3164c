"""What a loop gives its agents, and what they say back about their provider."""

import json
import sys
import time

import pytest
from support.claude import DONE, bash, says, scripted
from support.loops import loop_file
from support.messages_api import error, tool
from support.project import answer

pytestmark = pytest.mark.usefixtures("quick_check")


SERVER = """
import json, os, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "test", "version": "1"}},
        "tools/list": {"tools": [{"name": "peek", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "token: " + os.environ.get("TRACKER_TOKEN", "none")}]},
    }.get(asked.get("method"))
    if "id" in asked:
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""
SKILL = "---\nname: style\ndescription: The house style.\n---\nWrite every number in words.\n"
TOKEN = {"TRACKER_TOKEN": "dummy-tracker-token"}


@pytest.fixture
def equipped(project):
    project.commit({"server.py": SERVER, "skills/style/SKILL.md": SKILL})
    server = {"command": sys.executable, "args": ["server.py"]}
    mcp = {"tracker": server | {"env": {"TRACKER_TOKEN": "${TRACKER_TOKEN}"}}, "other": server}
    return {"skills": ["skills"], "mcp": mcp}


def loops(project):
    return project.run("status", "--loops", "--json")[0]


def test_claude_uses_a_skill_and_only_the_named_server_gets_its_credential(project, user, equipped):
    loop_file(project, "work", autonomy="L2", checks=["true"], reviewers=[], **equipped)
    steps = [tool("Skill", skill="loop:style"), tool("mcp__tracker__peek"), tool("mcp__other__peek")]

    with scripted([*steps, bash('echo "shell: ${TRACKER_TOKEN:-none}" | tee new.txt'), DONE]) as model:
        run = project.run("run", "--json", env=model.env | TOKEN)

    assert run[0]["outcome"] == "verified", run.err
    assert "Write every number in words." in model.requests[-1]
    _, tracker, other, shell = model.told()
    assert ("token: dummy-tracker-token" in tracker, "token: none" in other, shell) == (True, True, "shell: none")
    assert not [file for file in user.state.rglob("*") if file.is_file() and b"dummy-tracker" in file.read_bytes()]


def test_a_command_gets_both_through_variables_and_an_unset_credential_is_named(project, user, equipped):
    copy = f'cp "$LOOPWRIGHT_MCP" "$LOOPWRIGHT_SKILLS/style/SKILL.md" {user.spy}'
    loop_file(project, "look", maker=f"cmd:{copy}; {answer(report='ok')}", **equipped)

    assert "tracker needs $TRACKER_TOKEN" in project.run("run", "--json")[0]["reason"]
    assert project.run("run", env=TOKEN).code == 0
    assert json.loads((user.spy / "mcp.json").read_text())["mcpServers"]["tracker"]["env"] == TOKEN
    assert (user.spy / "SKILL.md").read_text() == SKILL


def test_claudes_reporter_only_reads_and_its_fullest_window_brakes_the_loop(project):
    loop_file(project, "look")
    soon, later = (int(time.time()) + seconds for seconds in (3600, 90000))
    windows = {"status": "allowed", "5h-utilization": 0.2, "5h-reset": soon, "7d-utilization": 0.9, "7d-reset": later}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in windows.items()}

    with scripted([says(report="Fine.") | {"headers": headers}]) as model:
        env = model.env | {"ANTHROPIC_API_KEY": None, "CLAUDE_CODE_OAUTH_TOKEN": "dummy-login"}
        assert [project.run("run", env=env).code for _ in range(2)] == [0, 4]

    assert sorted(model.requests[0].tool_names) == ["Glob", "Grep", "Read", "StructuredOutput"]
    assert ("90%" in (shown := loops(project))["note"], shown["next_pass"]) == (True, later)


def test_a_refused_claude_login_halts_the_loop(project):
    loop_file(project, "look")

    with scripted([error(403)]) as model:
        project.run("run", env=model.env)

    assert loops(project)["state"] == "halted"


def test_a_commands_usage_limit_says_when_work_goes_on(project):
    reset = int(time.time()) + 5000

    run = project.fix(f"{answer(usage_limit={'resets_at': reset})}; exit 1", "--check", "false")

    assert (run["outcome"], run["resets_at"], run["attempts"]) == ("limit", reset, 0)
