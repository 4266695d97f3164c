"""Where Loopwright keeps its state: always outside the user's checkout."""

import os
from pathlib import Path

import platformdirs


def state_home() -> Path:
    chosen = os.environ.get("LOOPWRIGHT_HOME")
    return Path(chosen or platformdirs.user_state_dir("loopwright")).expanduser().resolve()


def run_folder(run: str) -> Path:
    """A run's prompts, transcripts and check logs."""
    return state_home() / "runs" / run
