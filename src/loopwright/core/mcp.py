"""The `mcp` key: servers in Claude Code's format. They are stored with each run, so they may hold no secret."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from loopwright.core.documents import LARGEST_SETTINGS, Document, Location, Mistake, text_of
from loopwright.core.errors import UsageError
from loopwright.core.redact import SECRET_NAME, URL_PASSWORD, name_secret

VARIABLE = re.compile(r"\$\{\w+(?::-([^}]*))?\}")
CREDENTIAL = re.compile(r"AUTHORIZATION|COOKIE|(^|_)(AUTH|PASS|PWD)$", re.I)
HARMLESS = re.compile(r"(bearer|basic|token)?\s*|\d{1,6}|true|false|(/|~/|\./).*|https?://[^/]*/?", re.I)
ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]+)(?:=|: ?)([^&;]*)")


def resolved(document: Document, checkout: Path) -> tuple[Document, list[Mistake]]:
    """The document with its servers written out, and what is wrong with them."""
    if (servers := document.data.get("mcp")) is None:
        return document, []
    origin, problems = "", []
    if isinstance(servers, str):
        origin = f"(in {servers}) "
        try:
            servers = json.loads(
                text_of(servers, (checkout / Path(servers).expanduser()).read_bytes(), LARGEST_SETTINGS)
            )
        except (OSError, ValueError, RuntimeError, UsageError) as error:
            cause = str(getattr(error, "strerror", error)).rstrip(".")
            servers, problems = {}, [document.mistake(["mcp"], f"names {servers}, which is no JSON file: {cause}.")]
    if isinstance(servers, dict):
        servers = servers.get("mcpServers", servers)
    problems += [document.mistake(["mcp", *where], origin + cause) for where, cause in _problems(servers)]
    return replace(document, data=document.data | {"mcp": {} if problems else servers}), problems


def _problems(servers: Any) -> Iterator[tuple[Location, str]]:
    if not isinstance(servers, dict):
        yield [], "should be a map of servers, or the path of a JSON file that holds one."
        return
    for name, server in servers.items():
        if not isinstance(server, dict) or not (server.get("command") or server.get("url")):
            yield [name], "should be a map with a `command` or a `url`."
            continue
        for where in _secrets(server, [name], ""):
            yield where, "would store a secret with the run: export it, and write ${NAME} here."


def _secrets(value: Any, where: Location, name: str) -> Iterator[Location]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets(item, [*where, key], key)
    elif isinstance(value, list):
        for index, (before, item) in enumerate(zip(["", *value], value, strict=False)):
            is_flag_value = re.fullmatch(r"-[\w-]+", str(before)) and not str(item).startswith("-")
            yield from _secrets(item, [*where, index], before if is_flag_value else "")
    elif value is not None:
        literal = VARIABLE.sub(r"\1", str(value))
        named = [(name, literal), *ASSIGNMENT.findall(literal)]
        if name_secret(literal) or URL_PASSWORD.search(literal) or any(_is_secret(*pair) for pair in named):
            yield where


def _is_secret(name: str, literal: str) -> bool:
    name = str(name).replace("-", "_")
    return bool(SECRET_NAME.search(name) or CREDENTIAL.search(name)) and not HARMLESS.fullmatch(literal)
