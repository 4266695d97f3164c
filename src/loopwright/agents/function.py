"""`python:pkg.module:function`: a command agent whose command is the script that the run froze for the function."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from loopwright.agents.base import Request
from loopwright.agents.command import Command
from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Agent
from loopwright.process.launch import Launch


class Function(Command):
    def require(self, agent: Agent) -> None:
        _script(agent)

    def launch(self, request: Request) -> Launch:
        command = f"cmd:exec {shlex.quote(str(_script(request.agent)))}"
        return super().launch(replace(request, agent=replace(request.agent, agent=command)))

    def how_to_answer(self, schema: Mapping[str, Any]) -> str:
        return f"Give your answer as a JSON object: {json.dumps(schema)}"


def _script(agent: Agent) -> Path:
    """It is the last of the paths that the agent was granted."""
    if agent.read and (script := Path(agent.read[-1])).name == agent.argument and script.is_file():
        return script
    raise LoopwrightError(f"This machine has no copy of `{agent.agent}` for the run.", "Start the run again here.")
