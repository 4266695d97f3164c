"""What holds for all of a user's loops: the private env file, and the daily cap that it may set."""

import os
from functools import lru_cache
from io import StringIO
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
    values = _file_values()
    _loaded.update(values.keys() - os.environ.keys())  # so that a long `watch` takes up a rotated key
    os.environ.update({name: value for name, value in values.items() if name in _loaded})


def setting(name: str) -> str | None:
    """For what even a view needs, such as where the journal is."""
    return (os.environ[name] if name in os.environ else _file_values(name).get(name)) or None


def settings(prefix: str) -> dict[str, str]:
    return {name: value for name, value in (_file_values(prefix) | os.environ).items() if name.startswith(prefix)}


def _file_values(sought: str = "") -> dict[str, str]:
    """A view does not pay for parsing a file that lacks what it seeks."""
    path = env_file()
    if not path.is_file() or sought.encode() not in path.read_bytes():
        return {}
    if path.stat().st_mode & 0o077:
        raise UsageError(f"{path} holds secrets, and others may read it.", f"Run `chmod 600 {path}`.")
    return _parsed(path.read_text("utf-8-sig"))


@lru_cache(1)
def _parsed(text: str) -> dict[str, str]:
    from dotenv import dotenv_values

    values = {name: value or "" for name, value in dotenv_values(stream=StringIO(text), interpolate=False).items()}
    redact.remember([*redact.secrets_among(values), *(value for value in values.values() if "://" in value)])
    return values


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
