"""What a lint or type suppression turns off, so that a moved or narrowed one is told from a new one."""

import re
from collections.abc import Sequence, Set

Opening = tuple[str, ...]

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
    "go": r"(?:go:|\+)build\s+(\S+)",
    "rust": rf"\b(?:allow|expect)\(\s*({_CODES})",
}
WHOLE_FILE = (
    r"(ruff|flake8):|^\s*#\s*pylint:\s*disable\s*=|lint-disable\s|ignore-(all|start)|file-ignore|#!\[|[:+]build "
)


def silenced(text: str) -> list[str]:
    """Each as `tool code`. Empty for a directive that has no list of codes to compare."""
    return [
        f"{tool} {code}"
        for tool, directive in DIRECTIVES.items()
        for found in re.finditer(directive, text, re.IGNORECASE)
        for code in re.split(r"[,\s]+", found[1] if found.lastindex else EVERYTHING)
    ]


def is_part_of_new_code(lines: Sequence[str], line: int, old_openings: Set[Opening]) -> bool:
    """Whether a directive names its codes and came with its code, as against silencing what was there."""
    directive = lines[line - 1]
    codes = silenced(directive)
    if not codes or any(code.endswith(EVERYTHING) for code in codes):
        return False
    if re.search(WHOLE_FILE, directive):
        return not old_openings
    covered = next(filter(None, map(_opening, lines[line - 1 : line + 20])), ())
    return covered not in old_openings


def openings(text: str) -> set[Opening]:
    return set(filter(None, map(_opening, text.split("\n"))))


def _opening(line: str) -> Opening:
    """The first words of a line's code, which outlast a small edit to it."""
    code = re.split(r"#|//|/\*", re.sub(r"#!?\[.*?\]", "", line[:500]))[0]
    return tuple(re.findall(r"\w+", code)[:3] or code.split())


def widened(code: str) -> str:
    return f"{code.partition(' ')[0]} {EVERYTHING}"
