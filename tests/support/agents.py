"""The pinned agent programs, each set up for a throw-away user and pointed at a scripted model on loopback."""

import json
import shlex
from contextlib import contextmanager
from dataclasses import dataclass

from support.messages_api import MockAPI, text, tool
from support.project import TOOLS

PRICES = "gpt-5.5=3,15,0.3 gemini-2.5-pro=3,15,0.3"  # as Sonnet's, so that one response costs the same everywhere
RESPONSE = 0.0045
# A call of a few responses is over before the optimising compilers of OpenCode's runtime pay for themselves.
UNOPTIMISED = "BUN_JSC_useDFGJIT=0 BUN_JSC_useFTLJIT=0"


@dataclass(frozen=True)
class Kit:
    agent: str
    key: str
    shell: tuple[str, str]

    @property
    def name(self):
        return self.agent.partition(":")[0]

    def bash(self, command):
        extra = {"codex": {"yield_time_ms": 30_000}, "opencode": {"description": "a command"}}.get(self.name, {})
        return tool(self.shell[0], **{self.shell[1]: command}, **extra)

    def says(self, **result):
        return tool("StructuredOutput", **result) if self.name == "claude" else text(json.dumps(result))

    def connect(self, user, url):
        """Its variables. Retries are turned off in the user's own settings, as a user would."""
        if self.name == "claude":
            return {self.key: "dummy-claude-key", "ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_MAX_RETRIES": "0"}
        install(user, self.name)
        provider = f'name = "m"\nbase_url = "{url}/v1"\nrequires_openai_auth = true\nstream_max_retries = 0\n'
        path, content = {
            "codex": (
                ".codex/config.toml",
                f'model_provider = "m"\nchatgpt_base_url = "{url}"\n[model_providers.m]\n{provider}',
            ),
            "gemini": (".gemini/settings.json", '{"general": {"maxAttempts": 1}} // fail at once'),
            "opencode": (
                ".config/opencode/opencode.jsonc",
                json.dumps({"provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}}),
            ),
        }[self.name]
        write(user.home / path, content)
        return {self.key: f"dummy-{self.name}-key"} | {"GOOGLE_GEMINI_BASE_URL": url}


CLAUDE = Kit("claude:claude-sonnet-4-5", "ANTHROPIC_API_KEY", ("Bash", "command"))
CODEX = Kit("codex:gpt-5.5", "OPENAI_API_KEY", ("exec_command", "cmd"))
GEMINI = Kit("gemini:gemini-2.5-pro", "GEMINI_API_KEY", ("run_shell_command", "command"))
OPENCODE = Kit("opencode:anthropic/claude-sonnet-4-5", "ANTHROPIC_API_KEY", ("bash", "command"))


def install(user, name):
    """First on PATH, so that no other copy on the machine is ever started."""
    program = shlex.quote(str((TOOLS / "agents/node_modules/.bin" / name).resolve(strict=True)))
    (user.bin / name).write_text(f'#!/bin/sh\n{UNOPTIMISED} exec {program} "$@"\n')
    (user.bin / name).chmod(0o755)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


@contextmanager
def model(user, kit, steps):
    """The mock, with the variables that lead to it as `env`. It is the proxy too, so it sees any other request."""
    with MockAPI(steps) as api:
        api.env = kit.connect(user, api.url) | {"HTTPS_PROXY": api.url, "HTTP_PROXY": api.url, "NO_PROXY": "127.0.0.1"}
        api.env["LOOPWRIGHT_PRICES"] = PRICES
        yield api
