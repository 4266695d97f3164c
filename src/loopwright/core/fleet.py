"""Whether this machine is part of a fleet. Two variables say so, and a laptop sets neither."""

import os
import re
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from urllib.parse import urlsplit

from loopwright.core import machine
from loopwright.core.errors import UsageError, missing_extra

DATABASE, TEMPORAL = "LOOPWRIGHT_DATABASE_URL", "TEMPORAL_ADDRESS"
PRIVATE = re.compile(rf"{DATABASE}|TEMPORAL_(API_KEY|TLS_CLIENT_KEY_\w+|GRPC_META_\w+)")
"""Whoever has these can make workers run code, so no loop can pass them on."""
RUNS, PASSES = "loopwright-runs", "loopwright-passes"
"""The names of the workflows, and of their task queues. Apart, so that waiting passes cannot starve their runs."""


def database_url() -> str | None:
    if url := machine.setting(DATABASE):
        _require_extra()
    return url


@cache
def _require_extra() -> None:
    if not all(map(find_spec, ("psycopg", "psycopg_pool", "temporalio"))):
        raise missing_extra("fleet", DATABASE)


def has_workers() -> bool:
    return bool(database_url() and machine.setting(TEMPORAL))


def require_workers() -> None:
    if not has_workers():
        missing = " and ".join(name for name in (DATABASE, TEMPORAL) if not machine.setting(name))
        raise UsageError("No fleet is set up here.", f"Set {missing}; see docs/fleet.md.")


def without_keys(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not PRIVATE.fullmatch(name)}


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl() if parts.scheme.startswith("http") else url


def name_of_remote(url: str) -> str:
    """The same for a repository's HTTPS and SSH addresses."""
    if os.path.isabs(url := url.removeprefix("file://")):
        return os.path.normpath(url)
    found = re.fullmatch(r"(?:\w+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.*?)(?:\.git)?/*", url)
    return f"{found[1]}/{found[2]}".lower() if found else url
