"""Outside text in Markdown that GitHub shows. It stays text: it calls nobody, closes nothing and loads nothing."""

import re

from loopwright.core.text import plain

JOINER = "\u2060"


def unlinked(text: str) -> str:
    """For where Markdown is wanted, or is not read at all, as in a commit message."""
    text = re.sub(r"(?<![\w/])@(?=\w)", f"@{JOINER}", plain(text))
    return re.sub(
        r"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=:?\s+(\S*#\d|https?://|GH-\d))", r"\1 what is in", text
    )


def inert(text: str) -> str:
    return re.sub(r"(?m)[\\`*_\[\]<>|~&$]|^[#=]", r"\\\g<0>", unlinked(text))


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in inert(text).strip().splitlines())
