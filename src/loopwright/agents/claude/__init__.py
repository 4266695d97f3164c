"""Claude Code, the real CLI, over stream-json."""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from loopwright.agents import equipment
from loopwright.agents.base import Program, Request, Transcript
from loopwright.agents.claude import executable, login
from loopwright.agents.claude.stream import Stream
from loopwright.core import kit, redact
from loopwright.core.loop import Agent, Billing
from loopwright.core.records import Role
from loopwright.hooks import after_edit, command_for, deny
from loopwright.process.launch import Launch

PLUGIN = "loop"  # with no settings sources, only a plugin's skills are loaded
HEADLESS = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # an `@path` in a check's output must stay text
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",  # the runner commits
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
}


class Claude(Program):
    default_models: ClassVar[Mapping[Role, str]] = {"maker": "sonnet", "fixer": "opus", "reviewer": "opus"}

    def billing(self, wanted: Billing | None) -> tuple[Billing | None, str]:
        return login.billing(wanted)

    def require(self, agent: Agent) -> None:
        executable.find()

    def launch(self, request: Request) -> Launch:
        access = login.lend(request.billing or self.billing(None)[0], request.folder)
        settings, notes, rules = (request.folder / name for name in ("settings.json", "notes.md", "deny.json"))
        rules.write_text(json.dumps(kit.deny_rules(request.deny)))
        settings.write_text(json.dumps(access.settings | _hooks(request, rules, access)))
        skills = equipment.list_skills(request, request.scratch / PLUGIN / "skills")
        told = [request.project_notes, skills, f"The Skill tool knows each as `{PLUGIN}:NAME`." * bool(skills)]
        notes.write_text("\n\n".join(filter(None, told)), encoding="utf-8")
        allowed = _allowed_tools(request)
        tools = dict.fromkeys(rule.partition("(")[0] for rule in allowed)  # a rule may be `Bash(npm *)`
        binary = executable.find()
        argv = [
            str(binary), "--print", "--verbose", "--output-format", "stream-json",
            "--include-partial-messages", "--no-session-persistence", *_equipment_flags(request),
            "--setting-sources", "", "--strict-mcp-config", "--settings", str(settings),
            "--model", request.agent.argument, "--json-schema", json.dumps(request.schema),
            "--max-turns", str(request.turns), "--max-budget-usd", f"{request.usd:.6f}",
            "--permission-mode", "dontAsk", f"--tools={','.join(tools)}", f"--allowedTools={','.join(allowed)}",
            *(["--append-system-prompt-file", str(notes)] if any(told) else []),
        ]  # fmt: skip
        readable = [settings, notes, rules, binary.resolve(), *access.read]
        return Launch(argv, HEADLESS | access.env, read=readable, write=access.write, split_stderr=True)

    def transcript(self, folder: Path) -> Transcript:
        return Stream(folder)


def _allowed_tools(request: Request) -> list[str]:
    """Every tool of a named server, unless `tools` picks among them."""
    own = request.tools
    servers = () if any(rule.startswith("mcp__") for rule in own) else request.mcp
    return [*own, *["Skill"] * bool(request.skills), *(f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', s)}" for s in servers)]


def _equipment_flags(request: Request) -> list[str]:
    flags = [f"--mcp-config={equipment.write_servers(request)}"] if request.mcp else []
    return [*flags, f"--plugin-dir={request.scratch / PLUGIN}" if request.skills else "--disable-slash-commands"]


def _hooks(request: Request, rules: Path, access: login.Access) -> dict[str, Any]:
    def on_edit(*argv: str) -> list[dict[str, Any]]:
        hook = {"type": "command", "command": shlex.join(argv), "timeout": after_edit.SECONDS + 60}
        return [{"matcher": "Bash|Edit|Write|NotebookEdit", "hooks": [hook]}]

    hooks = {"PreToolUse": on_edit(*command_for(deny.__name__), str(request.worktree), str(rules))}
    if request.checks_edits:
        no_keys = ["env", *(f"-u{name}" for name in access.env if redact.SECRET_NAME.search(name))]
        checks = [*command_for(after_edit.__name__), str(request.worktree), *request.after_edit]
        hooks["PostToolUse"] = on_edit(*no_keys, *checks)
    return {"hooks": hooks}
