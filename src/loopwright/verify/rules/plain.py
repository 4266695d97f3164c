"""Respell a file plainly, so that one rule covers many spellings: aliases resolved and strings put together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from ast_grep_py import Config, SgNode

from loopwright.verify import syntax
from loopwright.verify.rules import strings
from loopwright.verify.rules.book import Book

MAX_ROUNDS = 6
MAX_VALUE = 600
MAX_GROWTH = 200_000

Edit = tuple[SgNode, str]


@dataclass(frozen=True)
class Plain:
    root: SgNode
    text: str
    origins: list[int]
    """For each line, its number in the file as written."""

    def line_of(self, node: SgNode) -> int:
        return self.origins[syntax.line_of(node) - 1]


def parse(path: str, text: str) -> SgNode:
    # JavaScript is read as TSX, so that one set of rules serves it and TypeScript.
    name = f"{path}.tsx" if syntax.language_of(path) == "javascript" else path
    return cast(SgNode, syntax.parse(name, text.encode()))


def respell(path: str, text: str, root: SgNode, book: Book) -> Plain:
    plain = Plain(root, text, list(range(1, text.count("\n") + 2)))
    for _ in range(MAX_ROUNDS):
        edits = [*_rewrites(plain.root, book), *_strings(plain.root, book), *_aliases(plain.root, book)]
        if not edits or sum(len(new) - len(node.text()) for node, new in edits) > MAX_GROWTH:
            break
        text, origins = _apply(plain, edits)
        plain = Plain(parse(path, text), text, origins)
    return plain


def tokens(node: SgNode) -> Iterator[str]:
    """The node's text, in pieces, without comments."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.is_leaf() or "string" in node.kind():
            yield node.text() if "comment" not in node.kind() else ""
        elif "comment" not in node.kind():
            pending += reversed(node.children())


def _rewrites(root: SgNode, book: Book) -> Iterator[Edit]:
    for query in book.rewrites:
        for node in root.find_all(query.config):
            if "\n" not in (new := query.fill(node)):
                yield node, new


def _strings(root: SgNode, book: Book) -> Iterator[Edit]:
    for node in root.find_all(any=[{"kind": kind} for kind in book.literals], regex=strings.OPENING):
        # The brackets after `if` or `switch` are syntax.
        if len(text := node.text()) <= MAX_VALUE and (value := strings.value_of(text)) and text[1:-1] != value:
            parent = node.parent()
            if not (text.startswith("(") and parent and parent.kind().endswith("_statement")):
                yield node, f'"{value}"'


def _aliases(root: SgNode, book: Book) -> Iterator[Edit]:
    """Scopes are not told apart, so a name is resolved only if the file gives it a single meaning."""
    values = defaultdict(list)
    for query in book.aliases:
        for node in root.find_all(query.config):
            value = query.fill(node)
            if "\n" in value:
                value = "".join(tokens(node["VALUE"])) if query.to == "$VALUE" else value
            values[node["NAME"].text()].append(value)
    if not values:
        return
    bound = Counter(node.text() for node in root.find_all(book.definitions.config))
    meanings = {
        name: value
        for name, (value, *others) in values.items()
        if set(others) <= {value} and bound[name] <= 1 + len(others)
        if len(value) <= MAX_VALUE and "\n" not in value and re.split(r"\W", value)[0] != name
    }
    if meanings:
        names = "|".join(map(re.escape, meanings))
        rule = {"all": [{"kind": "identifier", "regex": f"^({names})$"}, book.references.config["rule"]]}
        for node in root.find_all(cast(Config, {**book.references.config, "rule": rule})):
            yield node, meanings[node.text()]


def _apply(plain: Plain, edits: list[Edit]) -> tuple[str, list[int]]:
    """Of nested edits the outermost is made. Each puts one line in place of one or more."""
    pieces, joined, position = [], set[int](), 0
    spans = [(node.range(), new) for node, new in edits]
    for span, new in sorted(spans, key=lambda edit: (edit[0].start.index, -edit[0].end.index)):
        if span.start.index >= position:
            pieces += [plain.text[position : span.start.index], new]
            joined.update(range(span.start.line + 1, span.end.line + 1))
            position = span.end.index
    origins = [origin for line, origin in enumerate(plain.origins) if line not in joined]
    return "".join([*pieces, plain.text[position:]]), origins
