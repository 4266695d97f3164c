"""OpenCode, through `opencode run --format json`. It prints the usage of each step."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import ClassVar

from loopwright.agents import login
from loopwright.agents.base import Action, Request, Transcript
from loopwright.agents.metered import Metered, hook_commands
from loopwright.agents.metered.meter import Json, Meter, detail, home_of
from loopwright.agents.prices import Tokens
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Agent, Billing
from loopwright.core.records import Reply
from loopwright.hooks import other_agents
from loopwright.process.launch import Exit, Launch

TURNED_OFF = (
    "AUTOUPDATE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "FFF", "LSP_DOWNLOAD", "MODELS_FETCH", "PROJECT_CONFIG",
)  # fmt: skip
FOLDERS = {f"XDG_{kind.upper()}_HOME": kind for kind in ("config", "data", "state", "cache")}
SEARCH_TOOLS = ("grep", "glob")
# Its only hooks are plugins. This one also gives the agent's shell its usual folders back.
PLUGIN = """
import { spawnSync } from "node:child_process"
const { tools, env, PreToolUse: before, PostToolUse: after = [] } = SETTINGS
const ask = ([program, ...words], tool_name, tool_input) => {
  const how = { input: JSON.stringify({ tool_name, tool_input }), encoding: "utf8", env: { ...process.env, ...env } }
  return program && new RegExp(tools).test(tool_name) ? spawnSync(program, words, how) : {}
}
export const Loopwright = async () => ({
  "shell.env": async (_, shell) => { Object.assign(shell.env, env) },
  "tool.execute.before": async ({ tool }, { args }) => {
    const done = ask(before, tool, args)
    if (done.status === 2) throw new Error(done.stderr)
  },
  "tool.execute.after": async ({ tool, args }, result) => {
    const { stdout } = ask(after, tool, args)
    if (stdout) result.output += "\\n\\n" + JSON.parse(stdout).hookSpecificOutput.additionalContext
  },
})
"""


class OpenCode(Metered):
    name, package = "opencode", "opencode-ai"
    tool_names: ClassVar = {
        "Bash": ("bash",),
        "Read": ("read",),
        "Edit": ("edit",),
        "Write": ("edit",),  # one permission covers both
        "Grep": ("grep",),
        "Glob": ("glob",),
    }

    def model(self, agent: Agent) -> tuple[str, str]:
        provider, _, model = (agent.argument or str(_settings().get("model", ""))).partition("/")
        if not (provider and model):
            raise UsageError(
                "OpenCode needs a provider and a model.",
                "Write `opencode:PROVIDER/MODEL`, as `opencode models` lists them, or set `model` in opencode.json.",
            )
        return provider, model

    def billing(self, wanted: Billing | None) -> tuple[Billing | None, str]:
        if wanted == "subscription":
            raise UsageError(
                "Billing is set to `subscription`, but OpenCode chooses between a key and a login by itself.",
                "Choose another agent, or leave billing unset, and each agent uses what it has.",
            )
        return "api", "OpenCode's tokens at list prices, whichever key or login it uses"

    def require(self, agent: Agent) -> None:
        super().require(agent)
        if {"Grep", "Glob"} & set(agent.tools) and not shutil.which("rg"):
            raise UsageError("OpenCode's Grep and Glob need `rg`, which is not on PATH.", "Install ripgrep.")

    def command(self, request: Request, home: Path) -> Launch:
        _refuse_plugins(request.worktree)
        provider, model = self.model(request.agent)
        config, data, cache = (home / kind / "opencode" for kind in ("config", "data", "cache"))
        for folder in (config / "node_modules", data, cache / "bin"):
            folder.mkdir(parents=True)
        # With these in place it installs nothing from npm, and fetches no ripgrep.
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (config / "package-lock.json").write_text(json.dumps(lock))
        (cache / "bin/rg").symlink_to(shutil.which("rg") or shutil.which("false") or "")
        theirs = _settings().get("provider", {}).get(provider, {})
        login.remember(theirs)
        settings = self._settings(request) | {"enabled_providers": [provider], "provider": {provider: theirs}}
        (config / "opencode.json").write_text(json.dumps(settings | {"plugin": [_plugin(request, home).as_uri()]}))
        _loan(request.folder, provider).lend()
        env = _variables(provider, theirs) | {f"OPENCODE_DISABLE_{what}": "1" for what in TURNED_OFF}
        env |= {name: str(home / kind) for name, kind in FOLDERS.items()}
        env["OPENCODE_TEST_HOME"] = str(home)  # or it would load ~/.opencode
        # Without a title, it would ask a model for one and leave that out of its events.
        return Launch(["run", "--format=json", "--title=loopwright", f"--model={provider}/{model}"], env)

    def transcript(self, folder: Path) -> Transcript:
        return Events(folder)

    def _settings(self, request: Request) -> Json:
        servers = {name: _server(each) for name, each in self.servers(request, ("stdio", "http", "sse")).items()}
        tools = [tool for tool in self.tools(request) if tool not in SEARCH_TOOLS or shutil.which("rg")]
        allowed = [
            *tools,
            "external_directory",
            "doom_loop",
            *(re.sub(r"[^\w-]", "_", name) + "_*" for name in servers),
        ]
        return {
            "$schema": "https://opencode.ai/config.json",
            "autoupdate": False,
            "share": "disabled",
            "snapshot": False,
            "lsp": False,
            "formatter": False,
            "mcp": servers,
            "permission": {"*": "deny"} | dict.fromkeys(allowed, "allow"),
        }


class Events(Meter):
    title = "OpenCode"
    log_in = "Run `opencode auth login`, or set a working key for its provider."

    def poll(self) -> list[Action]:
        if self.output.log.exists():
            _loan(self.folder, self.terms.provider).share_refreshes()
        return super().poll()

    def take(self, event: Json) -> None:
        part = event.get("part", {})
        match event["type"]:
            case "step_start":  # it prints a tool call only at its end, so a silent step may be a silent tool
                self.said, self.final, self.is_in_tool = "", None, True
            case "text":
                self.said += part["text"]
            case "tool_use":
                given = detail(part["state"]["input"], ("command", "filePath", "pattern"))
                self.actions.append(Action(part["callID"], part["tool"], given))
            case "step_finish":
                tokens, cache, self.is_in_tool = part["tokens"], part["tokens"]["cache"], False
                output = tokens["output"] + tokens["reasoning"]
                self.count(part["id"], self.terms.model, Tokens(tokens["input"], output, cache["read"], cache["write"]))
                if part["reason"] == "stop":
                    self.end(Reply("finished"))
                else:
                    self.turns += 1
            case "error":
                name, data = event["error"]["name"], event["error"].get("data", {})
                status = 401 if name == "ProviderAuthError" else data.get("statusCode")
                self.end(self.refused(status, str(data.get("message", name))))

    def reply(self, ended: Exit) -> Reply:
        if self.is_in_tool and self.responses:  # a step's usage comes only after its tools: take it as the last one's
            self.count("cut off", *list(self.responses.values())[-1])
        return super().reply(ended)


def _refuse_plugins(worktree: Path) -> None:
    """OpenCode runs a project's plugins whatever it is told: neither `--pure` nor a variable stops it."""
    found = [file for folder in ("plugin", "plugins") for file in worktree.glob(f".opencode/{folder}/*.[jt]s")]
    for file in (*worktree.glob("opencode.json*"), *worktree.glob(".opencode/opencode.json*")):
        if file.suffix in (".json", ".jsonc"):
            settings = login.user_file(file, login.commented_json) if file.is_file() else {}
            found += [file] * bool(settings.get("plugin") or settings.get("plugins"))
    if found:
        raise LoopwrightError(
            f"OpenCode would run this repository's own plugin ({found[0].relative_to(worktree)}).",
            "Use another agent here, or move the plugin to your own OpenCode settings.",
        )


def _plugin(request: Request, home: Path) -> Path:
    settings = {
        "tools": other_agents.TOOLS,
        **hook_commands(request, "PreToolUse", "PostToolUse"),
        "env": {name: str(_folder(name)) for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME")},
    }
    (file := home / "plugin.js").write_text(PLUGIN.replace("SETTINGS", json.dumps(settings)))
    return file


def _folder(variable: str) -> Path:
    usual = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share"}[variable]
    return Path(os.environ.get(variable) or Path.home() / usual)


def _settings() -> Json:
    files = [_folder("XDG_CONFIG_HOME") / "opencode" / name for name in ("opencode.json", "opencode.jsonc")]
    files += map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG")]))
    return {key: value for file in files for key, value in login.user_file(file, login.commented_json).items()}


def _variables(provider: str, settings: Json) -> dict[str, str]:
    """Those of this provider alone."""
    prefix = re.sub(r"\W", "_", provider).upper()
    names = [f"{prefix}_API_KEY", f"{prefix}_BASE_URL", *settings.get("env", ())]
    names += ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"] * (provider == "google")
    names += re.findall(r"\{env:(\w+)\}", json.dumps(settings))
    return {name: os.environ[name] for name in names if name in os.environ}


def _loan(folder: Path, provider: str) -> login.Loan:
    theirs, copy = (root / "opencode/auth.json" for root in (_folder("XDG_DATA_HOME"), home_of(folder) / "data"))
    return login.Loan(folder, theirs, copy, provider, ("access", "refresh", "expires"), expiry="expires")


def _server(server: Json) -> Json:
    if server["type"] == "stdio":
        return {"type": "local", "command": [server["command"], *server["args"]], "environment": server["env"]}
    return {"type": "remote", "url": server["url"], "headers": server["headers"], "oauth": False}
