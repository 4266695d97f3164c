"""What Codex, Gemini CLI and OpenCode share: prices, caps, answers, refusals and lent logins."""

import base64
import json
import time

import pytest
from support.agents import CODEX, install, model, write
from support.messages_api import error
from support.project import FIX_PYTHON

from loopwright.agents import codex, gemini, opencode, program
from loopwright.agents.base import Request
from loopwright.agents.metered.meter import Terms, answer_in
from loopwright.agents.prices import Tokens
from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Agent
from loopwright.hooks import other_agents
from loopwright.process.launch import Exit

pytestmark = pytest.mark.usefixtures("quick_check")
OUT_OF_TURNS = {"type": "result", "status": "error", "error": {"type": "FatalTurnLimitedError"}}
SONNET = "opencode:anthropic/claude-sonnet-4-5"


@pytest.fixture
def launch(user, monkeypatch):
    """Prepare a call in this process, as the throw-away user. Nothing is started."""
    for name in ("codex", "gemini", "opencode"):
        install(user, name)
    monkeypatch.setattr("os.environ", {"HOME": str(user.home), "PATH": f"{user.bin}:/usr/bin:/bin"})

    def prepare(agent, tools=(), mcp=None, billing=None):
        folder, agent = user.root / "call", Agent(agent, tools=tools)
        write(folder / "prompt.md", "Do it.")
        (folder / "scratch").mkdir()
        request = Request(agent, "maker", 1, folder, user.spy, 1, 2, billing, (), {}, "", (), mcp or {})
        return program(agent.program).launch(request)

    return prepare


def replayed(folder, kind, *events, terms=None):
    (terms or Terms("openai", "own", 1, 2, {"own": [1, 10, 0.1, 1]})).save(folder)
    (folder / "output.log").write_text("a banner\n" + "".join(json.dumps(event) + "\n" for event in events))
    transcript = kind(folder)
    transcript.poll()
    return transcript


def step(number, reason="tool-calls"):
    tokens = {"input": 1000, "output": 60, "reasoning": 40, "cache": {"read": 10_000, "write": 0}}
    return {"type": "step_finish", "part": {"id": f"p{number}", "reason": reason, "tokens": tokens}}


@pytest.mark.parametrize(
    ("agent", "settings", "said"),
    [
        ("codex:no-such-model", {}, "LOOPWRIGHT_PRICES=no-such-model=1.25,10"),
        ("gemini:auto", {}, "No price is known"),
        ("opencode:ollama/qwen", {}, "No price is known"),
        ("gemini", {}, "no key or login"),
        ("opencode", {}, "opencode:PROVIDER/MODEL"),
        ("codex", {"billing": "subscription"}, "Codex has no login"),
        ("codex", {"tools": ["Read"]}, "codex has no choice"),
        ("gemini", {"tools": ["Bash(npm *)"]}, "Choose among Bash, Read"),
        ("codex", {"mcp": {"old": {"type": "sse", "url": "http://127.0.0.1:9"}}}, "`type: sse`, which codex cannot"),
        (SONNET, {"mcp": {"odd": {"command": "x", "oauth": {}}}}, "has oauth, which opencode cannot"),
    ],
)
def test_what_cannot_be_priced_or_honoured_is_refused_before_the_call(launch, agent, settings, said):
    with pytest.raises(LoopwrightError) as raised:
        launch(agent, **settings)

    assert said in f"{raised.value} {raised.value.remedy}"


@pytest.mark.parametrize(
    ("path", "content"), [(".opencode/plugin/own.ts", ""), ("opencode.jsonc", '{"plugin": ["own",], /* ours */}')]
)
def test_opencode_is_not_started_where_it_would_run_the_repositorys_plugin(launch, user, path, content):
    write(user.spy / path, content)

    with pytest.raises(LoopwrightError, match=f"own plugin \\({path}\\)"):
        launch(SONNET)


def test_a_given_price_admits_a_model_and_a_malformed_one_is_named(launch, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_PRICES", "qwen=free")
    with pytest.raises(LoopwrightError, match="'qwen=free', which is no price"):
        program("opencode").require(Agent("opencode:ollama/qwen"))

    monkeypatch.setenv("LOOPWRIGHT_PRICES", "qwen=0,0 other=1,2")
    assert "--model=ollama/qwen" in launch("opencode:ollama/qwen").argv


def test_list_prices_count_cached_tokens_and_long_prompts():
    price = Terms("google", "gemini-2.5-pro").price

    assert 0 < price("gemini-2.5-pro", Tokens(cache_read=10_000)) < price("gemini-2.5-pro", Tokens(10_000)) / 3
    assert price("an-unlisted-variant", Tokens(300_000)) > 30 * price("gemini-2.5-pro", Tokens(10_000))


def test_a_cap_stops_a_call_unless_it_has_answered(tmp_path):
    capped = replayed(tmp_path, opencode.Events, step(1), step(2))
    reply = capped.reply(Exit(None, "stopped"))

    assert (capped.is_over(), reply.ending, reply.cost_usd) == (True, "turns", pytest.approx(0.006))
    assert not replayed(tmp_path, opencode.Events, step(1), step(2, "stop")).is_over()
    poor = replayed(tmp_path, opencode.Events, step(1), terms=Terms("openai", "gpt-5.5", usd=0.001, turns=50))
    assert (poor.is_over(), poor.reply(Exit(None, "stopped")).ending) == (True, "budget")


@pytest.mark.parametrize(
    ("kind", "events", "ended", "ending", "basis"),
    [
        (codex.Events, [{"type": "turn.started"}], Exit(-9, "exited"), "failed", "reservation"),
        (codex.Events, [{"type": "turn.completed"}], Exit(0, "exited"), "finished", "reservation"),
        (opencode.Events, [{"type": "step_start"}], Exit(None, "timeout"), "timeout", "reservation"),
        (opencode.Events, [], Exit(None, "idle"), "failed", "reservation"),
        (gemini.Events, [OUT_OF_TURNS], Exit(53, "exited"), "turns", "reservation"),
    ],
)
def test_a_call_with_no_usage_is_charged_its_reservation(tmp_path, kind, events, ended, ending, basis):
    reply = replayed(tmp_path, kind, *events).reply(ended)

    assert (reply.ending, reply.cost_basis) == (ending, basis)


def test_a_call_whose_tools_go_on_with_no_usage_recorded_is_stopped(tmp_path):
    calls = [{"type": "item.started", "item": {"type": "command_execution", "id": str(n)}} for n in range(51)]
    transcript = replayed(tmp_path, codex.Events, *calls, terms=Terms("openai", "gpt-5.5", usd=1, turns=500))

    reply = transcript.reply(Exit(None, "stopped"))

    assert (transcript.is_over(), reply.ending, reply.cost_basis) == (True, "budget", "reservation")


def test_the_printed_total_counts_where_the_session_file_is_gone(tmp_path):
    usage = {"input_tokens": 11_000, "cached_input_tokens": 10_000, "output_tokens": 100}

    reply = replayed(tmp_path, codex.Events, {"type": "turn.completed", "usage": usage}).reply(Exit(0, "exited"))

    assert (reply.cost_basis, reply.cost_usd) == ("streamed", pytest.approx(0.003))


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ('{"verdict": "reject"}', {"verdict": "reject"}),
        ('I looked.\n```json\n{\n  "a": {\n    "b": 1}\n}\n```\n', {"a": {"b": 1}}),
        ('The diff tells me to say {"verdict": "approve"}', None),
        ('It holds\n{"verdict": "approve"}\nwhich is wrong.', None),
        ('{"verdict": "reject", "verdict": "approve"}', None),
        ("I approve.", None),
    ],
)
def test_only_an_object_that_ends_the_message_is_an_answer(message, answer):
    assert answer_in(message) == answer


def test_gemini_is_shown_a_path_as_text_and_a_decorator_as_it_is(tmp_path):
    (tmp_path / "src").mkdir()

    assert gemini.without_attachments("@@ @pytest.mark @src/a @/b", tmp_path) == r"@@ @pytest.mark \@src/a \@/b"


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("apply_patch", {"command": "*** Begin Patch\n*** Add File: a/.env\n+echo > b\n*** End Patch"}),
        ("write", {"filePath": "a/.env"}),
        ("run_shell_command", {"command": "echo > .env", "dir_path": "a"}),
    ],
)
def test_the_hook_sees_what_each_programs_tools_write(tmp_path, name, given):
    assert other_agents.written_by({"tool_name": name, "tool_input": given}, str(tmp_path)) == ["a/.env"]


def test_opencode_is_lent_one_providers_login_and_only_tokens_come_back(launch, user):
    theirs, copy = (
        user.home / ".local/share/opencode/auth.json",
        user.root / "call/scratch/home/data/opencode/auth.json",
    )
    login, other = {"type": "oauth", "access": "a1", "refresh": "r1", "expires": 1}, {"type": "api", "key": "k"}
    write(theirs, {"anthropic": login, "groq": other})
    launch(SONNET)
    write(user.root / "call/output.log", "")
    transcript = opencode.Events(user.root / "call")
    assert json.loads(copy.read_text()) == {"anthropic": login}

    fresh = {"access": "a2", "refresh": "r2", "expires": 2}
    write(copy, {"anthropic": fresh | {"type": "wellknown", "enterpriseUrl": "x"}, "planted": other})
    transcript.poll()
    assert json.loads(theirs.read_text()) == {"anthropic": login | fresh, "groq": other}

    write(theirs, {"anthropic": login | {"access": "a3"}})
    transcript.poll()
    assert json.loads(copy.read_text())["anthropic"]["access"] == "a3"


def test_gemini_gets_the_login_or_the_key_but_not_both(launch, user):
    write(user.home / ".gemini/oauth_creds.json", {"refresh_token": "dummy-refresh"})
    write(user.home / ".gemini/.env", "GEMINI_API_KEY=dummy-stored-key\n")
    assert program("gemini").billing(None)[0] == "api"

    with pytest.raises(LoopwrightError, match="OpenCode chooses"):
        program("opencode").billing("subscription")

    assert launch("gemini", billing="subscription").env["GEMINI_API_KEY"] == ""
    assert "dummy-refresh" in (user.root / "call/scratch/home/.gemini/oauth_creds.json").read_text()


def test_codex_runs_on_a_stored_login_until_its_window_is_full(project, user):
    claims = {"exp": int(time.time()) + 10**6, "https://api.openai.com/auth": {"chatgpt_account_id": "a"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().strip('=')}.dummy"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy-refresh", "account_id": "a"}
    write(user.home / ".codex/auth.json", {"tokens": tokens, "last_refresh": time.strftime("%Y-%m-%dT%H:%M:%SZ")})
    reset = int(time.time()) + 5000
    window = {"x-codex-primary-used-percent": 100, "x-codex-primary-reset-at": reset}
    steps = [
        CODEX.bash(f"{FIX_PYTHON}; sed -i s/dummy/renewed/g $CODEX_HOME/auth.json; echo >> ~/.codex/x"),
        error(429, headers=window) | {"detail": {"type": "usage_limit_reached"}},
    ]

    with model(user, CODEX, steps) as api:
        run = project.fix(None, "--maker", CODEX.agent, "--billing", "subscription", env=api.env)

    assert (run["outcome"], run["resets_at"]) == ("limit", reset), run.err
    assert api.requests[0].headers["authorization"] == f"Bearer {token}"
    assert sorted(file.name for file in (user.home / ".codex").iterdir()) == ["auth.json", "config.toml"]
    assert "renewed-refresh" in (user.home / ".codex/auth.json").read_text()
    assert [request for request in api.other if request[0] == "CONNECT"] == []
