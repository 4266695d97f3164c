"""Run `loopwright fix` with the pinned Claude Code, against a scripted model on loopback."""

import json
import subprocess
import sys
from contextlib import contextmanager

from support.messages_api import MockAPI, tool
from support.project import FIX_PYTHON, PINNED_CLAUDE

KEY = "dummy-key-for-tests"


def bash(command):
    return tool("Bash", command=command)


def says(**result):
    return tool("StructuredOutput", **result)


DONE = says(summary="add subtracted")
FIXES = [bash(FIX_PYTHON), DONE]
APPROVES = [says(verdict="approve", findings=[])]


class Model:
    """Each role's requests are answered by its own steps, in order. The last step repeats."""

    def __init__(self, maker, reviewer):
        self.steps = {"maker": maker, "reviewer": reviewer}
        self.asked = {"maker": [], "reviewer": []}
        self.env = {}

    def __call__(self, request):
        asked_for = [each for each in request.body.get("tools", []) if each["name"] == "StructuredOutput"]
        role = "reviewer" if '"verdict"' in json.dumps(asked_for) else "maker"
        self.asked[role].append(request)
        return self.steps[role][min(len(self.asked[role]), len(self.steps[role])) - 1]

    @property
    def requests(self):
        return [*self.asked["maker"], *self.asked["reviewer"]]

    def told(self, role="maker"):
        """What the tools answered in this role's last call."""
        return [str(result["content"]) for result in self.asked[role][-1].tool_results]


@contextmanager
def scripted(maker=FIXES, reviewer=APPROVES):
    model = Model(maker, reviewer)
    with MockAPI(model) as api:
        model.env = {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": KEY}
        model.env |= {"HTTPS_PROXY": api.url, "NO_PROXY": "127.0.0.1"}  # any other request ends at the mock too
        yield model


def fix(project, *flags, maker=FIXES, reviewer=APPROVES, env=None):
    """The run, and the model with the requests that it got."""
    with scripted(maker, reviewer) as model:
        return project.fix(None, *flags, env=model.env | (env or {})), model


def shown(project, run):
    return project.run("show", run["run"], "--json").json


def charges(project, run):
    return [(call["cost_basis"], round(call["cost_usd"], 6)) for call in shown(project, run)["calls"]]


def fake_claude(user, body):
    """Put a Python script on PATH as `claude`, for output that the real one cannot be made to give."""
    script = user.bin / "claude"
    script.unlink()  # it links to the real binary
    script.write_text(
        f"#!{sys.executable}\n"
        "import json, os, signal, subprocess, sys, time\n"
        "def emit(**event): print(json.dumps(event), flush=True)\n"
        "def result(**fields):\n"
        "    usual = dict(subtype='success', is_error=False, terminal_reason='completed', total_cost_usd=0.25)\n"
        "    emit(type='result', **usual | fields)\n"
        f"def mend(): os.system({FIX_PYTHON!r})\n"
        f"{body}\n"
    )
    script.chmod(0o755)


class Conversation:
    """One turn of the pinned Claude Code in the project itself, with the project's settings, as a user has it."""

    def __init__(self, project, steps, *flags, prompt="Work on calc.", env=None):
        argv = [PINNED_CLAUDE, "-p", prompt, "--verbose", "--output-format", "stream-json", "--include-hook-events"]
        argv += ["--model", "sonnet", "--max-turns", "15", "--allowedTools=Bash,Read,Edit,Write", *flags]
        with scripted(steps) as self.model:
            env = project.user.env | self.model.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"} | (env or {})
            done = subprocess.run(
                argv, cwd=project.path, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
            )
        assert done.returncode == 0, done.stdout + done.stderr
        self.events = [json.loads(line) for line in done.stdout.splitlines()]
        self.id, self.requests = self.events[-1]["session_id"], self.model.requests

    def answers(self, hook):
        """What that hook answered, each time."""
        said = (e["stdout"] for e in self.events if e.get("subtype") == "hook_response" and e["hook_event"] == hook)
        return [json.loads(text or "{}") for text in said]
