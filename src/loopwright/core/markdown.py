"""Outside text in Markdown that GitHub shows. It stays text: it calls nobody, closes nothing and loads nothing."""

import re

from loopwright.core.text import plain

JOINER = "\u2060"
ACTS = re.compile(r"(?<![\w/])@(?=\w)|\b(close[sd]?|fix(e[sd])?|resolve[sd]?)(?=:?\s+(\S*#\d|https?://|GH-\d))", re.I)


def unlinked(text: str) -> str:
    """For where Markdown is wanted, or is not read at all, as in a commit message."""
    return ACTS.sub(rf"\g<0>{JOINER}", plain(text))


def inert(text: str) -> str:
    return re.sub(r"(?m)[\\`*_\[\]<>|~&$]|^[#=]", r"\\\g<0>", unlinked(text))


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in inert(text).strip().splitlines())
