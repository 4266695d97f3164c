"""The agent programs, one file each. They register under the entry point group `loopwright.agents`."""

from functools import cache
from importlib.metadata import entry_points

from loopwright.agents.base import Program
from loopwright.core.errors import UsageError

MEND = "Mend or update the package that provides it."


@cache
def program(name: str) -> Program:
    known = entry_points(group="loopwright.agents")
    if name not in known.names:
        raise UsageError(
            f"There is no agent {name!r}; there are {', '.join(sorted(known.names))}.",
            "Write one of them, as in `claude` or `claude:MODEL`, or `cmd:COMMAND` for any other program.",
        )
    try:
        found = known[name].load()()
    except Exception as error:  # it is another package's code
        raise UsageError(f"The agent {name!r} cannot be loaded from {known[name].value}: {error!r}.", MEND) from None
    if not isinstance(found, Program):
        raise UsageError(f"The agent {name!r}, {known[name].value}, is no `loopwright.agents.base.Program`.", MEND)
    return found
