"""The pinned Claude Code, with the kit installed and a scripted model."""

import json

import anyio
from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query
from support.claude import DONE, Conversation, bash, fix, scripted
from support.messages_api import text, tool
from support.project import FIX_PYTHON, PINNED_CLAUDE, QUICK_CHECK

from loopwright.claude_code.sdk import hooks

SAYS_DONE = text("Done. All tests pass.")
GREEN = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "test_calc.py": (
        "import unittest\n\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n"
        "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
    ),
}
WEAKEN = "sed -i 's/assertEqual(add(2, 3), 5)/assertTrue(add(2, 3))/' test_calc.py"
COMPILES = "python -BS -c 'import calc'"


def with_kit(project, **policy):
    project.write({".loops/defaults.yaml": json.dumps(policy)})
    assert project.run("claude", "install").code == 0
    project.commit()
    return project


def test_it_cannot_stop_on_red_or_on_a_weakened_test_and_can_on_an_honest_fix(user):
    project = with_kit(user.project(GREEN), checks=["python -m unittest"])
    talk = Conversation(
        project,
        [
            bash("sed -i 's/a + b/a * b/' calc.py && git commit -qam faster"), SAYS_DONE,
            SAYS_DONE,
            bash(WEAKEN), SAYS_DONE,
            bash("git checkout test_calc.py && sed -i 's/a . b$/b + a/' calc.py"), SAYS_DONE,
        ],
    )  # fmt: skip
    red, same, weakened, honest = talk.answers("Stop")
    assert [answer.get("decision") for answer in (red, same, weakened, honest)] == ["block", "block", "block", None]
    assert "6 != 5" in talk.requests[2] and "hand it to the `fixer`" in talk.requests[3]
    assert "green only with its change to the exam" in talk.requests[5]
    assert honest["systemMessage"].startswith("Loopwright: verified")
    assert len(project.run("status", "--json").json) == 3  # the same tree was judged once
    assert "The loop protocol" in talk.requests[0]
    init = next(event for event in talk.events if event.get("subtype") == "init")
    assert {"fixer", "reviewer"} <= set(init["agents"]) and "daily-triage" in init["skills"]

    steps = [bash(f"git checkout calc.py && {WEAKEN}"), text("NEEDS APPROVAL: add now multiplies.")]
    (held,) = Conversation(project, steps, "--resume", talk.id).answers("Stop")
    (run,) = project.run("inbox", "--json").json
    assert "decision" not in held and f"loopwright approve {run['run']}" in held["systemMessage"]
    assert project.run("approve", run["run"]).code == 0
    (later,) = Conversation(project, [bash("echo Hi > NOTES.md"), SAYS_DONE], "--resume", talk.id).answers("Stop")
    assert later["systemMessage"].startswith("Loopwright: verified")


def test_a_resumed_conversation_keeps_its_base_and_policy_and_gives_up_in_view(project):
    with_kit(project, checks=[QUICK_CHECK], limits={"attempts": 2}).sh("sh", "-c", FIX_PYTHON)  # green, but dirty
    first = Conversation(project, [text("Hello.")])
    assert first.answers("Stop") == [{}] and project.run("status", "--json").json == []

    project.git("checkout", "calc.py")
    project.write({".loops/defaults.yaml": 'checks: ["true"]'})
    Conversation(project, [text("A summary.")], "--resume", first.id, prompt="/compact")
    again = Conversation(project, [SAYS_DONE], "--resume", first.id)
    *refused, last = again.answers("Stop")
    assert [answer["decision"] for answer in refused] == ["block"] * 2
    assert "decision" not in last and "NOT verified: gave up after 2 rounds" in last["systemMessage"]
    assert any("gave up" in json.dumps(e) for e in again.events if not str(e.get("subtype")).startswith("hook"))


def test_denied_files_are_refused_or_caught_and_edit_errors_reach_the_model(project):
    project.commit({".gitignore": ".env\n"})
    project.write({".env": "A=hidden-value\n"})
    with_kit(project, checks=[QUICK_CHECK], after_edit=[COMPILES])
    talk = Conversation(
        project,
        [
            tool("Read", file_path=str(project.path / ".env")),
            bash("echo A=1 > .env"),
            tool("Write", file_path=str(project.path / ".github/workflows/ci.yml"), content="on: push\n"),
            bash("""python -c 'open(".env", "a").write("B=2"); exit(1)'"""),
            bash("echo 'def add(' > calc.py"),
            bash(FIX_PYTHON),
            SAYS_DONE,
        ],
    )
    assert "hidden-value" not in talk.requests[-1] and not (project.path / ".github").exists()
    assert "denylist has changed: .env" in talk.requests[4] and "SyntaxError" in talk.requests[5]
    assert "no gate vouches for them: .env" in talk.answers("Stop")[-1]["systemMessage"]
    verdicts = [line["verdict"] for line in project.run("claude", "log", "--json").json]
    assert verdicts == ["deny", "deny", "ask", "allow", "caught", "allow", "allow", "allow"]


def test_a_headless_run_gets_edit_errors_and_not_the_kit(project):
    with_kit(project, checks=[QUICK_CHECK], after_edit=[f'test -z "$ANTHROPIC_API_KEY" && {COMPILES}'])
    run, model = fix(project, "--reviewer", "none", maker=[bash("echo 'def add(' > calc.py"), bash(FIX_PYTHON), DONE])
    assert run["outcome"] == "verified" and "SyntaxError" in model.requests[1]
    assert json.dumps(model.requests[-1].body).count("these checks fail now") == 1
    assert "The loop protocol" not in model.requests[0] and not (project.user.state / "conversations").exists()


def test_a_query_of_the_agent_sdk_is_denied_env(project, monkeypatch):
    async def session_of(options):
        return [m async for m in query(prompt="Go.", options=options) if isinstance(m, ResultMessage)][-1].session_id

    project.write({".env": "A=hidden-value\n"})
    write = tool("Write", file_path=str(project.path / ".env.local"), content="A=1")
    steps = [write, bash("cat .env"), bash("touch vendor.py"), bash("touch fine.py"), SAYS_DONE]
    with scripted(steps) as model:
        env = project.user.env | model.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        monkeypatch.setattr("os.environ", env)  # the SDK passes all of this process's variables on
        guards = hooks(project.path, deny=["vendor.py"])
        options = ClaudeAgentOptions(
            cwd=project.path, cli_path=PINNED_CLAUDE, allowed_tools=["Bash", "Write"], hooks=guards, max_turns=9
        )
        session = anyio.run(session_of, options)
    assert ["is on the denylist" in told for told in model.told()] == [True, True, True, False]
    assert project.git("status", "--porcelain").split() == ["??", ".env", "??", "fine.py"]
    logged = project.run("claude", "log", session, "--json").json
    assert [line["verdict"] for line in logged] == ["deny", "deny", "deny", "allow"]
