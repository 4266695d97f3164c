"""Could these loops run in this process's environment? No model is called and nothing is sent."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopwright import agents
from loopwright.api.opening import open_for_work
from loopwright.core import fleet, loop_file
from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Loop
from loopwright.core.text import plain
from loopwright.deliver import landing
from loopwright.engine import settle

ROUTING = (
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
)
"""Without one that the user's shell has, a key would go to another provider than it was meant for."""
FLEET = (fleet.DATABASE, fleet.TEMPORAL)
"""Without these, its passes would keep a journal of their own, and do every item again."""
NO_LOGIN = "no Claude login was found"
VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
FIRST_PROGRAM = re.compile(r"\s*([\w./+-]+)(?:\s|$)")


def rehearse(folder: Path, names: Sequence[str], routed: Sequence[str]) -> tuple[list[str], list[str]]:
    """The problems, and who would pay."""
    repo = open_for_work(folder)[1]
    root, problems, notes = repo.root, [], []
    for name in names:
        try:
            loop = loop_file.load(root, name)
            problems += [f"{name}: {problem}" for problem in unset_variables(loop)]
            loop = settle.with_agents(loop, root, reports=loop.autonomy == "L1")
            problems += [f"{name}: {problem}" for problem in missing_programs(loop, root)]
            for agent in settle.cast(loop):
                program = agents.program(agent.program)
                program.require(agent)
                if payer := program.billing(loop.billing)[1]:
                    notes.append(f"{name}: {payer}.")
                if payer.startswith(NO_LOGIN):
                    problems.append(f"{name}: {payer}. Log in, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN.")
            needed = [v for v in routed if v in FLEET or any(agent.program == "claude" for agent in settle.cast(loop))]
            problems += [f"{name}: {v} is set in your shell only." for v in needed if v not in os.environ]
            landing.fetch(repo, landing.base_branch(repo, loop.base))  # a job has no ssh agent of this shell's
        except LoopwrightError as error:
            problems.append(f"{name}: {error}")
    return list(dict.fromkeys(map(plain, problems))), list(dict.fromkeys(map(plain, notes)))


def unset_variables(loop: Loop) -> Iterator[str]:
    needed = {"notify": VARIABLE.findall(" ".join(loop.notify)), "env": [each for each in loop.env if "=" not in each]}
    for key, names in needed.items():
        yield from (f"{name}, which `{key}` names, is not set." for name in names if not os.environ.get(name))


def missing_programs(loop: Loop, root: Path) -> Iterator[str]:
    commands = [agent.argument for agent in settle.cast(loop) if agent.program == "cmd"]
    for command in (*commands, *loop.context, *(source.command for source in loop.discover)):
        if first := FIRST_PROGRAM.match(command):
            asked = ["/bin/sh", "-c", 'command -v "$1"', "sh", first[1]]
            if subprocess.run(asked, cwd=root, capture_output=True).returncode:
                yield f"`{first[1]}` is not found. Put it on PATH, or give its absolute path."
