"""Fill in what a loop leaves to be worked out: its agents, their prompts, its checks and who pays."""

import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from loopwright import agents
from loopwright.core.errors import UsageError
from loopwright.core.loop import MAKER, Agent, Check, Loop
from loopwright.core.records import Role
from loopwright.discover import checks
from loopwright.engine import functions
from loopwright.workspace.leftovers import Leftovers
from loopwright.workspace.repo import Repo

LONGEST_SPEC = 60_000
SPEC_NAME = r"\S+\.(md|txt|rst)"


def cast(loop: Loop) -> list[Agent]:
    return [loop.maker, *filter(None, [loop.fixer]), *(loop.reviewers or ()), *(loop.team.members if loop.team else ())]


def with_agents(loop: Loop, checkout: Path, reports: bool = False) -> Loop:
    """Fill in each role's default, read the prompt files, and settle the billing mode."""
    program = agents.program(loop.maker.program)
    has_models = bool(program.default_models)
    stand_in = Agent(loop.maker.program if has_models else loop.maker.agent, read=loop.maker.read)
    reviewers = loop.reviewers if loop.reviewers is not None else (stand_in,) * program.reviews_by_default

    def settled(agent: Agent, role: Role) -> Agent:
        model = agents.program(agent.program).default_models.get(role)
        name = f"{agent.program}:{model}" if model and not agent.argument else agent.agent
        file = _prompt_file(agent, checkout)
        prompt = read_spec(file, f"{agent.prompt}, the file for `{agent.name or role}`,") if file else agent.prompt
        script = [str(functions.agent_script(agent.argument, checkout))] if agent.program == "python" else []
        return replace(agent, agent=name, prompt=prompt, read=(*agent.read, *script))

    for agent in cast(loop):
        if file := _prompt_file(agent, checkout):
            loop = protecting(loop, checkout, file)

    loop = replace(
        loop,
        maker=settled(loop.maker, "maker"),
        fixer=settled(loop.fixer or stand_in, "fixer"),
        reviewers=tuple(settled(reviewer, "reviewer") for reviewer in reviewers),
    )
    if reports:
        loop = replace(loop, fixer=None, reviewers=(), team=None)
    if loop.team:
        members = (replace(each, agent=loop.maker.agent) if each.agent == MAKER else each for each in loop.team.members)
        loop = replace(loop, team=replace(loop.team, members=tuple(settled(member, "maker") for member in members)))
    # Where they differ, the run has no mode: each agent keeps its own, and every dollar counts as real.
    payers = [agents.program(agent.program).billing(loop.billing) for agent in cast(loop)]
    modes = {mode for mode, how in payers if mode or how}
    return replace(loop, billing=modes.pop() if len(modes) == 1 else None)


def with_checks(loop: Loop, repo: Repo, base: str, folder: Path) -> Loop:
    Leftovers(repo).matching(loop.copy)
    below = str(folder.resolve().relative_to(repo.root)) if folder.resolve() != repo.root else ""
    project = below and checks.project_around(below, repo.files(base))  # an idle pass lists no large tree

    def placed(named: tuple[Check, ...]) -> tuple[Check, ...]:
        return tuple(replace(check, folder=check.folder or project) for check in named)

    found = tuple(checks.detect(repo.root, repo.files(base), project)) if loop.checks is None else placed(loop.checks)
    return _with_functions(replace(loop, checks=found, holdout=placed(loop.holdout)), repo, base)


def _with_functions(loop: Loop, repo: Repo, base: str) -> Loop:
    """A `python:` check becomes the script that calls it. No agent may edit the module of a function in use."""
    if any(check.command.startswith(functions.PREFIX) for check in loop.holdout):
        raise UsageError("A `python:` check cannot be held out, since agents may read it.", "Name a command.")
    names, settled = [agent.argument for agent in cast(loop) if agent.program == "python"], []
    for check in loop.checks or ():
        if check.command.startswith(functions.PREFIX):
            names.append(check.command.removeprefix(functions.PREFIX).strip())
            script = str(functions.check_script(names[-1], repo, base))
            loop = replace(loop, sandbox=replace(loop.sandbox, read=(*loop.sandbox.read, script)))
            check = replace(check, command=shlex.quote(script))
        settled.append(check)
    for name in dict.fromkeys(names):
        loop = protecting(loop, repo.root, functions.locate(name, repo.root))
    return replace(loop, checks=tuple(settled))


def require_judges(loop: Loop) -> None:
    if not loop.checks and not loop.reviewers:
        raise UsageError("With no check and no reviewer, nothing could judge the work.", "Name a check or a reviewer.")


def protecting(loop: Loop, checkout: Path, spec: Path) -> Loop:
    """No agent may edit the spec that it is judged by."""
    if (path := os.path.relpath(spec, checkout)).startswith("../"):
        return loop
    return replace(loop, deny=(*loop.deny, "/" + re.sub(r"([*?\[\\])", r"\\\1", path)))


def read_spec(path: Path, name: str) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except FileNotFoundError:
        raise UsageError(f"{name} does not exist.", "Write it, or mend its name.") from None
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{name} cannot be read: {error}.", "It must be a text file, saved as UTF-8.") from None
    if not text.strip():
        raise UsageError(f"{name} is empty.", "Say in it what is wanted.")
    if len(text) > LONGEST_SPEC:
        raise UsageError(f"{name} is longer than {LONGEST_SPEC:,} characters.", "Split it, or move detail elsewhere.")
    return text


def _prompt_file(agent: Agent, checkout: Path) -> Path | None:
    """A prompt is its own text, or the name of a file."""
    path = checkout / agent.prompt
    return path if re.fullmatch(SPEC_NAME, agent.prompt) or os.path.isfile(path) else None
