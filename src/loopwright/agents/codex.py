"""OpenAI's Codex CLI, through `codex exec --json`. Usage and the kind of a fault come from its session file."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loopwright.agents import base, login
from loopwright.agents.base import Action, Request, Transcript
from loopwright.agents.metered import Metered, hook_settings
from loopwright.agents.metered.meter import Json, Meter, detail, home_of
from loopwright.agents.prices import Tokens
from loopwright.core.errors import UsageError
from loopwright.core.loop import Agent, Billing
from loopwright.core.records import Reply
from loopwright.process.launch import Exit, Launch

DEFAULT_MODEL = "gpt-6.2-sol"
KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
KEPT_SETTINGS = ("openai_base_url", "chatgpt_base_url", "model_reasoning_effort", "model_context_window")
UNUSED_FEATURES = (
    "api_key_model_discovery", "apps", "browser_use", "computer_use", "daemon_auto_start", "goals", "image_generation",
    "memories", "plugins", "shell_snapshot", "skill_mcp_dependency_install", "tool_suggest",
    "unbounded_connection_retries",
)  # fmt: skip
HEADLESS = {
    "approval_policy": "never",
    "sandbox_mode": "danger-full-access",  # the runner confines it, and its own sandbox cannot start inside that
    "allow_login_shell": False,  # a login shell would drop the worktree's environment from PATH
    "check_for_update_on_startup": False,
    "cli_auth_credentials_store": "file",
    "project_doc_max_bytes": 0,
    "web_search": "disabled",
    "agents": {"enabled": False},
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "features": dict.fromkeys(UNUSED_FEATURES, False),
}
STATUSES = {"unauthorized": 401, "usage_limit_exceeded": 429, "rate_limit_exceeded": 429}


class Codex(Metered):
    name, package = "codex", "@openai/codex"

    def model(self, agent: Agent) -> tuple[str, str]:
        return "openai", agent.argument or _settings().get("model") or DEFAULT_MODEL

    def billing(self, wanted: Billing | None) -> tuple[Billing | None, str]:
        provider = _provider()
        if provider and not provider.get("requires_openai_auth"):
            return login.billing("Codex", wanted, provider.get("env_key", "your provider for Codex"), "")
        stored = login.user_file(_theirs() / "auth.json")
        keys = [*filter(os.environ.get, KEYS), *["the key stored by Codex"] * bool(stored.get("OPENAI_API_KEY")), ""]
        return login.billing("Codex", wanted, keys[0], "your ChatGPT login" * bool(stored.get("tokens")))

    def command(self, request: Request, home: Path) -> Launch:
        theirs, provider = _settings(), _provider()
        config: Json = {name: theirs[name] for name in KEPT_SETTINGS if name in theirs} | HEADLESS
        if provider:
            login.remember(provider)
            config |= {"model_provider": "lent", "model_providers": {"lent": provider}}
        config["projects"] = {str(request.worktree): {"trust_level": "untrusted"}}
        config["skills"] = _no_skills(request.worktree)
        config["mcp_servers"] = {name: _server(each) for name, each in self.servers(request, ("stdio", "http")).items()}
        config["hooks"] = hook_settings(request, "PreToolUse", "PostToolUse", ticks_a_second=1)
        lines = (f"{name} = {_toml(value)}\n" for name, value in config.items())
        (home / "config.toml").write_text("".join(lines), "utf-8")
        (schema := home / "schema.json").write_text(json.dumps(strict(request.schema)))
        argv = [
            "exec", "--json", "--skip-git-repo-check", "--ignore-rules", "--dangerously-bypass-hook-trust",
            f"--model={self.model(request.agent)[1]}", f"--output-schema={schema}", "-",
        ]  # fmt: skip
        env = self._lend(request, provider) | {"CODEX_HOME": str(home)}
        return Launch(argv, env, read=[_theirs() / "packages"])

    def transcript(self, folder: Path) -> Transcript:
        return Events(folder)

    def _lend(self, request: Request, provider: Json) -> dict[str, str]:
        named = [provider.get("env_key"), *provider.get("env_http_headers", {}).values()]
        named += ["OPENAI_ORGANIZATION", "OPENAI_PROJECT", "CODEX_CA_CERTIFICATE"]
        env = {name: os.environ[name] for name in named if name and name in os.environ}
        if self.billing(request.billing)[0] == "subscription":
            _loan(request.folder).lend()
            return env | dict.fromkeys(KEYS, "")  # blank, not absent: `--env` may pass one on too
        if provider and not provider.get("requires_openai_auth"):
            return env
        stored = login.user_file(_theirs() / "auth.json").get("OPENAI_API_KEY")
        return env | {"CODEX_API_KEY": next(filter(None, map(os.environ.get, KEYS)), stored or "")}


class Events(Meter):
    title = "Codex"
    log_in = "Run `codex login`, or set a working OPENAI_API_KEY."
    session_files = "sessions/*/*/*/*.jsonl"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.fault: Any = None
        self.windows: list[tuple[float, float]] = []
        self.seen: set[str] = set()
        self.has_tool_output = False

    def poll(self) -> list[Action]:
        _loan(self.folder).share_refreshes()
        return super().poll()

    def take(self, event: Json) -> None:
        match event["type"], event.get("item", {}).get("type"):
            case "turn.completed", _:
                self.end(Reply("finished"))
                self.total = _tokens(event["usage"]).checked()
            case "turn.failed", _:
                self.end(Reply("unable", str(event["error"]["message"])))
            case "item.completed", "agent_message":
                self.said = str(event["item"]["text"])
            case kind, "command_execution" | "file_change" | "mcp_tool_call":
                item, self.is_in_tool = event["item"], kind != "item.completed"
                if item["id"] not in self.seen:
                    self.seen.add(item["id"])
                    tool = f"{item['server']}.{item['tool']}" if "server" in item else item["type"]
                    self.actions.append(Action(item["id"], tool, detail(item, ("command", "changes", "arguments"))))

    def take_record(self, record: Json) -> None:
        payload = record["payload"]
        match payload.get("type", record["type"]):
            case "token_usage_record":
                self.count(payload["response_id"], payload["model"], _tokens(payload["usage"]))
            case "function_call_output" | "custom_tool_call_output":
                self.has_tool_output = True
            case "token_count":  # it closes a response, after its tools
                self.turns, self.has_tool_output = self.turns + self.has_tool_output, False
                windows = filter(None, map(payload["rate_limits"].get, ("primary", "secondary")))
                self.windows = [
                    (each["used_percent"] / 100, resets_at)
                    for each in windows
                    if (resets_at := base.as_time(each["resets_at"])) and base.as_number(each["used_percent"], 1e4)
                ]
            case "task_complete":
                self.fault = payload["error"]["codex_error_info"]

    def ending(self, ended: Exit) -> Reply:
        if self.final and self.final.ending == "unable":
            self.final = self.refused(_status(self.fault), self.final.message)
        reply = super().ending(ended)
        if self.windows and (reply.ending != "usage_limit" or max(self.windows)[0] >= 1):
            reply.window_used, reply.resets_at = max(self.windows)
        return reply

    def reply(self, ended: Exit) -> Reply:
        reply = super().reply(ended)
        reply.result = _without_nulls(reply.result)
        return reply


def strict(schema: Mapping[str, Any]) -> Json:
    """OpenAI's structured output wants every field typed and required, so an optional one may be null instead."""
    result = {"type": "string", **schema} if "enum" in schema else dict(schema)
    if "items" in schema:
        result["items"] = strict(schema["items"])
    if "properties" in schema:
        fields = {
            name: strict(each) if name in schema.get("required", ()) else {"anyOf": [strict(each), {"type": "null"}]}
            for name, each in schema["properties"].items()
        }
        result |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return result


def _without_nulls(value: Any, depth: int = 10) -> Any:
    if isinstance(value, dict) and depth:
        return {name: _without_nulls(item, depth - 1) for name, item in value.items() if item is not None}
    return [_without_nulls(item, depth - 1) for item in value] if isinstance(value, list) and depth else value


def _status(fault: Any) -> object:
    if isinstance(fault, dict):
        return next((each.get("http_status_code") for each in fault.values() if isinstance(each, dict)), None)
    return STATUSES.get(str(fault))


def _tokens(usage: Json) -> Tokens:
    read, written = usage.get("cached_input_tokens", 0), usage.get("cache_write_input_tokens", 0)
    return Tokens(usage["input_tokens"] - read - written, usage["output_tokens"], read, written)


def _theirs() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _settings() -> Json:
    return login.user_file(_theirs() / "config.toml", tomllib.loads)


def _provider() -> Json:
    """Empty for OpenAI itself."""
    settings = _settings()
    if chosen := settings.get("model_providers", {}).get(settings.get("model_provider")):
        return dict(chosen)
    if settings.get("model_provider", "openai") != "openai":
        raise UsageError(
            f"Codex is set to its built-in provider {settings['model_provider']}, which cannot be lent to a call.",
            f"Describe it under [model_providers] in {_theirs() / 'config.toml'}.",
        )
    url = os.environ.get("OPENAI_BASE_URL")
    return {"name": "gateway", "base_url": url, "requires_openai_auth": True} if url else {}


def _loan(folder: Path) -> login.Loan:
    tokens = ("access_token", "id_token", "refresh_token")
    return login.Loan(
        folder, _theirs() / "auth.json", home_of(folder) / "auth.json", "tokens", tokens, ("last_refresh",)
    )


def _no_skills(worktree: Path) -> Json:
    """It finds skills even in a project that it does not trust, and a `$name` in the prompt would load one."""
    roots = (worktree / ".agents/skills", worktree / ".codex/skills", Path.home() / ".agents/skills")
    found = [{"path": str(file), "enabled": False} for root in roots for file in root.rglob("SKILL.md")]
    return {"include_instructions": False, "bundled": {"enabled": False}, "config": found}


def _server(server: Json) -> Json:
    names = {"command": "command", "args": "args", "env": "env", "url": "url", "headers": "http_headers"}
    return {own: server[name] for name, own in names.items() if name in server} | {"required": True}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(item)}" for name, item in value.items()) + "}"
    return (
        "[" + ", ".join(map(_toml, value)) + "]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)
    )
