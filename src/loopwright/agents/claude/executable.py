"""Where Claude Code is: on PATH, or inside the `claude` extra."""

import importlib.util
import os
import shlex
import shutil
from pathlib import Path

from loopwright.core.errors import LoopwrightError


def find() -> Path:
    if found := shutil.which("claude"):
        return Path(os.path.abspath(found))
    if bundled := _bundled():
        return bundled
    raise LoopwrightError(
        "Claude Code is not installed.",
        "Put `claude` on PATH, install Loopwright with its `claude` extra, or pass --maker 'cmd:COMMAND'.",
    )


def as_typed() -> str:
    """What a person types to start it. The extra puts nothing on PATH."""
    return "claude" if shutil.which("claude") else shlex.quote(str(_bundled() or "claude"))


def _bundled() -> Path | None:
    sdk = importlib.util.find_spec("claude_agent_sdk")
    path = Path(sdk.origin).with_name("_bundled") / "claude" if sdk and sdk.origin else None
    return path if path and path.exists() else None
