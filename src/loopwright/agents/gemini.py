"""Google's Gemini CLI, over stream-json. Usage comes from its session file."""

import json
import os
import re
from pathlib import Path
from typing import ClassVar

from loopwright.agents import login
from loopwright.agents.base import Action, Request, Transcript
from loopwright.agents.metered import Metered, hook_settings, skills_folder
from loopwright.agents.metered.meter import Json, Meter, detail
from loopwright.agents.prices import Tokens
from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Agent, Billing
from loopwright.core.records import Reply
from loopwright.process.launch import Exit, Launch

DEFAULT_MODEL = "gemini-3.1-pro-preview"
KEY, LOGIN = "GEMINI_API_KEY", "oauth_creds.json"
PASSED = (
    KEY,
    "GOOGLE_GEMINI_BASE_URL",
    "GOOGLE_GENAI_API_VERSION",
    "GOOGLE_CLOUD_PROJECT",
    "GEMINI_CLI_CUSTOM_HEADERS",
)
# It exits with the HTTP status of a fault, of which a process keeps the low byte, or with a code of its own.
STATUSES = {status % 256: status for status in (401, 402, 403, 429)} | {41: 401}


class Gemini(Metered):
    name, package = "gemini", "@google/gemini-cli"
    tool_names: ClassVar = {
        "Bash": ("run_shell_command",),
        "Read": ("read_file", "list_directory"),
        "Edit": ("replace",),
        "Write": ("write_file",),
        "Grep": ("grep_search",),
        "Glob": ("glob",),
    }

    def model(self, agent: Agent) -> tuple[str, str]:
        return "google", agent.argument or DEFAULT_MODEL

    def billing(self, wanted: Billing | None) -> tuple[Billing | None, str]:
        key, is_logged_in = KEY * bool(_variables().get(KEY)), bool(login.user_file(_theirs() / LOGIN))
        return login.billing("Gemini CLI", wanted, key, "your Google login" * is_logged_in)

    def require(self, agent: Agent) -> None:
        super().require(agent)
        if not (_variables().get(KEY) or login.user_file(_theirs() / LOGIN)):
            remedy = f"{Events.log_in} Vertex AI and keychains are not supported."
            raise LoopwrightError("Gemini CLI has no key or login that can be lent to a call.", remedy)

    def command(self, request: Request, home: Path) -> Launch:
        (config := home / ".gemini").mkdir()
        env, is_login = _variables(), self.billing(request.billing)[0] == "subscription"
        if is_login:  # a refresh does not retire Google's refresh token, so nothing need come back
            login.remember(stored := login.user_file(_theirs() / LOGIN))
            (config / LOGIN).write_text(json.dumps(stored))
            env[KEY] = ""
        (config / "settings.json").write_text(json.dumps(self._settings(request, is_login)))
        prompt = request.folder / "prompt.md"
        prompt.write_text(without_attachments(prompt.read_text("utf-8"), request.worktree), "utf-8")
        env |= {"GEMINI_CLI_HOME": str(home), "GEMINI_CLI_NO_RELAUNCH": "1", "NO_BROWSER": "1"}
        # It reads a project's settings before this flag makes the project trusted, and so leaves them out.
        argv = ["--skip-trust", "--approval-mode=yolo", "--output-format=stream-json"]
        return Launch([*argv, f"--model={self.model(request.agent)[1]}"], env)

    def transcript(self, folder: Path) -> Transcript:
        return Events(folder)

    def _settings(self, request: Request, is_login: bool) -> Json:
        servers = self.servers(request, ("stdio", "http", "sse"))
        theirs = login.user_file(_theirs() / "settings.json", login.commented_json)
        method = "oauth-personal" if is_login else "gemini-api-key"
        return {
            # Without `useExternal`, its check of the login would load the repository's .gemini/.env.
            "security": {"auth": {"selectedType": method, "useExternal": True}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "billing": {"overageStrategy": "never"},
            "advanced": {"ignoreLocalEnv": True},
            "general": {
                "enableAutoUpdate": False,
                "enableAutoUpdateNotification": False,
                "topicUpdateNarration": False,
                "plan": {"enabled": False},
                "maxAttempts": theirs.get("general", {}).get("maxAttempts", 10),
            },
            # Loop detection asks a second model, whose tokens are in no session file.
            "model": {"maxSessionTurns": request.turns, "disableLoopDetection": True},
            "context": {
                "includeDirectories": [str(skills_folder(request))] * bool(request.skills),
                "fileFiltering": {"enableRecursiveFileSearch": False},
            },
            "tools": {
                "core": self.tools(request),
                "allowed": [f"mcp_{name}_*" for name in servers],  # `core` denies all else
                "shell": {"enableInteractiveShell": False},
            },
            "skills": {"enabled": False},
            "experimental": {"enableAgents": False},
            "mcpServers": servers,
            "hooks": hook_settings(request, "BeforeTool", "AfterTool", ticks_a_second=1000),
        }


class Events(Meter):
    title = "Gemini CLI"
    log_in = f"Log in with `gemini`, or set a working {KEY}."
    session_files = ".gemini/tmp/*/chats/*.jsonl"

    def take(self, event: Json) -> None:
        match event["type"]:
            case "message" if event["role"] == "assistant":
                self.said += event["content"]
            case "tool_use":
                self.said, self.is_in_tool = "", True
                given = detail(event["parameters"], ("command", "file_path", "pattern", "dir_path"))
                self.actions.append(Action(event["tool_id"], event["tool_name"], given))
            case "tool_result":
                self.is_in_tool = False
            case "result":
                fault = event.get("error", {})
                if fault.get("type") == "FatalTurnLimitedError":
                    self.end(Reply("turns", "the call reached its turn limit"))
                elif event["status"] == "success":
                    self.end(Reply("finished"))
                else:
                    self.end(Reply("unable", str(fault.get("message", "it gave no reason"))))
                stats = event["stats"]  # its output leaves out the thoughts
                self.total = _tokens(stats["input_tokens"], stats["cached"], stats["total_tokens"]).checked()

    def take_record(self, record: Json) -> None:
        tokens = record["tokens"]
        self.count(record["id"], record["model"], _tokens(tokens["input"], tokens["cached"], tokens["total"]))

    def ending(self, ended: Exit) -> Reply:
        code = ended.code if ended.why == "exited" else None
        reply = super().ending(ended)
        if code == 130:
            return Reply("failed", "something interrupted Gemini CLI")
        if reply.ending != "unable":
            return reply
        # Google answers a wrong key with HTTP 400, and this reason in the body.
        status = 401 if "API_KEY_INVALID" in self.output.tail(8000) else STATUSES.get(code or 0)
        return self.refused(status, reply.message) if status or self.final else reply


def without_attachments(prompt: str, worktree: Path) -> str:
    """It would attach each file that an `@path` names, even in a check's output. Other `@` signs are left alone."""
    names = "|".join(map(re.escape, ["/", ".", "~", '"', "\\", *os.listdir(worktree)]))
    return re.sub(rf"(?<!\\)@(?={names})", r"\\@", prompt)


def _tokens(read: int, cached: int, total: int) -> Tokens:
    return Tokens(read - cached, total - read, cached)


def _theirs() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _variables() -> dict[str, str]:
    from dotenv import dotenv_values

    found = {**dotenv_values(_theirs() / ".env"), **os.environ}
    return {name: value for name in PASSED if (value := found.get(name))}
