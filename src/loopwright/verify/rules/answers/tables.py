"""Literal tables, and how the code uses them."""

from collections.abc import Iterable

from loopwright.verify.rules.answers.tree import Node
from loopwright.verify.rules.answers.values import Value, is_number


def entries(table: Value) -> list[tuple[Value, Value]]:
    """Keys and values of a mapping, of nested mappings, or of rows that end in their value."""
    if isinstance(table, dict):
        nested = [
            ((key, inner), item) for key, row in table.items() if isinstance(row, dict) for inner, item in row.items()
        ]
        return (
            nested
            if nested and all(is_number(key[1]) or str(key[1]).isdigit() for key, _ in nested)
            else list(table.items())
        )
    rows = [tuple(row.values()) if isinstance(row, dict) else row for row in table] if isinstance(table, tuple) else []
    if not all(isinstance(row, tuple) and len(row) > 1 for row in rows):
        return []
    return [(row[0] if len(row) == 2 else row[:-1], row[-1]) for row in rows]


def _searches_by_order(function: Node) -> bool:
    signs = {n.name for n in function.walk() if n.op == "binary" and all(kid.op != "lit" for kid in n.kids)}
    return "==" not in signs and not signs.isdisjoint(("<", "<=", ">", ">="))


class Lookups:
    def __init__(self, roots: Iterable[Node]) -> None:
        self.keys: dict[str, Node] = {}
        """What each table is looked up by. An object that is never looked up is a record."""
        self.drained: set[str] = set()
        self.overrides: set[str] = set()
        """Tables that fall back to their key."""
        self.bounds: set[str] = set()
        """Names in a function that searches by order and not by equality, as for a table of brackets."""
        for node in (node for root in roots for node in root.walk()):
            if node.op == "func" and _searches_by_order(node):
                self.bounds.update(node.names())
            if node.op == "index" and len(node.kids) == 2:
                self._note(*node.kids)
            elif node.op == "call" and node.name == "get" and len(node.kids) > 1 and node.kids[0].kids:
                self._note(node.kids[0].kids[0], *node.kids[1:3])
            elif node.op == "binary" and node.name in ("??", "or") and len(node.kids) == 2:
                lookup, default = node.kids
                if lookup.op == "index" and len(lookup.kids) == 2:
                    self._note(lookup.kids[0], lookup.kids[1], default)
            elif node.op == "call" and node.name in ("pop", "shift", "next", "popleft"):
                self.drained.update(node.names())

    def _note(self, table: Node, key: Node, default: Node | None = None) -> None:
        if table.op in ("map", "seq"):
            table.name = f"table at line {table.line}"
        if table.name and key.op != "lit":
            self.keys[table.name] = key
        if default and key.name == default.name != "":
            self.overrides.add(table.name)
