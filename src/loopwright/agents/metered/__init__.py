"""What Codex, Gemini CLI and OpenCode share. They count tokens but keep no budget, so the runner prices and stops them.

Each call gets a home folder of its own for the program, holding only what Loopwright wrote or lent.
"""

import json
import os
import shlex
import shutil
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from loopwright.agents import equipment, prices
from loopwright.agents.base import Program, Request
from loopwright.agents.metered.meter import DENIALS, Terms, home_of
from loopwright.core import kit, redact
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Agent
from loopwright.hooks import after_edit, command_for, other_agents
from loopwright.process.launch import Launch


class Metered(Program):
    name: ClassVar[str]
    package: ClassVar[str]
    """On npm."""
    tool_names: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """Its own tools, for each name that `tools` may hold."""

    @abstractmethod
    def model(self, agent: Agent) -> tuple[str, str]:
        """The provider whose price list applies, and the model."""

    @abstractmethod
    def command(self, request: Request, home: Path) -> Launch:
        """Fill the home folder, and give the arguments and variables."""

    def require(self, agent: Agent) -> None:
        self.executable()
        if unknown := [tool for tool in agent.tools if tool not in self.tool_names]:
            known = ", ".join(self.tool_names)
            remedy = f"Choose among {known}." if known else f"Remove `tools`: {self.name} has no choice of them."
            raise UsageError(f"`tools` names {unknown[0]}, which {self.name} cannot be held to.", remedy)
        prices.require(*self.model(agent))

    def launch(self, request: Request) -> Launch:
        self.require(request.agent)  # a resumed run may have lost its price
        Terms(*self.model(request.agent), request.usd, request.turns, prices.given()).save(request.folder)
        home_of(request.folder).mkdir(mode=0o700)
        prompt = request.folder / "prompt.md"
        parts = [
            request.project_notes,
            equipment.list_skills(request, skills_folder(request)),
            prompt.read_text("utf-8"),
        ]
        prompt.write_text("\n\n".join(filter(None, parts)), "utf-8")
        command, executable = self.command(request, home_of(request.folder)), self.executable()
        redact.remember(redact.secrets_among(command.env))
        rules = {
            "worktree": str(request.worktree),
            "deny": kit.deny_rules(request.deny),
            "denials": str(request.scratch / DENIALS),
            "after_edit": request.after_edit,
            "keys": [name for name in command.env if redact.SECRET_NAME.search(name)],
        }
        _hook_file(request).write_text(json.dumps(rules))
        read = [*command.read, executable.resolve(), _hook_file(request)]
        return replace(command, argv=[str(executable), *command.argv], read=read, split_stderr=True, needs_pulse=True)

    def how_to_answer(self, schema: Mapping[str, Any]) -> str:
        return f"Your last message must be one JSON object of this schema, and nothing else: {json.dumps(schema)}"

    def executable(self) -> Path:
        if found := shutil.which(self.name):
            return Path(os.path.abspath(found))
        raise LoopwrightError(f"`{self.name}` is not on PATH.", f"Install it: npm install -g {self.package}")

    def tools(self, request: Request) -> list[str]:
        wanted = [*request.tools, *["Read"] * bool(request.skills)]
        return list(dict.fromkeys(own for tool in wanted for own in self.tool_names[tool]))

    def servers(self, request: Request, transports: tuple[str, ...]) -> dict[str, dict[str, Any]]:
        """Each has a `type`, and then `command`, `args` and `env`, or `url` and `headers`."""
        found = {}
        for name, server in equipment.servers(request).items():
            kind = server.get("type") or ("stdio" if "command" in server else "http")
            usual = {"command": "", "args": [], "env": {}} if kind == "stdio" else {"url": "", "headers": {}}
            if odd := [f"`type: {kind}`"] * (kind not in transports) + sorted(server.keys() - {"type", *usual}):
                raise UsageError(
                    f"The MCP server {name} has {odd[0]}, which {self.name} cannot be given.", "Remove it."
                )
            found[name] = usual | server | {"type": kind}
        return found


def hook_commands(request: Request, before: str, after: str) -> dict[str, list[str]]:
    """By the program's own names for the two events."""
    events = [before, after] if request.checks_edits else [before]
    return {event: [*command_for(other_agents.__name__), event, str(_hook_file(request))] for event in events}


def hook_settings(request: Request, before: str, after: str, ticks_a_second: int) -> dict[str, Any]:
    shared = {"type": "command", "timeout": (after_edit.SECONDS + 60) * ticks_a_second}
    return {
        event: [{"matcher": other_agents.TOOLS, "hooks": [shared | {"command": shlex.join(command)}]}]
        for event, command in hook_commands(request, before, after).items()
    }


def _hook_file(request: Request) -> Path:
    return request.folder / "hook.json"


def skills_folder(request: Request) -> Path:
    return request.scratch / "skills"
