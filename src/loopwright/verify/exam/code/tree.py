"""A syntax tree without what a formatter or a comment can change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from loopwright.verify import syntax

LAYOUT = {",", ";", "(", ")", "\n", "line_continuation", "empty_statement"}
STRINGS = {"string", "interpreted_string_literal", "raw_string_literal", "string_literal", "template_string"}
DIRECTIVE = re.compile(r"//go:(build|embed)|// \+build|//\s*(?i:(unordered )?output:)|@(jest|vitest)-environment")
TEST_CALL = re.compile(r"""(?:await )?(?:[xf]?(?:describe|it|test|suite|context)|t\.(?:Run|test))\b[.\w]*\(\s*""")
TITLE = re.compile(r"""(['"`])(.*?)\1""")
DEFINITIONS = {
    "function_definition", "class_definition", "function_declaration", "generator_function_declaration",
    "class_declaration", "method_definition", "method_declaration", "function_item", "mod_item", "struct_item",
    "enum_item", "const_item", "static_item", "trait_item", "type_item", "macro_definition", "impl_item",
}  # fmt: skip
WRAPPERS = {"decorated_definition", "attributed", "export_statement"}


class UnreadableError(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


@dataclass(eq=False)
class Node:
    kind: str
    file: str = field(repr=False)
    start: int
    end: int
    line: int
    children: list["Node"] = field(default_factory=list)
    token: str = ""
    name: str = ""
    parent: "Node | None" = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.shape: int = hash((self.kind, self.token, *(child.shape for child in self.children)))
        for child in self.children:
            child.parent = self

    @property
    def text(self) -> str:
        return self.file[self.start : self.end]

    @property
    def core(self) -> "Node":
        """The definition under its decorators."""
        return self.children[-1].core if self.kind in WRAPPERS and self.children else self

    @property
    def marks(self) -> str:
        """Its decorators or attributes."""
        return self.file[self.start : self.core.start]

    @property
    def label(self) -> str:
        """The name of a definition, or the quoted title of a test."""
        if self.kind == "expression_statement" and (call := TEST_CALL.match(self.file, self.start)):
            title = TITLE.match(self.file, call.end())
            return f'"{title[2]}"' if title else ""
        return self.core.name

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def names(self) -> set[str]:
        return {node.token for node in self.walk() if node.kind.endswith(("identifier", "identifier_pattern"))}

    def tokens(self) -> list[str]:
        return [node.token for node in self.walk() if node.token]


def read(path: str, text: str) -> Node:
    # As many characters as the text has, so that positions fit it.
    clean = re.sub("[\ud800-\udfff]", "?", text).replace("\ufeff", " " if path.endswith(".rs") else "\f")
    root = syntax.parse(path, clean.encode())
    assert root
    if error := root.find(kind="ERROR"):
        raise UnreadableError(syntax.line_of(error))
    return Node("file", text, 0, len(text), 1, _children(root, text))


def _children(parent: SgNode, text: str) -> list[Node]:
    nodes: list[Node] = []
    attributes: list[Node] = []
    in_output = False
    for child in parent.children():
        kind = child.kind()
        if kind in (")", "]", "}") and not child.text():  # the parser made it up
            raise UnreadableError(syntax.line_of(child))
        if kind.endswith("comment"):
            # What follows `// Output:` in a Go example is its expectation.
            if not in_output and not DIRECTIVE.search(child.text()):
                continue
            in_output = in_output or "output:" in child.text().lower()
        elif kind in LAYOUT or _is_prose(child):
            continue
        node = _node(child, text)
        if kind == "attribute_item":
            attributes.append(node)
        elif attributes:
            nodes.append(Node("attributed", text, attributes[0].start, node.end, node.line, [*attributes, node]))
            attributes = []
        else:
            nodes += node.children if kind == "statement_list" else [node]
    return nodes + attributes


def _is_prose(node: SgNode) -> bool:
    if node.kind() != "expression_statement":
        return False
    parts = node.children()
    return len(parts) == 1 and parts[0].kind() == "string" and ">>>" not in node.text()


def _node(source: SgNode, text: str) -> Node:
    kind, span = source.kind(), source.range()
    place = (text, span.start.index, span.end.index, span.start.line + 1)
    if kind in STRINGS:
        body = re.sub(r"""\\(['"])""", r"\1", source.text())
        quoted = re.fullmatch(r"""(\w*)("{3}|'{3}|["'`])(.*)\2""", body, re.DOTALL)
        prefix = quoted[1].lower().replace("u", "") if quoted else ""
        parts = [part for part in source.children() if part.kind() in ("interpolation", "template_substitution")]
        inside = [_node(part, text) for part in parts]
        return Node("string", *place, inside, token=f'{prefix}"{quoted[3]}"' if quoted else body)
    if source.is_leaf() or kind.endswith("comment"):
        return Node(kind, *place, token=source.text().strip())
    children = _children(source, text)
    if kind in ("parenthesized_expression", "formal_parameters", "required_parameter") and len(children) == 1:
        return children[0]
    return Node(kind, *place, children, name=_name(source) if kind in DEFINITIONS else "")


def _name(source: SgNode) -> str:
    parts = (source.field(part) for part in ("receiver", "trait", "name" if source.kind() != "impl_item" else "type"))
    return " ".join(part.text() for part in parts if part)
