"""Programs that an agent runs on each tool call. Standard library only, so that they start fast."""

import os
import sys


def command_for(module: str) -> list[str]:
    """Call a module's `main` with no site-packages and nothing from the current folder."""
    return [sys.executable, "-IS", os.path.join(os.path.dirname(__file__), "start.py"), module]
