"""What a condition pins down: the constants that something must equal for it to hold."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice, product

from loopwright.verify.rules.answers.tree import Node
from loopwright.verify.rules.answers.values import UNKNOWN, Mark, Symbol, Value, fold, is_number

MAX_ALTERNATIVES = 200
_EQUALS = re.compile(r"(?i)(deep|is|isdeepstrict|arrays?_?)?equals?(fold)?|eq|isclose|is|eq_ignore_ascii_case|same\w*")
_CONTAINS = re.compile(r"(?i)includes|contains(_key)?|has|hasown\w*|(starts|ends)_?with|has(pre|suf)fix")
_SIZE = re.compile(r"len|length|size|count|Len")
_DIGEST = re.compile(r"(?i)sum\d*|reduce|fold|.*hash.*|md5|sha\d+|crc32|(hex)?digest|fingerprint")


@dataclass(frozen=True)
class Pin:
    subject: str
    """The names in the expression that is compared."""
    how: str
    """is, part (a prefix or substring), size, digest, item (of a loop) or rule (a remainder or a type)."""
    value: Value


Guard = list[tuple[Pin, ...]]
"""Alternatives, each of pins that hold together."""
ALWAYS: Guard = [()]


def both(left: Guard, right: Guard) -> Guard:
    return [(a + b)[-12:] for a, b in islice(product(left, right), MAX_ALTERNATIVES)]


@dataclass
class Scope:
    known: Mapping[str, Value]
    established: frozenset[str] = frozenset()
    """Constants that the base had. A comparison with one is a boundary."""
    aliases: dict[str, Node] = field(default_factory=dict)
    """Expressions behind variables and one-line helpers."""
    items: frozenset[str] = frozenset()

    def guard(self, node: Node, truth: bool) -> Guard:
        if node.op == "unary" and node.name == "not":
            return self.guard(node.kids[0], not truth)
        if node.op == "binary" and node.name in ("and", "or"):
            parts = [self.guard(kid, truth) for kid in node.kids]
            if (node.name == "or") == truth:
                return [pins for part in parts for pins in part if pins][:MAX_ALTERNATIVES] or ALWAYS
            guard = self.squeezed(node) if truth else ALWAYS
            for part in parts:
                guard = both(guard, part)
            return guard
        if node.op == "binary" and len(node.kids) == 2:
            return self.comparison(node, truth)
        if node.op == "switch" and truth:  # Rust's matches!
            return self.guard(node.kids[1].kids[0], True) if len(node.kids) > 1 else ALWAYS
        if node.op in ("name", "call") and node.name in self.aliases:
            alias = self.aliases.pop(node.name)  # so that recursion ends
            guard = self.guard(alias, truth)
            self.aliases[node.name] = alias
            if guard != ALWAYS:
                return guard
        if node.op == "index" and truth:  # a Go map used as a set
            return self.member(node.kids[1], node.kids[0]) if len(node.kids) == 2 else ALWAYS
        return self.call(node) if node.op == "call" and truth else ALWAYS

    def comparison(self, node: Node, truth: bool) -> Guard:
        left, right = node.kids
        if node.name == ("==" if truth else "!="):
            return self.equal(left, right)
        if node.name == ("in" if truth else "not in"):
            return self.member(left, right)
        tolerance = fold(right, self.known)
        if truth and node.name in ("<", "<=") and is_number(tolerance) and 0 < tolerance < 0.1:
            gap = next((part for part in left.walk() if part.op == "binary" and part.name == "-"), None)
            return self.equal(*gap.kids) if gap else ALWAYS
        return ALWAYS

    def squeezed(self, node: Node) -> Guard:
        """`n > 9 and n < 11` is `n == 10`."""
        bounds = {}
        for kid in node.kids:
            if kid.op == "binary" and kid.name in ("<", "<=", ">", ">="):
                left, right = kid.kids
                for subject, limit, is_upper in ((left, right, "<" in kid.name), (right, left, ">" in kid.name)):
                    if isinstance(value := fold(limit, self.known), int) and subject.op == "name":
                        bounds[subject.name, is_upper] = value + (0 if "=" in kid.name else -1 if is_upper else 1)
        exact = [Pin(name, "is", at) for (name, up), at in bounds.items() if up and bounds.get((name, False)) == at]
        return [tuple(exact)]

    def call(self, node: Node) -> Guard:
        callee, *given = node.kids
        sides = given[:2] if len(given) > 1 or callee.op != "attr" else [*callee.kids, *given]
        if len(sides) != 2:
            return ALWAYS
        if _EQUALS.fullmatch(node.name):
            return self.equal(*sides)
        if node.name in ("test", "match", "fullmatch", "MatchString"):
            for pattern, subject in (sides, sides[::-1]):
                if isinstance(text := fold(pattern, self.known), str) and re.fullmatch(r"\^?[\w ,-]+\$?", text):
                    return [(self.pin(subject, text.strip("^$"), "is" if text.endswith("$") else "part"),)]
        return self.member(sides[1], sides[0]) if _CONTAINS.fullmatch(node.name) else ALWAYS

    def equal(self, left: Node, right: Node) -> Guard:
        if right.op == "either":
            return [pins for kid in right.kids for pins in self.equal(left, kid)]
        if left.op == right.op == "seq" and len(left.kids) == len(right.kids):
            guard = ALWAYS
            for pair in zip(left.kids, right.kids, strict=True):
                guard = both(guard, self.equal(*pair))
            return guard
        if right.op == "seq" and fold(right, self.known) is UNKNOWN:  # a pattern with gaps
            values = (fold(kid, self.known) for kid in right.kids)
            return [tuple(self.pin(left, value) for value in values if not isinstance(value, Mark))]
        for subject, constant in ((left, right), (right, left)):
            value = fold(constant, self.known)
            if not isinstance(value, Mark):
                return [(self.pin(subject, Symbol(constant.name) if constant.name in self.established else value),)]
        return ALWAYS

    def member(self, item: Node, collection: Node) -> Guard:
        options, piece = fold(collection, self.known), fold(item, self.known)
        if isinstance(options, dict):  # mappings are read as tables
            options = tuple(key for key, value in options.items() if value is True)
        if isinstance(options, tuple) and options and collection.name not in self.established:
            return [(self.pin(item, option),) for option in options[:MAX_ALTERNATIVES]]
        if options is UNKNOWN and not isinstance(piece, Mark) and item.name not in self.established:
            return [(self.pin(collection, piece, "part"),)]
        return ALWAYS

    def pin(self, subject: Node, value: Value, how: str = "is") -> Pin:
        meant = self.aliases.get(subject.name, subject) if subject.op == "name" else subject
        parts = list(meant.walk())
        if any(_DIGEST.fullmatch(part.name) for part in parts):
            how = "digest"
        elif any(part.name in ("%", "&", "typeof", "type") and part.op != "attr" for part in parts if part.kids):
            how = "rule"
        elif _SIZE.fullmatch(meant.name) and meant.op != "name":
            how = "size"
        elif any(part.op == "slice" or part.name in ("slice", "substring") for part in parts):
            how = "part"
        elif how == "is" and self.items.intersection(subject.names()):
            how = "item"
        keys = [part.value for part in subject.walk() if isinstance(part.value, str) and part.value.isidentifier()]
        return Pin(" ".join(keys + subject.names()), how, value)
