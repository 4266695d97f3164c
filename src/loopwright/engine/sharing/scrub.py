"""What stays on the machine: secrets, its paths, and what checks, commands and agents printed.

Scrubbing what is already scrubbed changes nothing, or two machines would never agree.
"""

import hashlib
import re
from typing import Any

from loopwright.core.records import Item
from loopwright.workspace import privacy
from loopwright.workspace.repo import Repo

POLICY = (
    "name", "instruction", "autonomy", "base", "publish", "state", "limits", "confirm", "deny", "may_edit",
    "auto_merge", "propose",
)  # fmt: skip
"""Of a run's settings. Commands never travel: a machine runs only those of its own loop file."""
IDENTITIES = ("key", "item", "after", "handled", "version", "deny", "may_edit", "auto_merge")
"""Left as they are: to change one would make other work of it, or another rule."""
WITH_OUTPUT = re.compile(r"red$|ci\b")
"""The keys of the items whose body is a log."""
LEFT_OUT = "(It stayed on the machine that read it.)"
HASHED = "sha256:"


class Scrubber:
    def __init__(self, repo: Repo) -> None:
        self._text = privacy.scrubber(repo)

    def __call__(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: each if key in IDENTITIES else self(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self(each) for each in value]
        return self._text(value) if isinstance(value, str) else value


def first_line(text: str) -> str:
    """What follows it in an error is some program's output."""
    return re.sub(r"(the command exited -?\d+): .*", r"\1.", text.partition("\n")[0])


def item(stored: dict[str, Any]) -> dict[str, Any]:
    """Its fingerprint is pinned, so that scrubbing its text does not make it new work."""
    whole = Item(stored["key"], stored["title"], stored.get("body", ""), stored.get("fields", {}))
    holds_logs = WITH_OUTPUT.match(whole.key) or (stored.get("pull") and not stored.get("head"))
    body, asks = LEFT_OUT if holds_logs else whole.body, dict(stored.get("asks", {}))
    for name in filter(WITH_OUTPUT.match, asks):  # a red check: its name and address, and then its log
        body, asks[name] = body.replace(asks[name], first_line(asks[name])), first_line(asks[name])
    return stored | {"body": body, "asks": asks, "version": stored.get("version") or whole.fingerprint}


def reply(stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {"message": stored["ending"] * (stored["ending"] != "finished"), "denials": []}


def document(kind: str, body: Any) -> Any:
    if kind == "loop":
        return {key: body[key] for key in POLICY if key in body}
    if kind == "task":
        items = {key: [item(each) for each in body[key]] for key in ("items", "resolved")}
        return body | items | {"context": body["context"] and LEFT_OUT, "memory": "", "lessons": []}
    if kind == "attempt":
        return body | {"note": first_line(body["note"]), "evidence": _evidence(body["evidence"])}
    return body


def _evidence(stored: dict[str, Any] | None) -> dict[str, Any] | None:
    if not stored:
        return None
    if (signature := stored["signature"]) and not signature.startswith(HASHED):
        signature = HASHED + hashlib.sha256(ascii(signature).encode()).hexdigest()[:16]
    return stored | {"feedback": "", "signature": signature, "approvable": _evidence(stored["approvable"])}
