"""`cmd:COMMAND`: any program as an agent. What it prints is logged and never interpreted."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loopwright.agents import base, equipment
from loopwright.agents.base import Program, Request, Transcript
from loopwright.core.errors import UsageError
from loopwright.core.loop import Agent
from loopwright.core.records import Reply
from loopwright.core.text import one_line
from loopwright.process.launch import CANNOT_START, Exit, Launch, Output, shell

GRACE_AFTER_RESULT = 10


class Command(Program):
    reviews_by_default = False

    def require(self, agent: Agent) -> None:
        if not agent.argument:
            raise UsageError("`cmd:` needs a command.", "For example: --maker 'cmd:./my-agent.sh'.")

    def launch(self, request: Request) -> Launch:
        env = {
            "LOOPWRIGHT_ROLE": request.role,
            "LOOPWRIGHT_ATTEMPT": str(request.attempt),
            "LOOPWRIGHT_RESULT": str(request.scratch / "result.json"),
            "LOOPWRIGHT_USD": f"{request.usd:g}",
            "LOOPWRIGHT_TURNS": str(request.turns),
        }
        if request.role == "member":
            env["LOOPWRIGHT_MEMBER"] = request.agent.name
        if request.skills:
            env["LOOPWRIGHT_SKILLS"] = str(equipment.copy_skills(request, request.scratch / "skills"))
        if request.mcp:
            env["LOOPWRIGHT_MCP"] = str(equipment.write_servers(request))
        return Launch(shell(request.agent.argument), env)

    def transcript(self, folder: Path) -> Transcript:
        return ResultFile(folder)

    def how_to_answer(self, schema: Mapping[str, Any]) -> str:
        return f"Write your answer as JSON to the file that $LOOPWRIGHT_RESULT names: {json.dumps(schema)}"


class ResultFile(Transcript):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.path = base.scratch_of(folder) / "result.json"
        self.output = Output(folder)
        self.lingered = False

    def spent_usd(self) -> float:
        return base.as_cost((base.read_object(self.path) or {}).get("cost_usd")) or 0.0

    def is_over(self) -> bool:
        # A file that holds only a cost is a running total, not an answer.
        if (base.read_object(self.path) or {}).keys() - {"cost_usd"}:
            written = max(path.lstat().st_mtime for path in (self.path, self.output.log))
            self.lingered = time.time() - written > GRACE_AFTER_RESULT
        return self.lingered

    def reply(self, ended: Exit) -> Reply:
        result = base.read_object(self.path)
        cost = base.as_cost(result.pop("cost_usd", None)) if result else None
        reply = Reply("finished") if self.lingered else base.cut_short(ended) or self._exited(ended.code)
        if reply.ending != "stopped":
            reply = _refusal(result or {}) or reply
        reply.result = result
        reply.cost_usd, reply.cost_basis = (0.0, "unmetered") if cost is None else (cost, "reported")
        return reply

    def _exited(self, code: int | None) -> Reply:
        if code == 0:
            return Reply("finished")
        said = f"the command exited {code}: {one_line(self.output.tail(300), 300) or 'it printed nothing'}"
        if code in CANNOT_START:
            return Reply("unable", said, "It runs in a worktree: give an absolute path, or one on PATH.")
        return Reply("failed", said)


def _refusal(result: Mapping[str, Any]) -> Reply | None:
    """What the command says of its provider, whatever its exit code."""
    if why := result.get("login_failed"):
        said = "its login failed" + (f": {one_line(why, 300)}" if isinstance(why, str) else "")
        return Reply("unable", said, "Log it in again.", is_login=True)
    if isinstance(limit := result.get("usage_limit"), dict):
        return Reply("usage_limit", resets_at=base.as_time(limit.get("resets_at")))
    return Reply("usage_limit") if limit else None
