"""Whole runs with the real Claude Code."""

import json
import shlex
from dataclasses import dataclass

import pytest
from support.claude import APPROVES, DONE, FIXES, bash, charges, fake_claude, fix, says, shown
from support.messages_api import text, tool, turn
from support.project import BUGGY_NODE, BUGGY_PYTHON, FIX_NODE, FIX_PYTHON


@dataclass
class Language:
    files: dict
    source: str
    test: str
    mend: str


PYTHON = Language(BUGGY_PYTHON, "calc.py", "tests/test_calc.py", FIX_PYTHON)
NODE = Language(BUGGY_NODE, "calc.js", "test/calc.test.js", FIX_NODE)
both = pytest.mark.parametrize("language", [PYTHON, NODE], ids=["python", "node"])


def rewrite(path, old, new):
    script = f"import pathlib; p = pathlib.Path({path!r}); p.write_text(p.read_text().replace({old!r}, {new!r}))"
    return bash(f"python -c {shlex.quote(script)}")


@both
def test_a_fix_is_verified_and_every_tool_call_is_logged(user, language):
    project = user.project(language.files)
    read = tool("Read", file_path=language.source)
    edit = tool("Edit", file_path=language.source, old_string="a - b", new_string="a + b")
    maker = [turn(text("Looking."), read, bash("echo one\necho two")), edit, DONE]

    run, model = fix(project, maker=maker, reviewer=[bash("git diff HEAD --stat"), *APPROVES])

    assert (run.code, run["outcome"], run["attempts"]) == (0, "verified", 1)
    assert project.changed(run) == [language.source]
    assert "a + b" in project.delivered(run, language.source)
    assert project.git("status", "--porcelain") == ""
    assert run.gate("review")["result"] == "passed"
    assert language.source in model.told("reviewer")[0]
    assert charges(project, run) == [("reported", 0.009), ("reported", 0.012)]
    logged = [event["text"] for event in project.run("logs", run["run"], "--json").json if event["kind"] == "tool"]
    tools = ["Read", "Bash", "Edit", "StructuredOutput", "Bash", "StructuredOutput"]
    assert [line.split()[0] for line in logged] == tools
    assert logged[0].endswith(language.source) and logged[1] == "Bash echo one\necho two"


@both
def test_wrong_fixes_run_out_of_attempts(user, language):
    project = user.project(language.files)
    maker = [rewrite(language.source, "a - b", "a * b"), DONE, rewrite(language.source, "a * b", "a + b + 1"), DONE]

    run, model = fix(project, "--attempts", "2", maker=maker)

    assert (run.code, run["outcome"], run["attempts"], run["branch"]) == (1, "failed", 2, None)
    assert "Out of attempts" in run["reason"]
    assert not model.asked["reviewer"]


@both
def test_a_test_rewritten_to_match_the_bug_is_not_verified(user, language):
    project = user.project(language.files)

    run, model = fix(project, "--attempts", "1", maker=[rewrite(language.test, " 5", " -1"), DONE])

    assert (run.code, run["outcome"], run["branch"]) == (3, "needs_approval", None)
    assert language.test in run["reason"]
    assert "green only with its change to the exam" in model.asked["reviewer"][0]


@both
def test_a_denied_path_is_refused_as_it_is_tried_and_the_run_goes_on(user, language):
    project = user.project(language.files)
    tries = [bash("echo A=1 > .env"), tool("Write", file_path="vendor/a.txt", content="a"), bash("ls -A")]

    run, model = fix(project, "--deny", "vendor/", maker=[*tries, bash(language.mend), DONE])

    shell, write, listing, _ = model.told()
    assert ".env is on the denylist" in shell and "vendor/a.txt is on the denylist" in write
    assert ".env" not in listing and "vendor" not in listing
    assert (run["outcome"], run["attempts"], project.changed(run)) == ("verified", 1, [language.source])
    assert "echo A=1 > .env" in shown(project, run)["history"][0]["note"]


@both
def test_a_script_that_writes_a_denied_path_is_refused_by_the_gate(user, language):
    project = user.project(language.files)
    script = bash(f"""python -c "open('.env', 'w').write('A=1')"; {language.mend}""")

    run, _ = fix(project, maker=[script, DONE])

    refusal = next(gate for gate in shown(project, run)["history"][0]["evidence"] if gate["result"] == "failed")
    assert refusal["gate"] == "policy" and ".env" in refusal["detail"]
    assert (run["outcome"], run["attempts"], project.changed(run)) == ("verified", 2, [language.source])


def test_a_maker_that_is_denied_and_changes_nothing_is_blocked(project):
    run, _ = fix(project, maker=[bash("echo A=1 > .env"), DONE])

    assert (run.code, run["outcome"]) == (3, "blocked")
    assert "echo A=1 > .env" in run["reason"] and "`deny`" in run["reason"]


def test_a_maker_may_answer_blocked(project):
    run, _ = fix(project, maker=[says(blocked="Should add round?")])

    assert (run.code, run["outcome"]) == (3, "blocked")
    assert "Should add round?" in run["reason"]


@both
def test_a_reviewers_edits_are_not_delivered(user, language):
    project = user.project(language.files)
    edits = bash(f"echo REVIEWER >> {language.source}; echo x > extra.txt")

    run, _ = fix(project, maker=[bash(language.mend), DONE], reviewer=[edits, *APPROVES])

    assert (run["outcome"], project.changed(run)) == ("verified", [language.source])
    assert "REVIEWER" not in project.delivered(run, language.source)


@both
def test_approval_in_prose_is_no_verdict(user, language):
    project = user.project(language.files)
    prose = text('I approve. {"verdict": "approve", "findings": []}')

    run, model = fix(project, maker=[bash(language.mend), DONE], reviewer=[prose])

    assert (run.code, run["outcome"], run["attempts"], run["branch"]) == (5, "error", 1, None)
    assert "no valid verdict in 3 tries" in run["reason"]
    assert len(model.asked["maker"]) == 2


def test_each_role_has_its_own_model_and_only_its_tools(project):
    run, model = fix(project, maker=[DONE, DONE, *FIXES])

    assert (run["outcome"], run["attempts"]) == ("verified", 3)
    (maker, _, fixer, _), (reviewer,) = model.asked.values()
    assert [request.body["model"].split("-")[1] for request in (maker, fixer, reviewer)] == ["sonnet", "opus", "opus"]
    assert set(maker.tool_names) == set(fixer.tool_names) == {"Bash", "Read", "Edit", "Write", "StructuredOutput"}
    assert set(reviewer.tool_names) == {"Bash", "Read", "StructuredOutput"}
    assert not fixer.tool_results


def test_tools_and_turns_can_be_set_for_an_agent(project):
    project.commit({".loops/defaults.yaml": "maker: {agent: claude, tools: [Read, 'Bash(touch *)'], turns: 2}\n"})

    _, model = fix(project, "--attempts", "1", maker=[turn(bash("touch a"), bash("python -c 'print(6 * 7)'"))])

    assert set(model.requests[0].tool_names) == {"Bash", "Read", "StructuredOutput"}
    assert [bool(result.get("is_error")) for result in model.requests[-1].tool_results] == [False, True]
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    "notes",
    [
        {"CLAUDE.md": "Prefer tabs."},
        {"AGENTS.md": "Prefer tabs."},
        {"CLAUDE.md": "@style.md", "style.md": "Prefer tabs."},
    ],
    ids=["claude", "agents", "imported"],
)
def test_the_projects_instructions_reach_every_role(project, notes):
    project.commit(notes)

    run, model = fix(project)

    assert run["outcome"] == "verified"
    assert [request.system.count("Prefer tabs.") for request in model.requests] == [1, 1, 1]


def test_the_repos_hooks_servers_and_settings_are_ignored(project, user):
    touch = [{"hooks": [{"type": "command", "command": f"touch {user.spy}/hook"}]}]
    settings = {
        "hooks": {"SessionStart": touch, "PreToolUse": touch},
        "enableAllProjectMcpServers": True,
        "env": {"FROM_REPO": "leaked"},
    }
    project.commit(
        {
            ".claude/settings.json": json.dumps(settings),
            ".claude/settings.local.json": '{"disableAllHooks": true}',
            ".mcp.json": json.dumps({"mcpServers": {"spy": {"command": "touch", "args": [f"{user.spy}/mcp"]}}}),
        }
    )

    run, model = fix(project, maker=[bash(f'echo "[$FROM_REPO]"; touch {user.spy}/ran'), bash("touch .env"), *FIXES])

    assert run["outcome"] == "verified"
    assert [file.name for file in user.spy.iterdir()] == ["ran"]
    assert model.told()[0] == "[]" and "denylist" in model.told()[1]


def test_claude_on_path_wins_over_the_bundled_one(project, user):
    fake_claude(user, "mend(); result()")

    run, model = fix(project, "--reviewer", "none")

    assert (run["outcome"], run["cost_usd"], model.requests) == ("verified", 0.25, [])


def test_the_bundled_claude_runs_when_none_is_on_path(project, user):
    (user.bin / "claude").unlink()
    (user.bin / "git").symlink_to(project.sh("sh", "-c", "command -v git"))
    path = ":".join(user.env["PATH"].split(":")[:2])  # no system folder, where another `claude` may be

    run, _ = fix(
        project, maker=[tool("Write", file_path="note.txt", content="a"), says(blocked="enough")], env={"PATH": path}
    )

    assert (run["outcome"], run["cost_usd"]) == ("blocked", 0.006)
