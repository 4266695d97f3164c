"""A loop's skills and MCP servers, laid out for one call. They are deleted with its scratch folder."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from loopwright.agents.base import Request
from loopwright.core import fleet, machine, redact
from loopwright.core.errors import LoopwrightError
from loopwright.core.text import one_line

REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
SKILLS = "# Skills\n\nWhere one of these fits the task, load it or read its file first, and follow it."


def copy_skills(request: Request, into: Path) -> Path:
    """Each entry is a folder with a SKILL.md, or a folder of such folders."""
    for entry in request.skills:
        folder = entry.parent if entry.name == "SKILL.md" else entry
        if not (found := [*folder.glob("SKILL.md")] or sorted(folder.glob("*/SKILL.md"))):
            raise LoopwrightError(f"`skills` names {entry}, which holds no SKILL.md.", "Name a skill's folder.")
        for skill in (file.parent for file in found):
            if (into / skill.name).exists():
                raise LoopwrightError(f"`skills` names two skills called {skill.name}.", "Rename one's folder.")
            shutil.copytree(skill, into / skill.name, symlinks=True)
    return into


def list_skills(request: Request, into: Path) -> str:
    """Copy them, and name them for the prompt.

    Claude Code's own list is an attachment, and those are off. The others would search the repository's skills too.
    """
    files = sorted(copy_skills(request, into).glob("*/SKILL.md"))
    if linked := [file.parent.name for file in files if file.is_symlink()]:  # it would be read unconfined
        raise LoopwrightError(
            f"The SKILL.md of the skill {linked[0]} is a link.", "Name the folder that holds the file."
        )
    heads = ((file, file.read_text("utf-8-sig", "replace").removeprefix("---").partition("\n---")[0]) for file in files)
    return "\n".join([SKILLS, *(f"- {file}: {one_line(head, 1200)}" for file, head in heads)]) if files else ""


def servers(request: Request) -> dict[str, dict[str, Any]]:
    """`${NAME}` is filled in here, so that it reaches its server and is not in the agent's own environment."""
    return {name: _filled(name, each) for name, each in request.mcp.items()}


def write_servers(request: Request) -> Path:
    path = request.scratch / "mcp.json"
    path.touch(mode=0o600)
    path.write_text(json.dumps({"mcpServers": servers(request)}))
    return path


def _filled(server: str, value: Any) -> Any:
    def look_up(reference: re.Match[str]) -> str:
        name, default = reference.groups()
        if fleet.PRIVATE.fullmatch(name):
            raise LoopwrightError(f"The MCP server {server} may not have ${name}.", "Give it a login of its own.")
        if (found := os.environ.get(name) or default) is None:
            raise LoopwrightError(
                f"The MCP server {server} needs ${name}, which is not set.",
                f"Export it, or add it to {machine.env_file()}.",
            )
        if found != default and not found.startswith(("/", "~")):
            redact.remember([found])
        return str(found)

    if isinstance(value, dict):
        return {key: _filled(server, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(server, item) for item in value]
    return REFERENCE.sub(look_up, value) if isinstance(value, str) else value
