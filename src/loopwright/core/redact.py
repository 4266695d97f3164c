"""Find and blank out secrets, by known value and by shape. Standard library only: the guardian and hooks use it."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from typing import Any

MARK = "[redacted]"
SHORTEST_SECRET = 8
DEEPEST = 20
# A development password such as `postgres` is blanked in logs, but code that holds the word leaks nothing.
PLAIN_WORD = r"[a-z]{,15}"
SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(API)?KEY($|_)|WEBHOOK|_PAT$|_DSN$", re.I)


class Shape:
    """A pattern that starts with a literal. It is compiled only for a text that holds the literal, as few do."""

    def __init__(self, start: str, rest: str) -> None:
        self.start, self.pattern = start, start + rest

    def search(self, text: str) -> bool:
        return self.start in text and bool(re.search(self.pattern, text))

    def sub(self, replacement: str, text: str) -> str:
        return re.sub(self.pattern, replacement, text) if self.start in text else text


# None matches a quote, so a redacted line of JSON is still JSON.
SHAPES = {
    "an Anthropic key": Shape("sk-ant-", r"[\w-]{16,}"),
    "an OpenAI key": Shape("sk-", r"(?:proj|svcacct)-[\w-]{20,}"),
    "a GitHub token": Shape("gh", r"[pousr]_[A-Za-z0-9]{30,}"),
    "a fine-grained GitHub token": Shape("github_pat_", r"\w{40,}"),
    "a GitLab token": Shape("glpat-", r"[\w-]{20,}"),
    "an AWS access key": Shape("AKIA", r"(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b"),
    "a Google API key": Shape("AIza", r"[\w-]{35}\b"),
    "a Slack token": Shape("xox", r"[abprs]-\d[\w-]{20,}"),
    "a Stripe key": Shape("sk_live_", r"[A-Za-z0-9]{20,}"),
    "an npm token": Shape("npm_", r"[A-Za-z0-9]{36}\b"),
    "a PyPI token": Shape("pypi-AgE", r"[\w-]{40,}"),
    "a private key": Shape(
        "-----BEGIN ", r"[A-Z ]*PRIVATE KEY-----(?:\s|\\[nr])+[A-Za-z0-9+/=]{20}(?:[A-Za-z0-9+/=\s]|\\[nr])*"
    ),
}
URL_PASSWORD = Shape("://", r"([^\s/:@\"\\]{0,200}:)[^\s/@\"\\]{1,500}@")

_known: set[str] = set()


def secrets_among(variables: Mapping[str, str]) -> list[str]:
    """The values of those variables whose names say that they are secret."""
    return [v for k, v in variables.items() if SECRET_NAME.search(k) and not v.startswith(("/", "~"))]


def remember(values: Iterable[str]) -> None:
    """Redact these values from now on, also where JSON has escaped them."""
    long_enough = [value for value in values if len(value) >= SHORTEST_SECRET]
    _known.update(long_enough, (json.dumps(value)[1:-1] for value in long_enough))


def known() -> list[str]:
    return sorted(_known, key=len, reverse=True)


def redact(text: str) -> str:
    for value in known():
        text = text.replace(value, MARK)
    for shape in SHAPES.values():
        text = shape.sub(MARK, text)
    return URL_PASSWORD.sub(rf"://\1{MARK}@", text)


def redact_within(value: Any, depth: int = DEEPEST) -> Any:
    """Redact each string of a JSON value, and drop what is nested too deep to store."""
    if isinstance(value, dict):
        return {redact(key): redact_within(item, depth - 1) for key, item in value.items()} if depth else None
    if isinstance(value, list):
        return [redact_within(item, depth - 1) for item in value] if depth else None
    return redact(value) if isinstance(value, str) else value


def name_secret(text: str) -> str | None:
    """What kind of secret the text holds, if any."""
    if any(value in text and not re.fullmatch(PLAIN_WORD, value) for value in known()):
        return "a secret from this machine's environment"
    return next((name for name, shape in SHAPES.items() if shape.search(text)), None)


remember(secrets_among(os.environ))
