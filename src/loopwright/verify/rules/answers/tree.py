"""One small tree for all four languages, so that the rest of the search knows no grammar."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ast_grep_py import SgNode

from loopwright.verify.rules.answers.kinds import OPERATORS, ROLES, WORDS
from loopwright.verify.rules.answers.literals import number, unescape
from loopwright.verify.syntax import language_of, line_of, parse

MAX_DEPTH = 120


@dataclass(slots=True, eq=False)
class Node:
    """Children by `op`: `if` (condition, then, else), `func` (parameters, body), `loop` (target, items, body),
    `call` and `new` (callee, *arguments), `assign` (target, value), `attr` (owner)."""

    op: str
    kids: Sequence["Node"] = ()
    name: str = ""
    """An identifier or an operator."""
    value: Any = None
    line: int = 0

    def walk(self, *, into_functions: bool = True) -> Iterator["Node"]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if into_functions or node.op != "func":
                stack.extend(reversed(node.kids))

    def names(self) -> list[str]:
        return [node.name for node in self.walk() if node.op in ("name", "attr")]


NOTHING = Node("nothing")


def read(path: str, content: bytes) -> Node:
    root = None if b"\0" in content else parse(path, content)
    return _Reader(language_of(path) or "").read(root)


def _parts(node: SgNode | None) -> list[SgNode]:
    return [kid for kid in node.named_children() if ROLES.get(kid.kind()) != "skip"] if node else []


def _field(node: SgNode, *names: str) -> SgNode | None:
    return next(filter(None, map(node.field, names)), None)


def _binary(operator: str, left: Node, right: Node) -> Node:
    return Node("binary", (left, right), operator, line=right.line)


class _Reader:
    def __init__(self, language: str) -> None:
        self.language = language
        self.depth = 0
        self.macro_line = 0
        self.structs: dict[str, list[str]] = {}

    def read(self, node: SgNode | None) -> Node:
        if node is None or self.depth > MAX_DEPTH:
            return NOTHING
        role = ROLES.get(node.kind(), "other")
        self.depth += 1
        build = getattr(self, f"_{role}", None)
        made: Node = build(node) if build else Node(role, self.all(node))
        self.depth -= 1
        if made is not NOTHING and not made.line:
            made.line = self.macro_line or line_of(node)
        return made

    def all(self, node: SgNode | None) -> list[Node]:
        made = []
        attributes = ""
        for kid in node.named_children() if node else ():
            kind = kid.kind()
            if kind == "attribute_item":
                attributes += kid.text()
            elif kind == "type_declaration":
                for spec in kid.named_children():
                    self.structs[spec.text().partition(" ")[0]] = self.fields(spec)
            elif ROLES.get(kind) != "skip":
                is_test = attributes and re.search(r"#\[(cfg\(test\)|[\w:]*test)", attributes)
                made.append(Node("test", [self.read(kid)], attributes) if is_test else self.read(kid))
                attributes = ""
        return made

    def fields(self, kind: SgNode) -> list[str]:
        found = kind.find(kind="field_declaration_list")
        return [name.text() for field in _parts(found) for name in field.field_children("name")]

    def _inner(self, node: SgNode) -> Node:
        parts = _parts(node)
        if node.kind().endswith("declaration") and len(parts) > 1:
            return Node("block", self.all(node))
        if node.kind() == "case_pattern" and node.text().startswith("-"):
            return self._number(node)
        return self.read(parts[0]) if parts else NOTHING

    def _number(self, node: SgNode) -> Node:
        value = number(node.text())
        return Node("other") if value is None else Node("lit", value=value)

    def _string(self, node: SgNode) -> Node:
        text = node.text()
        if node.kind() == "regex":
            return Node("lit", value=text[1 : text.rfind("/")])
        is_raw = node.kind().startswith("raw") or text[:1] in "rR"
        pieces = []
        is_plain = True
        for part in node.named_children():
            if part.kind() in ("interpolation", "template_substitution"):
                pieces.append(self.read(part))
                is_plain = False
            elif part.kind() not in ("string_start", "string_end"):
                pieces.append(Node("lit", value=part.text() if is_raw else unescape(part.text())))
        if not node.named_children():
            return Node("lit", value=unescape(text.lstrip("br")[1:-1]))
        if is_plain:
            return Node("lit", value="".join(str(piece.value) for piece in pieces))
        return Node("concat", pieces)

    def _name(self, node: SgNode) -> Node:
        text = node.text()
        return Node("lit", value=WORDS[text]) if text in WORDS else Node("name", name=text)

    def _attr(self, node: SgNode) -> Node:
        parts = _parts(node)
        if len(parts) < 2:
            return self._inner(node)
        return Node("attr", [self.read(parts[0])], parts[-1].text())

    def _call(self, node: SgNode) -> Node:
        callee = self.read(_field(node, "function", "constructor"))
        given = node.field("arguments")
        arguments = self.all(given) if given and "argument" in given.kind() else [self.read(given)]
        builds = callee.name[:1].isupper() and self.language != "go"
        return Node("new" if builds else "call", [callee, *arguments], callee.name)

    def _variant(self, node: SgNode) -> Node:
        kids = self.all(node)
        return Node("new", kids, kids[0].name)

    def _macro(self, node: SgNode) -> Node:
        """The grammar leaves a macro's arguments as tokens, so they are parsed again as code."""
        name, inside = _parts(node)[0].text(), _parts(node)[-1].text()[1:-1]
        code = f"[{inside}]" if name == "vec" else f"call({inside})"
        if name == "matches":
            tokens = [token.text() for token in _parts(node)[-1].children()[1:-1]]
            comma = tokens.index(",") if "," in tokens else 0
            code = f"match {' '.join(tokens[:comma])} {{ {' '.join(tokens[comma + 1 :])} => true, _ => false }}"
        root = parse("macro.rs", f"const _: () = {code};".encode())
        outer, self.macro_line = self.macro_line, self.macro_line or line_of(node)
        made = self.read(_parts(root)[0].field("value")) if _parts(root) else NOTHING
        self.macro_line = outer
        if made.op != "call":
            return made
        return Node("raise" if name in ("panic", "bail", "todo", "unimplemented") else "call", made.kids, name)

    def _seq(self, node: SgNode) -> Node:
        kids = self.all(node)
        if node.kind() == "expression_list" and len(kids) == 1:
            return kids[0]
        return Node("map" if kids and all(kid.op == "pair" for kid in kids) else "seq", kids)

    def _composite(self, node: SgNode) -> Node:
        """Names the fields of Go's positional structs, as in a table of tests."""
        made, kind = self.read(node.field("body")), node.field("type")
        if kind and kind.text().startswith(("[", "map[")):
            fields = self.fields(kind) or self.structs.get(kind.text().rpartition("]")[2], [])
            for row in (kid.kids[1] if made.op == "map" and kind.text()[0] == "m" else kid for kid in made.kids):
                if row.op == "seq" and len(row.kids) == len(fields):
                    named = zip(fields, row.kids, strict=True)
                    row.op, row.kids = "map", [Node("pair", (Node("name", name=k), v), k) for k, v in named]
        return made

    def _pair(self, node: SgNode) -> Node:
        kids = self.all(node)
        if len(kids) != 2:
            return Node("other", kids)
        is_variable = self.language == "python" and node.kind() == "pair"
        return Node("pair", kids, kids[0].name if kids[0].op == "name" and not is_variable else "")

    def _binary(self, node: SgNode) -> Node:
        kids = self.all(node)
        signs = [OPERATORS.get(kid.kind(), kid.kind()) for kid in node.children() if not kid.is_named()]
        links = [_binary(*link) for link in zip(signs, kids, kids[1:], strict=False)]
        return links[0] if len(links) == 1 else Node("binary", links, "and") if len(links) == 2 else Node("other", kids)

    def _unary(self, node: SgNode) -> Node:
        sign, operand = node.children()[0].kind(), self._inner(node)
        return operand if sign in "&*+" else Node("unary", [operand], OPERATORS.get(sign, sign))

    def _let(self, node: SgNode) -> Node:
        return _binary("==", self.read(node.field("value")), self.read(node.field("pattern")))

    def _if(self, node: SgNode) -> Node:
        otherwise = NOTHING
        for part in [*reversed(node.field_children("alternative")), node]:
            if part is node or part.kind() == "elif_clause":
                kids = (self.read(part.field("condition")), self.read(part.field("consequence")), otherwise)
                otherwise = Node("if", kids, line=line_of(part))
            else:
                otherwise = self.read(part)
        first = node.field("initializer")
        return Node("block", [self.read(first), otherwise]) if first else otherwise

    def _ternary(self, node: SgNode) -> Node:
        kids = self.all(node)
        return Node("if", (kids[1], kids[0], kids[2])) if len(kids) == 3 else Node("other", kids)

    def _switch(self, node: SgNode) -> Node:
        subjects = [self.read(part) for part in node.field_children("subject") or node.field_children("value")]
        subject = subjects[0] if len(subjects) == 1 else Node("seq", subjects)
        arms, labels = [self.read(node.field("initializer"))], []
        for arm in _parts(node.field("body") or node):
            if ROLES.get(arm.kind()) != "arm":
                continue
            patterns, guard, body = self.arm(arm)
            is_bare = not subjects or subject.value is True
            labels += [pattern if is_bare else _binary("==", subject, pattern) for pattern in patterns]
            if body or arm.kind() != "switch_case":  # an empty case falls through
                condition = Node("binary", [Node("binary", labels, "or"), guard], "and")
                arms.append(Node("if", (condition, Node("block", body), NOTHING), line=self.macro_line or line_of(arm)))
                labels = []
        return Node("switch", arms)

    def arm(self, arm: SgNode) -> tuple[Sequence[Node], Node, list[Node]]:
        kids = self.all(arm)
        if "default" in arm.kind() or not kids:
            return [], NOTHING, kids
        if arm.kind() == "case_clause":
            patterns = kids[: -2 if arm.field("guard") else -1]
            whole = patterns if len(patterns) == 1 else [Node("seq", patterns)]
            return whole, self.read(arm.field("guard")), kids[-1:]
        if arm.kind() == "match_arm":
            pattern = arm.field("pattern")
            guard = pattern.field("condition") if pattern else None
            return kids[0].kids[: -1 if guard else 1], self.read(guard), kids[1:]
        return kids[0].kids if self.language == "go" and kids[0].op == "seq" else kids[:1], NOTHING, kids[1:]

    def _loop(self, node: SgNode) -> Node:
        clause = next((part for part in _parts(node) if part.kind() == "range_clause"), node)
        items = _field(clause, "right", "value")
        if not items:
            return Node("other", self.all(node))
        kids = (self.read(_field(clause, "left", "pattern")), self.read(items), self.read(node.field("body")))
        return Node("loop", kids, "" if clause is node else "range")

    def _assign(self, node: SgNode) -> Node:
        target = self.read(_field(node, "left", "name", "pattern", "property"))
        value = self.read(_field(node, "right", "value"))
        sign = node.field("operator")
        if sign and sign.text() not in ("=", ":="):
            value = _binary(sign.text()[:-1], target, value)
        if value.op == "func":
            value.name = target.name
        return Node("assign", (target, value))

    def _step(self, node: SgNode) -> Node:
        target = self._inner(node)
        return Node("assign", (target, _binary("+", target, Node("lit", value=1))))

    def _func(self, node: SgNode) -> Node:
        parameters = self.all(node.field("parameters")) or [self.read(node.field("parameter"))]
        if self.language == "go":
            declared = _parts(node.field("parameters"))
            parameters = [self.read(name) for part in declared for name in part.field_children("name")]
        parameters = [p.kids[0] if p.op == "other" and p.kids else p for p in parameters if p is not NOTHING]
        source, name = node.field("body"), node.field("name")
        body = self.read(source)
        if body.op != "block":
            body = Node("block", [Node("return", [body], line=body.line)])
        elif self.language == "rust" and body.kids and not _parts(source)[-1].text().endswith(";"):
            body.kids = [*body.kids[:-1], Node("return", body.kids[-1:], line=body.kids[-1].line)]
        return Node("func", (Node("seq", parameters), body), name.text() if name else "")

    def _block(self, node: SgNode) -> Node:
        kids = self.all(node)
        return Node("block", [inner for kid in kids for inner in (kid.kids if kid.op == "block" else [kid])])
