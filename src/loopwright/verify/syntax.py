"""Syntax trees, for the languages whose code the gates read."""

import os

from ast_grep_py import SgNode, SgRoot

LANGUAGES = {
    ".py": "python", ".pyi": "python", ".js": "javascript", ".mjs": "javascript", ".cjs": "javascript",
    ".jsx": "javascript", ".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "tsx",
    ".go": "go", ".rs": "rust",
}  # fmt: skip


def language_of(path: str) -> str | None:
    return LANGUAGES.get(os.path.splitext(path)[1])


def parse(path: str, content: bytes) -> SgNode | None:
    """None for another language. Code that does not parse gives a tree with ERROR nodes."""
    language = language_of(path)
    return SgRoot(content.decode("utf-8-sig", errors="replace"), language).root() if language else None


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1
