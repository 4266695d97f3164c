"""The agent programs, one file each. They register under the entry point group `loopwright.agents`."""

from functools import cache
from importlib.metadata import entry_points

from loopwright.agents.base import Program
from loopwright.core.errors import UsageError


@cache
def program(name: str) -> Program:
    known = entry_points(group="loopwright.agents")
    if name not in known.names:
        raise UsageError(
            f"There is no agent {name!r}; there are {', '.join(sorted(known.names))}.",
            "Write `claude`, `claude:MODEL`, or `cmd:COMMAND` for any other program.",
        )
    found: Program = known[name].load()()
    return found
