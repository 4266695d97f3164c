"""What headless runs of Claude Code and the kit for conversations share."""

import re
from collections.abc import Sequence

from loopwright.core import paths
from loopwright.hooks.deny import Rules

BEGIN, END = "<!-- loopwright:begin -->", "<!-- loopwright:end -->"
PROTOCOL = re.compile(f"{BEGIN}.*?{END}", re.S)
"""The kit's part of CLAUDE.md. It is for conversations: a headless run has its own rules."""


def deny_rules(extra: Sequence[str]) -> Rules:
    kinds = {"denied": extra, "steering": paths.STEERING, "credentials": paths.CREDENTIALS, "examples": paths.EXAMPLES}
    return {
        kind: {regex: _longest_word(pattern) for pattern in patterns for regex in paths.regexes([pattern])}
        for kind, patterns in kinds.items()
    }


def _longest_word(pattern: str) -> str:
    return "" if "[" in pattern else max(re.findall(r"[\w.-]+", pattern), key=len, default="")
