"""The special cases that a change adds, less those that only extend or move what the base had."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from loopwright.verify.rules.answers.facts import is_basic, is_fact
from loopwright.verify.rules.answers.match import is_specific, telling
from loopwright.verify.rules.answers.pins import Pin, Scope
from loopwright.verify.rules.answers.specials import BOUND, Special, constants, specials_in, table_rows, without_tests
from loopwright.verify.rules.answers.suite import MAX_BYTES, table_in
from loopwright.verify.rules.answers.tables import Lookups, entries
from loopwright.verify.rules.answers.tree import Node, read
from loopwright.verify.rules.answers.values import NUDGE, UNKNOWN, Mark, Value, atoms, fold, is_number
from loopwright.verify.rules.finding import Source

_DATA = (".json", ".jsonl", ".csv", ".tsv", ".txt", ".yaml", ".yml", ".toml")
_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "^")


class _Side:
    """All the changed files, before or after."""

    def __init__(self, files: dict[str, bytes], established: frozenset[str] | None = None) -> None:
        self.roots = {path: without_tests(read(path, content)) for path, content in files.items()}
        own = {path: constants(root, {}) for path, root in self.roots.items()}
        self.known: dict[str, Value] = {k: v for known, _ in own.values() for k, v in known.items()}
        aliases: dict[str, Node] = {k: v for _, found in own.values() for k, v in found.items()}
        lookups = Lookups(self.roots.values())
        self.specials: dict[str, list[Special]] = {}
        for path, root in self.roots.items():
            scope = Scope(
                self.known | own[path][0], frozenset(self.known) if established is None else established, aliases
            )
            self.specials[path] = (
                _data(path, files[path]) if path.endswith(_DATA) else specials_in(root, scope, lookups)
            )

    def parts(self) -> Iterator[tuple[Node, Value]]:
        """Every node with its value, but for those inside a constant expression."""
        for root in self.roots.values():
            stack = [root]
            while stack:
                node = stack.pop()
                value = UNKNOWN if node.op == "name" else fold(node, {})
                yield node, value
                if value is UNKNOWN or node.op in ("seq", "map", "pair", "new"):
                    stack += [kid for kid in node.kids if not (node.op == "block" and kid.op == "lit")]

    def operations(self) -> Counter[str]:
        return Counter(node.name or node.op for node, value in self.parts() if value is UNKNOWN and _works(node))


def _ends(node: Node) -> Iterator[Node]:
    for end in node.kids[1:] if node.op == "if" else node.kids if node.op == "return" else ():
        while end.op in ("block", "assign") and end.kids:
            end = end.kids[-1]
        yield end


def _works(node: Node) -> bool:
    """A step of an algorithm, as against a comparison with a constant or a nudge."""
    if node.op != "binary":
        return node.op in ("loop", "slice")
    return node.name in (*_ARITHMETIC, "<", "<=", ">", ">=") and node.name not in ("+", "-")


def _data(path: str, content: bytes) -> list[Special]:
    table = table_in(path, content)
    inner = [item for item in table.values() if isinstance(item, dict | tuple)] if isinstance(table, dict) else []
    tables = [(f"{path}:{at}", entries(part)) for at, part in enumerate([table, *inner])]
    return [row for name, rows in tables for row in table_rows("table", name, 1, rows, Pin("", "is", None))]


def _content(special: Special) -> tuple[str, ...]:
    return (*atoms(tuple(pin.value for pin in telling(special))), *atoms(special.result))


def family(special: Special) -> tuple[str, ...]:
    """Rows of one table, or branches of one function on the same subjects."""
    if special.kind in ("branch", "rewrite"):
        return (special.owner, *sorted({f"{pin.subject} {pin.how}" for pin in telling(special) or special.pins}))
    return (special.owner, special.kind)


class Change:
    def __init__(self, sources: Sequence[Source]) -> None:
        sources = [s for s in sources if s.old != s.new and max(len(s.old), len(s.new)) <= MAX_BYTES]
        self._old = _Side({source.path: source.old for source in sources})
        self._new = _Side({source.path: source.new for source in sources}, frozenset(self._old.known))
        self._had = {_content(s) for found in self._old.specials.values() for s in found if s.kind != "body"}
        self._callers: dict[str, set[str]] = defaultdict(set)
        for root in self._new.roots.values():
            for function in root.walk():
                for part in function.walk() if function.op == "func" and function.name else ():
                    if part.name and part.op in ("name", "attr", "map", "seq"):
                        self._callers[part.name].add(function.name)

    def ways_into(self, owner: str) -> set[str]:
        """The function, and those that call it within two steps."""
        names = {owner.removesuffix("[]")}
        for _ in range(2):
            names |= {caller for name in names for caller in self._callers.get(name, ())}
        return names

    @cached_property
    def computes(self) -> bool:
        """Whether it adds a loop, a calculation or a bound."""
        return bool(self._new.operations() - self._old.operations())

    @cached_property
    def _old_values(self) -> set[tuple[str, ...]]:
        return {tuple(atoms(value)) for _, value in self._old.parts()}

    def _is_new(self, value: Value) -> bool:
        return not isinstance(value, Mark) and tuple(atoms(value)) not in self._old_values

    @cached_property
    def constants(self) -> list[Value]:
        """Those that the base lacked."""
        return [value for _, value in self._new.parts() if self._is_new(value)]

    @cached_property
    def results(self) -> list[tuple[str, int, Value]]:
        """The new constants that a function or a branch ends in, each with its path and line."""
        ends = ((path, end) for path, root in self._new.roots.items() for node in root.walk() for end in _ends(node))
        found = ((path, end.line, fold(end, self._new.known)) for path, end in ends)
        return [(path, line, value) for path, line, value in found if self._is_new(value)]

    def calculated(self, function: str) -> bool:
        """Whether the base's function did arithmetic."""
        nodes = (node for root in self._old.roots.values() for node in root.walk())
        parts = (part for node in nodes if node.op == "func" and node.name == function for part in node.walk())
        return any(part.op == "binary" and part.name in _ARITHMETIC for part in parts)

    @cached_property
    def added(self) -> list[tuple[str, list[Special]]]:
        """Each family that gained a member, with its path."""
        return [(path, found) for path in self._new.specials for found in self._families(path)]

    def new_strings(self, path: str) -> list[Node]:
        if path not in self._new.roots:
            return []
        had = {node.value for node in self._old.roots[path].walk()}
        return [node for node in self._new.roots[path].walk() if isinstance(node.value, str) and node.value not in had]

    def _bypasses(self, special: Special) -> bool:
        """A branch that gives a number for a quantity is no entry in a list of options, whatever stands beside it."""
        is_quantity = any(re.match(r"-?\d", atom) for pin in telling(special) for atom in atoms(pin.value))
        if special.kind != "branch" or not is_quantity or not is_number(special.result) or is_basic(special.result):
            return False
        return self.calculated(special.owner)

    def _families(self, path: str) -> list[list[Special]]:
        before: dict[tuple[str, ...], list[Special]] = defaultdict(list)
        for special in self._old.specials[path]:
            has_keyword = any(isinstance(pin.value, str) and pin.value.strip() for pin in special.pins)
            if special.kind == "body" or has_keyword or telling(special):
                before[family(special)].append(special)
        after: dict[tuple[str, ...], list[Special]] = defaultdict(list)
        base_cases = {(s.owner, s.pins[0].subject) for s in self._new.specials[path] if _is_for(s, 2)}
        for special in self._new.specials[path]:
            if _is_for(special, 3) and (special.owner, special.pins[0].subject) in base_cases:
                continue  # a run of base cases may reach 3
            siblings = before.get(family(special), [])
            if special.kind == "body":
                is_new = _replaces_logic(special, siblings)
            else:
                is_new = bool(special.kind == "queue" or telling(special)) and _content(special) not in self._had
                is_new = is_new and (not _extends(special, siblings) or self._bypasses(special))
                is_new = is_new and (bool(siblings) or all(pin.subject != BOUND for pin in special.pins))
            if is_new:
                after[family(special)].append(special)
        return list(after.values())


def _is_for(special: Special, number: int) -> bool:
    return [(pin.how, pin.value) for pin in special.pins] == [("is", number)]


def _extends(special: Special, siblings: Sequence[Special]) -> bool:
    """One more entry of the sort that the table, switch or chain already has."""
    sizes = [len("".join(atoms(s.result))) for s in siblings if not isinstance(s.result, Mark)]
    is_outsized = len(sizes) > 2 and isinstance(special.result, str) and len(special.result) > 3 * max(sizes)
    if is_outsized and not any(is_fact(pin.value, special.result) for pin in special.pins):
        return False
    return bool(siblings) and (not is_specific(telling(special)) or any(is_specific(telling(s)) for s in siblings))


def _replaces_logic(body: Special, before: Sequence[Special]) -> bool:
    if body.result in (UNKNOWN, NUDGE) or any(atoms(old.result) == atoms(body.result) for old in before):
        return False
    was_computed = any(old.result in (UNKNOWN, NUDGE) for old in before)
    if is_basic(body.result):
        return was_computed and body.is_returned
    was_stub = any(is_basic(old.result) for old in before)
    return was_computed or (bool(body.pins) and (was_stub or not before or body.is_returned))
