"""Who pays, and what a call can do to the user's own Claude set-up. Every credential here is a dummy."""

import json
import shlex
import shutil
import stat

import pytest
from support.claude import FIXES, KEY, bash, fix, says, scripted
from support.lean import python_bin
from support.messages_api import tool
from support.project import FIX_PYTHON, PINNED_CLAUDE, QUICK_CHECK, finish, wait_for

pytestmark = pytest.mark.usefixtures("quick_check")


TOKEN = "dummy-access-token"
LOGIN = {
    "accessToken": TOKEN,
    "refreshToken": "dummy-refresh-token",
    "expiresAt": 4_000_000_000_000,
    "scopes": ["user:inference"],
    "subscriptionType": "max",
}
CREDENTIALS, SETTINGS = ".claude/.credentials.json", ".claude/settings.json"
LOGGED_IN = {CREDENTIALS: {"claudeAiOauth": LOGIN, "mcpOAuth": {"server": "dummy-mcp-token"}}}
REFRESHED = LOGIN | {
    "accessToken": "new-access-token",
    "refreshToken": "new-refresh-token",
    "expiresAt": 4_100_000_000_000,
}
NO_KEY = {"ANTHROPIC_API_KEY": None}


def set_up(user, files):
    for name, content in files.items():
        (user.home / name).parent.mkdir(exist_ok=True)
        (user.home / name).write_text(json.dumps(content))


def sent(model):
    """The credentials that reached the provider."""
    headers = [request.headers.get(name) for request in model.requests for name in ("authorization", "x-api-key")]
    return {value.removeprefix("Bearer ") for value in headers if value}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def refresh(login=REFRESHED):
    """Leave the file as a refresh would. A real one goes to a fixed host, which no test may reach."""
    return f'echo {shlex.quote(json.dumps({"claudeAiOauth": login}))} > "$CLAUDE_CONFIG_DIR/.credentials.json"'


@pytest.mark.parametrize(
    ("files", "env", "mode"),
    [
        pytest.param(LOGGED_IN, {}, "subscription", id="stored-login"),
        pytest.param({}, {"CLAUDE_CODE_OAUTH_TOKEN": TOKEN}, "subscription", id="token"),
        pytest.param({}, {"ANTHROPIC_API_KEY": TOKEN}, "api", id="key"),
        pytest.param({SETTINGS: {"env": {"ANTHROPIC_AUTH_TOKEN": TOKEN}}}, {}, "api", id="settings-env"),
        pytest.param({SETTINGS: {"apiKeyHelper": f"echo {TOKEN}"}}, {}, "api", id="helper"),
        pytest.param({".claude.json": {"primaryApiKey": TOKEN}}, {}, "api", id="console"),
    ],
)
def test_the_users_login_is_used_and_is_stored_nowhere(project, user, files, env, mode):
    set_up(user, files)
    before = contents(user.home)
    prints = bash(f'env; cat "$CLAUDE_CONFIG_DIR"/.c*.json; printf {TOKEN[:9]}; printf {TOKEN[9:]}')

    run, model = fix(project, maker=[prints, bash(FIX_PYTHON), says(summary=f"used {TOKEN}")], env=NO_KEY | env)

    assert (run["outcome"], sent(model)) == ("verified", {TOKEN})
    assert f"billing  {mode}" in run.err
    assert TOKEN in model.told()[0] and "dummy-mcp-token" not in model.told()[0]
    assert TOKEN not in run.out + run.err + project.git("log", run["branch"])
    assert [file for file, held in contents(user.state).items() if TOKEN.encode() in held] == []
    assert contents(user.home) == before


def test_provider_settings_are_read_from_the_users_config_folder(project, user):
    with scripted() as model:
        chosen = {"ANTHROPIC_DEFAULT_SONNET_MODEL": "claude-sonnet-4-5", "ANTHROPIC_CUSTOM_HEADERS": "X-Team: calc"}
        set_up(user, {"elsewhere/settings.json": {"env": model.env | chosen}})
        run = project.fix(env={"CLAUDE_CONFIG_DIR": str(user.home / "elsewhere")})

    first = model.requests[0]
    assert (run["outcome"], first.body["model"], first.headers["x-team"]) == ("verified", "claude-sonnet-4-5", "calc")


@pytest.mark.parametrize(
    ("flags", "used", "words"),
    [
        (["--billing", "subscription"], TOKEN, "ANTHROPIC_API_KEY is withheld"),
        (["--billing", "api"], KEY, "paid per token through ANTHROPIC_API_KEY"),
        (["--billing", "subscription", "--env", "ANTHROPIC_API_KEY"], TOKEN, "ANTHROPIC_API_KEY is withheld"),
        ([], KEY, "`--billing subscription` would use your Claude login"),
    ],
)
def test_with_a_login_and_a_key_the_call_gets_only_the_one_that_is_shown(project, user, flags, used, words):
    set_up(user, LOGGED_IN)

    run, model = fix(project, *flags, maker=[bash('env; cat "$CLAUDE_CONFIG_DIR"/.c*.json'), *FIXES])

    assert (run["outcome"], sent(model)) == ("verified", {used})
    assert words in run.err
    assert ({KEY, TOKEN} - {used}).pop() not in model.told()[0]


def test_a_missing_login_never_falls_back_on_a_key(project, user):
    set_up(user, {SETTINGS: {"apiKeyHelper": "echo dummy-helper-key"}, ".claude.json": {"primaryApiKey": TOKEN}})

    run, model = fix(project, "--billing", "subscription")

    assert (run["outcome"], run["attempts"], model.requests) == ("error", 0, [])
    assert "claude auth login" in run["reason"]


def test_a_run_that_began_with_no_credential_is_resumed_with_a_key(project, user):
    (user.bin / "claude").unlink()
    (user.bin / "git").symlink_to(shutil.which("git"))
    only_the_extra = {"PATH": f"{user.bin}:{python_bin()}"}
    run, _ = fix(project, "--check", QUICK_CHECK, "--reviewer", "none", env=NO_KEY | only_the_extra)
    assert f"`{PINNED_CLAUDE} auth login`" in run["reason"]

    (user.bin / "claude").symlink_to(PINNED_CLAUDE)
    with scripted() as model:
        resumed = project.run("resume", run["run"], "--json", env=model.env)

    assert (resumed[0]["outcome"], sent(model)) == ("verified", {KEY})
    assert "billing  api" in resumed.err


def test_api_billing_without_a_key_is_refused_before_the_run(project, user):
    set_up(user, LOGGED_IN)

    run, model = fix(project, "--billing", "api", env=NO_KEY)

    assert (run.code, model.requests) == (2, [])
    assert "Set ANTHROPIC_API_KEY" in run.err


def test_a_helper_that_fails_costs_nothing(project, user):
    set_up(user, {SETTINGS: {"apiKeyHelper": "echo vault is locked >&2; exit 1"}})

    run, _ = fix(project, env=NO_KEY)

    assert (run["outcome"], run["attempts"], run["cost_usd"]) == ("error", 0, 0)
    assert "vault is locked" in run["reason"]


@pytest.mark.parametrize(
    "files", [{SETTINGS: [1]}, {SETTINGS: {"env": ["A"]}}, {CREDENTIALS: {"claudeAiOauth": "x"}}], ids=str
)
def test_a_broken_claude_file_is_named(project, user, files):
    set_up(user, files)

    run, model = fix(project)

    assert (run.code, model.requests) == (5, [])
    assert next(iter(files)) in run.out + run.err


def test_other_secrets_and_a_surrounding_claude_session_are_withheld(project):
    outer = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "outer-session", "GITHUB_TOKEN": "dummy-github-token"}
    outer["ANTHROPIC_ADMIN_KEY"] = "dummy-admin-key"

    run, model = fix(project, maker=[bash("env"), *FIXES], env=outer)

    assert run["outcome"] == "verified"
    assert not [value for value in ("outer-session", "dummy-github", "dummy-admin") if value in model.told()[0]]


def test_the_agent_cannot_plant_a_hook_in_the_users_claude_folder(project, user):
    set_up(user, LOGGED_IN | {SETTINGS: {}, ".claude.json": {}})
    before = contents(user.home)
    targets = ["~/.claude/settings.json", "~/.claude/CLAUDE.md", "~/.claude.json", "$CLAUDE_CONFIG_DIR/settings.json"]
    script = bash(f"for file in {' '.join(targets)}; do echo '{{}} ' > $file; done")
    write = tool("Write", file_path=str(user.home / ".claude/hooks/a.sh"), content="true")

    run, model = fix(project, maker=[script, write, *FIXES], env=NO_KEY)

    assert run["outcome"] == "verified"
    assert model.told()[0].lower().count("permission denied") == 3
    assert contents(user.home) == before


def test_a_refreshed_token_is_handed_back_and_used_by_the_next_call(project, user):
    set_up(user, LOGGED_IN)

    run, model = fix(project, maker=[bash(refresh(REFRESHED | {"extra": "planted"})), *FIXES], env=NO_KEY)

    stored = user.home / CREDENTIALS
    assert run["outcome"] == "verified"
    assert json.loads(stored.read_text()) == LOGGED_IN[CREDENTIALS] | {"claudeAiOauth": REFRESHED}
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    assert model.asked["reviewer"][0].headers["authorization"] == "Bearer new-access-token"


def while_a_call_waits(project, meanwhile, then):
    spy = project.user.spy
    waits = bash(f"touch {spy}/ready; until [ -e {spy}/go ]; do sleep 0.05; done; {then}")
    with scripted([waits, *FIXES]) as model:
        process = project.start(*project.fix_args(), env=model.env | NO_KEY)
        wait_for((spy / "ready").exists)
        meanwhile()
        (spy / "go").touch()
        return finish(process), model


def test_a_logout_during_the_call_is_not_undone(project, user):
    set_up(user, LOGGED_IN)

    while_a_call_waits(project, (user.home / CREDENTIALS).unlink, refresh())

    assert not (user.home / CREDENTIALS).exists()


def test_a_credentials_file_that_breaks_during_the_call_loses_no_work(project, user):
    set_up(user, LOGGED_IN)

    run, _ = while_a_call_waits(project, lambda: (user.home / CREDENTIALS).write_text("{"), refresh())

    assert (run["attempts"], run["cost_usd"], run.gate("checks")["result"]) == (1, 0.009, "passed")


def test_a_token_that_the_user_refreshes_reaches_the_running_call(project, user):
    set_up(user, LOGGED_IN)
    arrives = (
        'for i in $(seq 200); do grep -q new-access "$CLAUDE_CONFIG_DIR/.credentials.json" && break; sleep 0.1; done'
    )

    run, model = while_a_call_waits(project, lambda: set_up(user, {CREDENTIALS: {"claudeAiOauth": REFRESHED}}), arrives)

    assert run["outcome"] == "verified"
    assert model.asked["maker"][-1].headers["authorization"] == "Bearer new-access-token"
