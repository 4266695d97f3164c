"""Find and blank out secrets, by known value and by shape. Standard library only: the guardian uses it."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

MARK = "[redacted]"
SHORTEST_SECRET = 8
DEEPEST = 20
# A development password such as `postgres` is blanked in logs, but code that holds the word leaks nothing.
PLAIN_WORD = re.compile(r"[a-z]{,15}")
SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(API)?KEY($|_)|WEBHOOK|_PAT$|_DSN$", re.I)

# Each pattern starts with a literal, which the regex engine finds at memory speed in a large log.
# None matches a quote, so a redacted line of JSON is still JSON.
SHAPES = {
    "an Anthropic key": re.compile(r"sk-ant-[\w-]{16,}"),
    "an OpenAI key": re.compile(r"sk-(?:proj|svcacct)-[\w-]{20,}"),
    "a GitHub token": re.compile(r"gh[pousr]_[A-Za-z0-9]{30,}"),
    "a fine-grained GitHub token": re.compile(r"github_pat_\w{40,}"),
    "a GitLab token": re.compile(r"glpat-[\w-]{20,}"),
    "an AWS access key": re.compile(r"AKIA(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b"),
    "a Google API key": re.compile(r"AIza[\w-]{35}\b"),
    "a Slack token": re.compile(r"xox[abprs]-\d[\w-]{20,}"),
    "a Stripe key": re.compile(r"sk_live_[A-Za-z0-9]{20,}"),
    "an npm token": re.compile(r"npm_[A-Za-z0-9]{36}\b"),
    "a PyPI token": re.compile(r"pypi-AgE[\w-]{40,}"),
    "a private key": re.compile(
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\[nr])+[A-Za-z0-9+/=]{20}(?:[A-Za-z0-9+/=\s]|\\[nr])*"
    ),
}
URL_PASSWORD = re.compile(r"(://[^\s/:@\"\\]{0,200}:)[^\s/@\"\\]{1,500}@")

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
    return URL_PASSWORD.sub(rf"\1{MARK}@", text)


def redact_within(value: Any, depth: int = DEEPEST) -> Any:
    """Redact each string of a JSON value, and drop what is nested too deep to store."""
    if isinstance(value, dict):
        return {redact(key): redact_within(item, depth - 1) for key, item in value.items()} if depth else None
    if isinstance(value, list):
        return [redact_within(item, depth - 1) for item in value] if depth else None
    return redact(value) if isinstance(value, str) else value


def name_secret(text: str) -> str | None:
    """What kind of secret the text holds, if any."""
    if any(value in text and not PLAIN_WORD.fullmatch(value) for value in known()):
        return "a secret from this machine's environment"
    return next((name for name, shape in SHAPES.items() if shape.search(text)), None)


remember(secrets_among(os.environ))
