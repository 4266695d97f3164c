"""What holds for all of a user's loops: the private env file, and the daily cap that it may set."""

import os
from pathlib import Path

import platformdirs

from loopwright.core import redact
from loopwright.core.errors import UsageError

DAILY_USD = 100.0

_loaded: set[str] = set()


def env_file() -> Path:
    return Path(platformdirs.user_config_dir("loopwright")) / "env"


def load_env_file() -> None:
    """A scheduled pass has no shell to give it secrets. A variable that the process was given wins."""
    path = env_file()
    if not path.is_file():
        return
    if path.stat().st_mode & 0o077:
        raise UsageError(f"{path} holds secrets, and others may read it.", f"Run `chmod 600 {path}`.")
    from dotenv import dotenv_values

    values = {name: value or "" for name, value in dotenv_values(path, encoding="utf-8-sig", interpolate=False).items()}
    redact.remember([*redact.secrets_among(values), *(value for value in values.values() if "://" in value)])
    _loaded.update(values.keys() - os.environ.keys())  # so that a long `watch` takes up a rotated key
    os.environ.update({name: value for name, value in values.items() if name in _loaded})


def daily_usd() -> float:
    text = os.environ.get("LOOPWRIGHT_USD_PER_DAY") or str(DAILY_USD)
    try:
        if 0 < (usd := float(text.strip("$ "))) < float("inf"):
            return usd
    except ValueError:
        pass
    raise UsageError(f"LOOPWRIGHT_USD_PER_DAY should be an amount above zero (got {text!r}).")


def refuse_nesting() -> None:
    if "LOOPWRIGHT_SLOT" in os.environ or "LOOPWRIGHT_LOOP" in os.environ:
        raise UsageError("A loop cannot start another loop, and this command was started by one.")
