"""Outside text in Markdown that GitHub shows. It stays text: it calls nobody, closes nothing and loads nothing."""

import re

from loopwright.core.text import plain

GAP = "\u200b"
MENTIONS = re.compile(r"(?<![a-z0-9])@(?=\S)|&#0*64;|&#x0*40;|&commat;", re.I)
CLOSINGS = re.compile(r"\b(?=(close[sd]?|fix(e[sd])?|resolve[sd]?)\W+(\S*#\d|https?://|GH-\d))\w", re.I)


def unlinked(text: str) -> str:
    """For where Markdown is wanted, or is not read at all. A space of no width splits each word that would act."""
    return CLOSINGS.sub(rf"\g<0>{GAP}", MENTIONS.sub(f"@{GAP}", plain(text)))


def inert(text: str) -> str:
    return re.sub(r"(?m)[\\`*_\[\]<>|~&$]|^[#=]", r"\\\g<0>", unlinked(text))


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in inert(text).strip().splitlines())
