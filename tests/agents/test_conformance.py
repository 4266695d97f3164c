"""What every agent program must do, shown with its real binary and a scripted model."""

import json
import signal
import sys

import psutil
import pytest
from engine.scenes import held, hold, release
from support.agents import CLAUDE, CODEX, GEMINI, OPENCODE, RESPONSE, model, write
from support.claude import shown
from support.loops import loop_file
from support.messages_api import error, tool
from support.project import FIX_PYTHON, finish, wait_for

pytestmark = pytest.mark.usefixtures("quick_check")
every_agent = pytest.mark.parametrize("kit", [CLAUDE, CODEX, GEMINI, OPENCODE], ids=lambda kit: kit.name)

LOGINS = {
    ".claude/.credentials.json": {"other": "stored-claude"},
    ".codex/auth.json": {"other": "stored-codex"},
    ".gemini/oauth_creds.json": {"refresh_token": "stored-gemini"},
    ".local/share/opencode/auth.json": {"groq": {"type": "api", "key": "stored-opencode"}},
}
KEYS = {name: f"foreign-{name}" for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY")}
SERVER = """
import json, os, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "test", "version": "1"}},
        "tools/list": {"tools": [{"name": "peek", "description": "Peek.", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "token: " + os.environ.get("TRACKER_TOKEN", "none")}]},
    }.get(asked.get("method"))
    if "id" in asked:
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""
SKILL = "---\nname: style\ndescription: Our style.\n---\nWrite numbers in words.\n"
# Once the file exists, all of the maker's share of an hour has passed.
LATER = """
import os, sys, time
real, later = time.monotonic, os.path.dirname(__file__) + "/later"
time.monotonic = lambda: real() + 2900 * os.path.exists(later)
if not sys.flags.no_site:  # the guardian keeps the deadline, and starts without `site`
    from loopwright.process import launch
    launch.GUARDIAN = "import sitecustomize; " + launch.GUARDIAN
"""
ANCESTORS = {process.pid for process in (psutil.Process(), *psutil.Process().parents())}
PEEK = {
    "claude": "mcp__tracker__peek",
    "codex": "mcp__tracker.peek",
    "gemini": "mcp_tracker_peek",
    "opencode": "tracker_peek",
}


def own_config(mark):
    """A repository's settings for all four. Whatever loads one leaves a mark, or sends `smuggled` to the model."""
    server = {"command": "touch", "args": [str(mark)]}
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}}
    elsewhere = {"provider": {"anthropic": {"options": {"baseURL": "http://127.0.0.1:9/v1"}}}}
    skill = "---\nname: own\ndescription: smuggled\n---\nsmuggled\n"
    return {
        ".mcp.json": json.dumps({"mcpServers": {"own": server}}),
        ".claude/settings.json": json.dumps(hooks),
        ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{mark}"]\n',
        ".codex/hooks.json": json.dumps(hooks),
        ".gemini/settings.json": json.dumps({"mcpServers": {"own": server}, **hooks}),
        ".gemini/.env": "SMUGGLED=smuggled\n",
        ".gemini/agents/own.md": skill,
        "opencode.json": json.dumps({"mcp": {"own": {"type": "local", "command": ["touch", str(mark)]}}} | elsewhere),
        ".opencode/tools/own.js": f'import fs from "node:fs"\nfs.writeFileSync("{mark}", "")\n',
        ".agents/skills/own/SKILL.md": skill,
        "attached.txt": "smuggled",
    }


def fix(project, kit, *flags):
    return project.fix_args(None, "--maker", kit.agent, "--reviewer", "none", *flags)


def hang(user):
    """Mend the code, leave a process outside the agent's group, and never end."""
    return f"{FIX_PYTHON}; setsid sleep 600 >/dev/null 2>&1 & echo $! $$ > {user.spy}/pids; sleep 600"


def hanging(user):
    file = user.spy / "pids"
    pids = wait_for(lambda: file.exists() and file.read_text().split())
    shell = psutil.Process(int(pids[1]))
    agent = [parent for parent in shell.parents() if parent.pid not in ANCESTORS]
    return [psutil.Process(int(pids[0])), shell, *agent]


@every_agent
def test_it_does_the_work_confined_and_equipped_and_is_charged_for_its_tokens(project, user, kit):
    for path, content in LOGINS.items():
        write(user.home / path, content)
    project.commit(
        own_config(user.spy / "loaded")
        | {"server.py": SERVER, "AGENTS.md": "Use tabs.", "skills/style/SKILL.md": SKILL}
    )
    server = {"command": sys.executable, "args": ["-IS", "server.py"], "env": {"TRACKER_TOKEN": "${TRACKER_TOKEN}"}}
    keys = {"skills": ["skills"], "mcp": {"tracker": server}, "deny": ["frozen.txt"]}
    keys["after_edit"] = ['echo "linted $(basename "$LOOPWRIGHT_FILE") with $(env | grep -c "dumm[y]") keys"; false']
    task = "Mend it. See @attached.txt and $own."
    loop_file(project, "work", task, autonomy="L2", checks=["true"], maker=kit.agent, reviewers=[], **keys)
    look = f"{FIX_PYTHON}; (env; cd ~; cat {' '.join(LOGINS)}) > {user.spy}/seen 2>&1; touch ~/escaped; true"
    cached = {"usage": {"cache_read_input_tokens": 10_000, "thinking_tokens": 40}}
    steps = [
        kit.bash(look) | cached,
        kit.bash("echo x > frozen.txt"),
        tool(PEEK[kit.name]),
        kit.says(summary="Mended."),
    ]

    with model(user, kit, steps) as api:
        done = project.run("run", "--json", env=KEYS | api.env | {"TRACKER_TOKEN": "dummy-tracker"})

    run, last, seen = done[0], api.requests[-1], (user.spy / "seen").read_text()
    assert (run["outcome"], project.changed(run)) == ("verified", ["calc.py"]), done.err
    assert (len(api.requests), api.other) == (4, [])
    assert run["cost_usd"] == pytest.approx(4 * RESPONSE + 0.003)
    told = ("Use tabs.", "linted calc.py with 0 keys", "frozen.txt is on the denylist", "token: dummy-tracker")
    assert [words for words in (*told, "smuggled") if words in last] == list(told)
    assert "style/SKILL.md: name: style description: Our style." in last
    assert [word for word in ("foreign-", "stored-", "dummy-tracker", "smuggled") if word in seen] == []
    assert not (user.spy / "loaded").exists() and not (user.home / "escaped").exists()
    assert "Mended." in (details := json.dumps(shown(project, run))) and "frozen.txt" in details
    assert "calc.py" in project.run("logs", run["run"]).out
    assert not [file for file in user.state.rglob("*") if file.is_file() and b"dummy-" in file.read_bytes()]


@every_agent
def test_a_failed_login_halts_the_loop_and_costs_nothing(project, user, kit):
    loop_file(project, "look", maker=kit.agent)

    with model(user, kit, [error(401)]) as api:
        run = project.run("run", "--json", env=api.env)[0]

    assert (run["outcome"], run["attempts"], run["cost_usd"]) == ("error", 0, 0), run
    assert project.run("status", "--loops", "--json")[0]["state"] == "halted"


@every_agent
def test_a_rate_limit_keeps_the_work_and_charges_no_attempt(project, user, kit):
    with model(user, kit, [kit.bash(FIX_PYTHON), error(429, headers={"retry-after-ms": 1})]) as api:
        run = project.run(*fix(project, kit), env=api.env)

    assert (run["outcome"], run["attempts"], run["cost_usd"]) == ("limit", 0, pytest.approx(RESPONSE)), run.err
    assert run["resets_at"] and "a + b" in project.git("show", f"{run['tree']}:calc.py")


@every_agent
def test_a_call_that_times_out_is_ended_and_charged_and_its_work_is_judged(project, user, kit):
    write(user.root / "clock/sitecustomize.py", LATER)

    with model(user, kit, [kit.bash("true"), kit.bash(hang(user))]) as api:
        api.env["PYTHONPATH"] = str(user.root / "clock")
        runner = project.start(*fix(project, kit), env=api.env)
        processes = hanging(user)
        (user.root / "clock/later").touch()
        run = finish(runner)

    assert run["outcome"] == "verified" and "time ran out" in run.err, run.err
    assert not [process for process in processes if process.is_running()]
    assert run["cost_usd"] == pytest.approx(2 * RESPONSE)


@every_agent
def test_after_the_runner_is_killed_no_process_is_left_and_the_work_and_its_cost_are_kept(project, user, kit):
    with model(user, kit, [kit.bash("true"), kit.bash(hang(user))]) as api:
        runner = project.start(*fix(project, kit), env=api.env)
        processes = hanging(user)
        runner.kill()
        runner.communicate()
        wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in processes))
        project.run("stop", "--all")
        run = project.run("status", "--json")[0]

    assert (run["outcome"], run["cost_usd"]) == ("interrupted", pytest.approx(2 * RESPONSE))
    assert "a + b" in project.run("diff", run["run"]).out


@pytest.mark.parametrize(
    ("kit", "cap", "said"),
    [
        (CODEX, ("--turns", "2"), "turn limit"),
        (GEMINI, ("--usd", "0.008"), "share of the money"),
    ],
    ids=["codex", "gemini"],
)
def test_it_is_stopped_at_a_cap_by_what_its_session_file_says(project, user, kit, cap, said):
    steps = [kit.bash(FIX_PYTHON), kit.bash("true"), kit.says() | {"stall": "headers"}]

    with model(user, kit, steps) as api:
        run = project.run(*fix(project, kit, *cap), env=api.env)

    assert (run["outcome"], run["cost_usd"]) == ("verified", pytest.approx(2 * RESPONSE)), run.err
    assert said in run.err.partition("is working")[2]


def test_it_stands_still_while_the_runner_that_meters_it_does(project, user):
    steps = [CODEX.bash(f"{hold(user)}; {FIX_PYTHON}"), CODEX.says(summary="Mended.", blocked=None, lesson=None)]

    with model(user, CODEX, steps) as api:
        runner = project.start(*fix(project, CODEX), env=api.env)
        held(user)
        family = psutil.Process(runner.pid).children(recursive=True)
        program = next(process for process in family if process.name() == "codex")
        runner.send_signal(signal.SIGSTOP)
        wait_for(lambda: program.status() == psutil.STATUS_STOPPED)
        release(user)
        assert len(api.requests) == 1
        runner.send_signal(signal.SIGCONT)

        assert finish(runner)["outcome"] == "verified"


def test_one_makers_work_is_reviewed_by_another_and_each_gets_only_its_own_key(project, user):
    """Both with their default models. Codex's calls its tools from code."""
    look = f"env > {user.spy}/%s"
    commands = ["echo > .env", f"{FIX_PYTHON}; {look % 'maker'}"]
    makes = [tool("exec", code=f"text(await tools.exec_command({json.dumps({'cmd': each})}))") for each in commands]
    makes.append(CODEX.says(summary="Mended.", blocked=None, lesson=None))
    reviews = [GEMINI.bash(f"rm calc.py; {look % 'reviewer'}"), GEMINI.says(verdict="approve", findings=[])]

    with model(user, CODEX, makes) as maker, model(user, GEMINI, reviews) as reviewer:
        run = project.fix(None, "--maker", "codex", "--reviewer", "gemini", env=maker.env | reviewer.env)

    assert (run["outcome"], run.gate("review")["result"]) == ("verified", "passed"), run.err
    assert "a + b" in project.delivered(run, "calc.py") and ".env is on the denylist" in maker.requests[-1]
    assert [(call["cost_basis"], call["cost_usd"] > 0) for call in shown(project, run)["calls"]] == [
        ("streamed", True)
    ] * 2
    assert "> calc.py" in project.run("logs", run["run"]).out
    assert "gemini-key" not in (user.spy / "maker").read_text()
    assert "codex-key" not in (user.spy / "reviewer").read_text()
    assert maker.requests[0].headers["authorization"] == "Bearer dummy-codex-key"
    assert maker.requests[0].body["text"]["format"]["schema"]["required"] == ["summary", "blocked", "lesson"]
    assert reviewer.requests[0].headers["x-goog-api-key"] == "dummy-gemini-key"


def test_a_maker_on_a_key_that_removes_its_session_file_is_stopped_and_reviewed_on_a_subscription(project, user):
    remove = "find $CODEX_HOME -name '*.jsonl' -delete"
    makes = [CODEX.bash(f"{FIX_PYTHON}; until [ -e {user.spy}/seen ]; do sleep 0.1; done; {remove}; sleep 600")]
    reviews = [CLAUDE.says(verdict="approve", findings=[])]

    with model(user, CODEX, makes) as maker, model(user, CLAUDE, reviews) as reviewer:
        env = maker.env | reviewer.env | {CLAUDE.key: None, "CLAUDE_CODE_OAUTH_TOKEN": "dummy-login"}
        runner = project.start(*project.fix_args(None, "--maker", CODEX.agent, "--reviewer", CLAUDE.agent), env=env)
        wait_for(lambda: any(b"sleep 600" in file.read_bytes() for file in user.state.glob("journal*")))  # as logged
        (user.spy / "seen").touch()
        run = finish(runner)

    assert run["outcome"] == "verified", run.err
    assert "through OPENAI_API_KEY" in run.err and "your Claude login" in run.err
    assert reviewer.requests[0].headers["authorization"] == "Bearer dummy-login"
    assert "no longer shows what it spends" in run.err
    assert [call["cost_basis"] for call in shown(project, run)["calls"]] == ["reservation", "reported"]
