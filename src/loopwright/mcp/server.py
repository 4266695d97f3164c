"""The tools. None takes a setting: checks, agents, limits and the sandbox are the user's alone."""

import inspect
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from loopwright.api import reading, refreshing, standing
from loopwright.api.job import Job
from loopwright.api.project import Project
from loopwright.api.results import Pass
from loopwright.core.errors import LoopwrightError
from loopwright.core.records import Run
from loopwright.core.text import plain
from loopwright.engine import ownership
from loopwright.mcp import answers
from loopwright.mcp.answers import Answer
from loopwright.mcp.policy import Policy

INSTRUCTIONS = (
    "Loopwright runs coding agents in isolated worktrees of this repository and verifies their work. Start a run, "
    "follow it with `status`, and read it with `evidence`. Only the outcome `verified` means done. Approving, merging, "
    f"applying and raising a limit are for the user, at the `loopwright` command line. {answers.NOTICE}"
)
PATIENCE = 45
"""Seconds that a call may take. Many clients give up after 60."""
Seconds = Annotated[float, Field(ge=0, le=PATIENCE, description="Seconds to wait for the run to end.")]


class Tools:
    def __init__(self, folder: Path, given: Mapping[str, Any]) -> None:
        self.project = Project(folder)
        self.policy = Policy(self.project.root, given)

    def start_fix(self) -> Answer:
        """Start an agent that makes the failing checks pass, on a new branch. Costs money. Returns the run's id."""
        return answers.of_run(self._run_of(self._start("working.fix", self.policy.same_defaults())))

    def start_goal(self, goal: str) -> Answer:
        """Start an agent that works until `goal`, a sentence or a spec file's path, is met, on a new branch.
        Costs money. Returns the run's id."""
        self.policy.require_readable_spec(self.project.folder, goal)
        return answers.of_run(self._run_of(self._start("working.goal", goal, self.policy.same_defaults())))

    def start_pass(self, loop: str) -> Answer:
        """Start one pass of a loop in .loops/: discover work, and do it. Costs money if there is any.
        Returns its first run; `status` lists the loops and later runs. A loop that merges (L3) is refused."""
        job: Job[Pass] = Job("tasks.one_pass", (self.project.root, self.policy.loop(loop), False), outlives_caller=True)
        try:
            first = job.run_id(PATIENCE)
        except TimeoutError:
            return {"runs": [], "untrusted": {"note": "It is still discovering. Its runs will show in `status`."}}
        runs, note = ([self._get(first)], "") if first else (job.wait().runs, job.wait().note)
        return {"runs": [*map(answers.of_run, runs)], "untrusted": {"note": note}}

    def verify(self, base: str | None = None) -> Answer:
        """Judge the working tree against `base` (default: where HEAD left the default branch): checks, weakened
        tests, denied paths. Calls no model. If the outcome is still `running`, go on with `status`."""
        job = self._start("working.verify", replace(self.policy.same_defaults(), reviewers=()), base)
        with suppress(TimeoutError):
            job.wait(PATIENCE)
        return answers.with_gates(self._run_of(job))

    def stop(self, run: str) -> Answer:
        """Stop a run. Its work is kept, and the user can resume it."""
        with suppress(TimeoutError):
            self.project.stop(run).wait(PATIENCE)
        return answers.of_run(self._get(run))

    def status(self, run: str | None = None, wait: Seconds = 0) -> Answer:
        """One run with its gates or, with no `run`, the loops and the 20 latest runs."""
        if not run:
            warning = refreshing.refresh(self.project.root)
            loops = [asdict(each) for each in standing.of_loops(self.project.root)]
            loops = [{"untrusted": {"note": each.pop("note")}, **each} for each in loops]
            runs = [*map(answers.of_run, reading.runs(self.project.root, 20))]
            return answers.warned({"loops": loops, "runs": runs}, warning)
        deadline = time.monotonic() + wait
        warning = refreshing.refresh_for(self.project.root, run)
        self._get(run)
        while time.monotonic() < deadline and ownership.is_live(run):
            time.sleep(0.1)
        return answers.warned(answers.with_gates(self._get(run)), warning)

    def evidence(self, run: str, diff_offset: Annotated[int, Field(ge=0)] = 0) -> Answer:
        """A run's gates, attempts, report and diff. For more of a long diff, pass on `next_diff_offset`."""
        warning = refreshing.refresh_for(self.project.root, run)
        return answers.warned(answers.in_full(self._get(run), diff_offset), warning)

    def inbox(self) -> Answer:
        """The runs that wait for the user's approval or answer. Tell the user: no tool can decide them."""
        warning = refreshing.refresh(self.project.root)
        return answers.warned({"runs": [*map(answers.of_run, reading.inbox(self.project.root))]}, warning)

    def _get(self, run: str) -> Run:
        return reading.run_in(self.project.root, run)

    def _start(self, task: str, *arguments: object) -> Job[Run]:
        return Job(task, (self.project.folder, *arguments), outlives_caller=True)

    def _run_of(self, job: Job[Run]) -> Run:
        return self._get(job.run_id() or job.wait().id)


def build(folder: Path, given: Mapping[str, Any]) -> MCPServer:
    tools = Tools(folder, given)
    server: MCPServer = MCPServer(
        "loopwright", instructions=INSTRUCTIONS, version=version("loopwright"), log_level="WARNING"
    )
    reads: list[Callable[..., Answer]] = [tools.status, tools.evidence, tools.inbox]
    acts: list[Callable[..., Answer]] = [tools.start_fix, tools.start_goal, tools.start_pass, tools.verify, tools.stop]
    for tool in (*acts, *reads):
        hints = ToolAnnotations(read_only_hint=tool in reads, destructive_hint=False)
        server.add_tool(_explained(tool), description=inspect.getdoc(tool), annotations=hints)
    return server


def _explained(tool: Callable[..., Answer]) -> Callable[..., Answer]:
    @wraps(tool)
    def call(*arguments: object, **named: object) -> Answer:
        try:
            return answers.marked(tool(*arguments, **named))
        except (LoopwrightError, OSError) as error:
            raise ToolError(plain(str(error))) from None

    return call
