import json
import os
import sqlite3
import time
from contextlib import closing

import pytest
from support.claude import KEY, Conversation, bash
from support.messages_api import text, tool
from support.timers import System

from loopwright.api.doctor import examine, hooks
from loopwright.core.records import Outcome, Run
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal

OWN_AGENT = {".loops/defaults.yaml": "maker: cmd:true\n"}


@pytest.fixture
def here(user, project, monkeypatch):
    """The doctor's findings on a topic, in this process, as the user."""
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    project.write(OWN_AGENT)
    return lambda topic: [each for each in examine(project.path) if each.topic == topic]


def loop(project, name, settings):
    project.write({f".loops/{name}.md": f"---\n{settings}\n---\nWork.\n"})


def levels(typed):
    return {each["topic"]: each["level"] for each in typed["findings"]}


def hook(event, command, matcher="", **more):
    return {"hooks": {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command, **more}]}]}}


def about(folder, settings, files=None):
    for name, content in {".claude/settings.json": settings, **(files or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return [each for each in hooks.examine(folder) if each.level != "ok"]


def test_a_sound_setup_with_the_kit_passes_and_nothing_is_written(user, project):
    assert project.run("claude", "install").code == 0
    before = set(user.root.rglob("*"))
    typed = project.run("doctor", "--json", "--strict", env={"ANTHROPIC_API_KEY": KEY})
    assert (typed.code, typed["faults"], typed["warnings"]) == (0, 0, 0), typed.out
    assert {"git", "sandbox", "agent", "billing", "checks", "hooks"} <= {
        t for t, v in levels(typed).items() if v == "ok"
    }
    assert "claude 2.1.358" in typed.out and "through ANTHROPIC_API_KEY" in typed.out and KEY not in typed.out
    assert set(user.root.rglob("*")) == before


def test_outside_a_repository_an_agent_is_asked_only_its_version_and_gets_no_key(user, project):
    (user.bin / "claude").unlink()
    (user.bin / "claude").write_text(f'#!/bin/sh\n{{ echo "$@"; env; }} >> {user.spy}/asked\necho 1.0.3\n')
    (user.bin / "claude").chmod(0o755)
    typed = project.run(
        "doctor", cwd=user.home, env={"ANTHROPIC_API_KEY": KEY, "GIT_CEILING_DIRECTORIES": str(user.root)}
    )
    assert typed.code == 0 and "not inside a git checkout" in typed.out and "Fix: Update claude." in typed.out
    asked = (user.spy / "asked").read_text()
    assert asked.startswith("--version\n") and KEY not in asked and f"HOME={user.home}" not in asked


def test_each_fault_is_reported_with_a_fix_and_hides_no_other(user, project, github):
    loop(project, "typo", "schedul: 1h")
    loop(project, "pulls", "autonomy: L2\npublish: pr\nchecks: [no-such-tool]\nmay_edit: [tests/]\nsandbox: off")
    loop(project, "lost", "base: gone\ncopy: [absent]")
    user.state.mkdir()
    (user.state / "journal.db").write_bytes(b"not a database" * 100)
    typed = project.run("doctor", "--json", env={"GH_TOKEN": None, "GITHUB_TOKEN": None})
    bad = [each for each in typed["findings"] if each["level"] in ("fault", "warning")]
    assert typed.code == 1 and all(each["fix"] for each in bad)
    assert {each["topic"] for each in bad if each["level"] == "fault"} == {"journal", "loop", "github", "billing"}
    assert all(words in str(bad) for words in ("typo.md:2", "no-such-tool", "covers every test", "all your rights"))
    assert "lost: --copy absent" in str(bad) and "lost: The base branch `gone`" in str(bad)
    assert levels(project.run("doctor", "--json", env={"GH_TOKEN": "a-dummy-token"}))["github"] == "ok"
    assert not github.requests


def test_an_older_journal_is_not_upgraded(user, here):
    user.state.mkdir()
    with closing(sqlite3.connect(user.state / "journal.db")) as connection:
        connection.execute("PRAGMA user_version = 1")
    before = (user.state / "journal.db").read_bytes()
    assert "older Loopwright" in here("journal")[0].detail
    assert (user.state / "journal.db").read_bytes() == before


def test_a_schedule_that_has_stopped_firing_is_found(user, project, here):
    system = System(user, "cron")
    loop(project, "night", "schedule: 1h")
    assert "has never run" in here("schedule")[0].detail
    book = LoopBook(Journal().database, str(project.path), "night")
    book.set(last_pass=time.time() - 60)
    assert here("schedule")[0].level == "ok"
    book.set(last_pass=time.time() - 3.5 * 3600)
    assert "missed 3 slots" in here("schedule")[0].detail
    assert project.run("schedule", "install").code == 0
    assert here("schedule")[0].detail == "night: cron keeps it"
    os.utime(next(user.state.glob("schedules/*/tick.sh")), (0, 1e9))
    assert "cron has not fired since 2001" in here("schedule")[0].detail
    system.crontab.write_text("")
    assert [(each.level, each.fix) for each in here("schedule")] == [
        ("fault", "Run `loopwright schedule install night` again.")
    ]


def test_readiness_rests_on_accepted_rejected_and_reverted_results(project, here):
    journal, numbers = Journal(), iter(range(100))

    def add(name, times, outcome=Outcome.VERIFIED, **more):
        for _ in range(times):
            run = Run(f"r{next(numbers)}", str(project.path), name, "", "", time.time(), "done", outcome, **more)
            journal.add(run)
            journal.mark_read(run, applied=True)

    loop(project, "reports", "")
    add("reports", 5, Outcome.REPORTED)
    for name in ("good", "refused", "undone", "young"):
        loop(project, name, "autonomy: L2")
        add(name, 3 if name == "young" else 9, branch="b")
    add("good", 1, Outcome.FAILED, branch="b")
    add("refused", 2, Outcome.FAILED, branch="b")
    add("undone", 1, Outcome.FAILED, branch="b", merged="c")
    said = [each.detail for each in here("autonomy")]
    assert [each.partition(".")[0] for each in said] == [
        "good: ready for L3",
        "refused: not ready for L3",
        "reports: ready for L2",
        "undone: not ready for L3",
        "young: not ready for L3",
    ]
    assert "9 accepted, 0 rejected or closed, 1 reverted" in said[3] and all("Rule of thumb" in each for each in said)


DENYLIST = "grep -q '\\.env' && { echo denied >&2; exit 2; } || exit 0"


@pytest.mark.parametrize(
    ("settings", "files", "words"),
    [
        (hook("Stop", "npm test --silent 2>&1 | tail -20"), {}, "never blocks"),
        (hook("Stop", 'cd "$CLAUDE_PROJECT_DIR" && uv run pytest -q'), {}, "never blocks"),
        (hook("SubagentStop", "cargo test | tail -5 || exit 2"), {}, "never blocks"),
        (hook("Stop", "make test | tail"), {}, "never blocks"),
        (hook("Stop", "bash .claude/t.sh"), {".claude/t.sh": "# exit 2\npytest || exit 1\n"}, "never blocks"),
        (hook("PostToolUse", "npx tsc --noEmit 2>&1 | head -10"), {}, "never tells the model"),
        (hook("PreToolUse", "grep -q 'rm -rf' && exit 1 || exit 0", "Bash"), {}, "exit code 1"),
        (hook("PreToolUse", DENYLIST, "Edit|Write"), {}, "misses Bash"),
        (hook("PreToolUse", '"$CLAUDE_PROJECT_DIR"/gone.sh'), {}, "does not exist"),
        (hook("PreToolUse", "./guard.sh"), {"guard.sh": "exit 2"}, "cannot start"),
        ({"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": "http://127.0.0.1:9"}]}]}}, {}, "is down"),
        ({"permissions": {"deny": ["Edit(.env)"]}}, {}, "does not stop a script"),
        ({}, {".claude/agents/reviewer.md": "---\ntools: Read, Bash\n---\n"}, "sed -i"),
        ({}, {".claude/settings.local.json": {"disableAllHooks": True}}, "turns off every hook"),
        (hook("PreToolUse", "true", timeout="ten"), {}, "timeout` is not a number, so Claude Code ignores the whole"),
        (hook("Stop", "true", timeout="ten"), {}, "ignores that hook"),
        ({"hooks": {"Stop": [{"type": "command", "command": "true"}]}}, {}, "no `hooks` list"),
        ({"permissions": {"deny": "Bash"}}, {}, "the whole file"),
        ('{"hooks": {},}', {}, "not JSON"),
        ("[]", {}, "not an object"),
    ],
)
def test_a_guard_that_fails_open_is_spotted(tmp_path, settings, files, words):
    (found,) = about(tmp_path, settings, files)
    assert words in found.detail and found.fix


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        (hook("Stop", 'out=$(npm test --silent 2>&1) || { echo "$out" | tail -20 >&2; exit 2; }'), {}),
        (hook("Stop", "set -o pipefail; pytest 2>&1 | tail -20 >&2 || exit 2"), {}),
        (hook("Stop", """npm test >&2 || echo '{"decision": "block", "reason": "red"}'"""), {}),
        (hook("Stop", "make test"), {}),
        (hook("Stop", "npm test 2>&1 | verdict-of-log"), {}),
        (hook("Stop", "echo 'now run pytest' | tee -a log"), {}),
        (hook("Stop", "npm test > /tmp/last.log 2>&1 &"), {}),
        (hook("Stop", "npm test && notify-send green"), {}),
        (hook("Stop", "npm test", **{"async": True}), {}),
        (hook("Stop", "sh .claude/t.sh"), {".claude/t.sh": "pytest >&2 || exit 2\n"}),
        (hook("PostToolUse", "jq -r .tool_input.file_path | xargs npx prettier --write"), {}),
        (hook("PostToolUse", "ruff format . && ruff check --fix ."), {}),
        (hook("SessionStart", "npm test | tail"), {}),
        (hook("PreToolUse", DENYLIST, "Bash|Edit|Write"), {}),
        (hook("PreToolUse", "jq -c . >> audit.log || exit 1", "Edit|Write"), {}),
        ({"disableAllHooks": True}, {".claude/settings.local.json": {"disableAllHooks": False}}),
        ({}, {".claude/agents/reviewer.md": "---\ntools: Read, Bash(git diff:*)\n---\n"}),
        ('\ufeff{"env": {"A": 1}, "newKey": 3}', {}),
    ],
)
def test_a_sound_hook_or_one_that_is_no_guard_is_let_be(tmp_path, settings, files):
    assert about(tmp_path, settings, files) == []


def test_in_claude_code_the_recipes_fail_open_and_the_corrected_commands_do_not(user, project):
    for name, said in (("npm", "1 test is red"), ("npx", "error TS2322")):
        (user.bin / name).write_text(f"#!/bin/sh\n[ -e mended ] || {{ echo {said}; exit 1; }}\n")
        (user.bin / name).chmod(0o755)
    recipes = {
        "Stop": ("npm test --silent 2>&1 | tail -20", ""),
        "PostToolUse": ("cd . && npx tsc --noEmit 2>&1 | head -10", "Write"),
        "PreToolUse": ("grep -q forbidden && { echo Refused >&2; exit 1; } || exit 0", "Bash"),
    }
    steps = [bash("touch forbidden"), tool("Write", file_path=str(project.path / "new.ts"), content="")]
    steps += [text("Done."), bash("touch mended"), text("Done now.")]

    def what_happens(commands):
        each = [
            hook(event, command, recipes[event][1])["hooks"] for event, command in zip(recipes, commands, strict=True)
        ]
        found = about(project.path, {"hooks": each[0] | each[1] | each[2]})
        project.git("clean", "-fq", "forbidden", "new.ts")
        heard = json.dumps(Conversation(project, steps).requests[-1].body["messages"])
        return found, ["1 test is red" in heard, "error TS2322" in heard, not (project.path / "forbidden").exists()]

    found, worked = what_happens(command for command, _ in recipes.values())
    assert worked == [False] * 3
    assert what_happens(each.command for each in found) == ([], [True] * 3)


@pytest.mark.parametrize("event", ["PreToolUse", "Stop"])
def test_claude_code_drops_what_the_doctor_says_it_drops(project, event):
    settings = hook(event, "true", timeout="ten")["hooks"] | hook("SessionStart", "true")["hooks"]
    (found,) = about(project.path, {"hooks": settings})
    talk = Conversation(project, [text("Hello.")])
    assert not talk.answers(event) and ("the whole file" in found.detail) == (not talk.answers("SessionStart"))
