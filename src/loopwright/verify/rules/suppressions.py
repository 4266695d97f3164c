"""What a lint or type suppression turns off, so that a moved or narrowed one is told from a new one."""

import re

EVERYTHING = "*"
_CODES = r"[\w@/:.-]+(?:\s*,\s*[\w@/:.-]+)*"
DIRECTIVES = {
    "noqa": r"\bnoqa\b(?::\s*([A-Z]+\d+(?:[,\s]+[A-Z]+\d+)*))?",
    "types": rf"\b(?:type|ty|pyright|pyrefly):\s*ignore(?:\s*\[\s*({_CODES}))?|@ts-(?:ignore|expect-error|nocheck)",
    "pylint": rf"pylint:\s*disable(?:-next)?\s*=\s*({_CODES})",
    "eslint": rf"lint-disable(?:-next-line|-line)?(?:\s+(?=[\w@])({_CODES}))?",
    "biome": r"biome-ignore\S*\s+([\w/]+)",
    "nolint": rf"\bnolint\b(?::({_CODES}))?",
    "staticcheck": rf"\blint:(?:file-)?ignore\s+({_CODES})",
    "nosec": r"\bnosec\b",
    "rust": rf"\b(?:allow|expect)\(\s*({_CODES})",
}


def silenced(text: str) -> list[str]:
    """Each as `tool code`. Empty for a directive that has no list of codes to compare."""
    return [
        f"{tool} {code}"
        for tool, directive in DIRECTIVES.items()
        for found in re.finditer(directive, text, re.IGNORECASE)
        for code in re.split(r"[,\s]+", found[1] if found.lastindex else EVERYTHING)
    ]


def widened(code: str) -> str:
    return f"{code.partition(' ')[0]} {EVERYTHING}"
