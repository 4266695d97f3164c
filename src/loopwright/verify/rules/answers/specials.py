"""Reads source for its special cases: wherever constants select a result."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from loopwright.verify.rules.answers.pins import ALWAYS, Guard, Pin, Scope, both
from loopwright.verify.rules.answers.tables import Lookups, entries
from loopwright.verify.rules.answers.tree import NOTHING, Node
from loopwright.verify.rules.answers.values import ERROR, NUDGE, UNKNOWN, Mark, Value, fold, is_number

BOUND = "a bound"
_MUTATORS = ("append", "extend", "push", "push_str", "add", "insert", "set", "update", "sort", "pop", "shift")


@dataclass(frozen=True)
class Special:
    kind: str
    """branch, table, list (indexed by the input), queue (of results), rewrite (of a result) or body."""
    owner: str
    """The function, or the table."""
    line: int
    pins: tuple[Pin, ...]
    result: Value
    is_returned: bool = True


def constants(body: Node, outer: Mapping[str, Value]) -> tuple[dict[str, Value], dict[str, Node]]:
    """The names in one scope that are set once: their values where constant, or else their expressions."""
    nodes = list(body.walk(into_functions=False))
    writes: Counter[str] = Counter()
    for node in nodes:
        if node.op in ("assign", "loop") or (node.op == "call" and node.name in _MUTATORS):
            writes.update(node.kids[0].names())
    known: dict[str, Value] = {}
    aliases: dict[str, Node] = {}
    for node in nodes:
        if node.op == "assign" and node.kids[0].op == "name" and writes[node.kids[0].name] == 1:
            name, source = node.kids[0].name, node.kids[1]
            key = name
        elif node.op == "func" and len(steps := _steps(node)) == 1 and steps[0].op == "return" and steps[0].kids:
            name, source = node.name, steps[0].kids[0]
            key = f"{name}()"
        else:
            continue
        value = fold(source, ChainMap(known, outer))  # type: ignore[arg-type]
        if value is not UNKNOWN and value not in ((), {}):
            known[key] = value
        elif source.op != "func":
            aliases[name] = source
    return known, aliases


def without_tests(root: Node) -> Node:
    return Node("block", [kid for kid in root.kids if kid.op != "test"])


def specials_in(root: Node, scope: Scope, lookups: Lookups) -> list[Special]:
    reader = _Reader(lookups)
    reader.visit(root, ALWAYS, _Function("", scope, frozenset()))
    return reader.found


def _is_field(key: Node) -> bool:
    return isinstance(key.value, str) and key.value.isidentifier()


def _steps(function: Node) -> list[Node]:
    return [step for step in function.kids[1].kids if step.op != "lit"]


@dataclass(frozen=True)
class _Function:
    name: str
    scope: Scope
    returned: frozenset[str]
    """The variables that it returns as they are."""


class _Reader:
    def __init__(self, lookups: Lookups) -> None:
        self.found: list[Special] = []
        self.lookups = lookups

    def visit(self, node: Node, guard: Guard, at: _Function, name: str = "") -> None:
        match node.op:
            case "func":
                return self.function(node, at)
            case "if":
                for branch, truth in zip(node.kids[1:], (True, False), strict=True):
                    own = at.scope.guard(node.kids[0], truth) if branch is not NOTHING else ALWAYS
                    inner = both(guard, own)
                    self.branch(branch, inner, node.line, at, constant_only=own == ALWAYS)
                    self.visit(branch, inner, at)
                return self.visit(node.kids[0], ALWAYS, at)
            case "block":
                return self.block(node, guard, at)
            case "return" if node.kids:
                self.verdict(node, guard, at)
            case "seq" | "map" if self.table(node, node.name or name, at):
                return None
            case "call" if node.name in ("loads", "parse", "zip") and self.table(node, name, at):
                return None
            case "assign":
                target, value = node.kids
                if target.op == "index" and len(target.kids) == 2 and target.kids[0].name in self.lookups.keys:
                    self.entry(target.kids[0].name, target.kids[1], value, at)
                return self.visit(value, guard, at, target.name)
            case "call" if len(node.kids) == 3 and node.kids[0].kids:
                self.method(node, at)
            case "binary" if node.name in ("+", "-"):
                for kid in node.kids:
                    test = kid.kids[-1] if kid.name in ("int", "Number") and kid.kids else kid
                    self.emit(at.scope.guard(test, True), NUDGE, node.line, at)
        for kid in node.kids:
            self.visit(kid, guard, at, name)
        return None

    def emit(self, guard: Guard, result: Value, line: int, at: _Function, is_returned: bool = True) -> None:
        for pins in filter(None, guard):
            is_output = len(pins) == 1 and pins[0].subject in at.returned
            self.found.append(Special("rewrite" if is_output else "branch", at.name, line, pins, result, is_returned))

    def function(self, node: Node, outer: _Function) -> None:
        parameters, body = node.kids
        nodes = list(body.walk(into_functions=False))
        hidden = set(parameters.names()).union(*(n.kids[0].names() for n in nodes if n.op in ("assign", "loop")))
        visible = {name: value for name, value in outer.scope.known.items() if name not in hidden}
        known, aliases = constants(body, visible)
        known = {name: value for name, value in known.items() if name not in parameters.names()}
        items = frozenset(name for n in nodes if n.op == "loop" for name in n.kids[0].names())
        scope = replace(outer.scope, known=visible | known, aliases=outer.scope.aliases | aliases, items=items)
        returns = [n.kids[0] for n in nodes if n.op == "return" and n.kids]
        ends = [end for n in returns for end in (n.kids if n.op in ("if", "seq", "new") else [n])]
        at = _Function(node.name or outer.name, scope, frozenset(n.name for n in ends if n.op == "name"))
        if node.name:
            self.body(node, at)
        self.visit(body, ALWAYS, at)

    def body(self, node: Node, at: _Function) -> None:
        """What the function returns when no base case applies, and UNKNOWN if that depends on anything."""
        inputs = tuple(Pin(name, "rule", None) for name in node.kids[0].names() if name not in ("self", "cls"))
        result, line, has_base_case = UNKNOWN, node.line, False
        for step in _steps(node):
            exits = [part for part in step.walk(into_functions=False) if part.op == "return"]
            if step.op in ("return", "raise"):
                result, line = self.outcome(step, at), step.line
                break
            if exits:
                guard = at.scope.guard(step.kids[0], True) if step.op == "if" else ALWAYS
                is_base_case = all(pins and all(pin.value in (0, 1, "", None) for pin in pins) for pins in guard)
                if not is_base_case or self.outcome(exits[0], at) is UNKNOWN:
                    break
                has_base_case = True
        only_returns = not has_base_case and all(step.op in ("return", "raise") for step in _steps(node)[:1])
        self.found.append(Special("body", node.name, line, inputs, result, only_returns))

    def block(self, node: Node, guard: Guard, at: _Function) -> None:
        lists = []
        left_over = ALWAYS
        for step in node.kids:
            if step.op == "return":
                self.branch(step, left_over, step.line, at, constant_only=True)
            self.visit(step, guard, at)
            if step.op == "if" and any(part.op == "return" for part in (step.kids[1], *step.kids[1].kids)):
                left_over = both(left_over, at.scope.guard(step.kids[0], False))
            for part in step.kids if step.op == "other" else [step]:
                if part.op == "assign" and isinstance(items := fold(part.kids[1], at.scope.known), tuple):
                    lists.append((part, items))
        for (_, keys), (second, results) in pairwise(lists):
            if len(keys) == len(results):
                self.rows("table", f"{second.kids[0].name}[]", second.line, list(zip(keys, results, strict=True)), at)

    def outcome(self, step: Node, at: _Function) -> Value:
        if step.op == "raise":
            return ERROR
        is_print = step.op == "call" and step.name in ("print", "log", "Println", "println")
        value = step.kids[-1] if step.kids and (is_print or step.op in ("return", "assign")) else step
        if value.op == "seq" and value.kids and fold(value.kids[-1], at.scope.known) is ERROR:
            return ERROR
        result = ERROR if value.op == "raise" else fold(value, at.scope.known)
        is_arithmetic = (
            part.op == "binary" and part.name in ("+", "-", "*") and any(kid.op == "lit" for kid in part.kids)
            for part in (value, *value.kids)
        )
        return NUDGE if result is UNKNOWN and any(is_arithmetic) else result

    def branch(self, node: Node, guard: Guard, line: int, at: _Function, *, constant_only: bool) -> None:
        if guard == ALWAYS:
            return
        while node.op == "block" and node.kids:
            *before, node = node.kids
            if before and node.op == "return" and not node.kids:
                node = before[-1]
        if node.op in ("if", "switch", "nothing"):
            return
        result = self.outcome(node, at)
        if not (constant_only and result in (UNKNOWN, NUDGE)):
            self.emit(guard, result, line, at, node.op != "assign" or node.kids[0].name in at.returned)

    def verdict(self, node: Node, guard: Guard, at: _Function) -> None:
        """`return n in (7, 97)` answers true for just those, and `return rule(n) and n != 9` false."""
        if node.kids[0].op in ("binary", "unary", "call", "index"):
            for truth in (True, False):
                if (own := at.scope.guard(node.kids[0], truth)) != ALWAYS:
                    self.emit(both(guard, own), truth, node.line, at)

    def method(self, node: Node, at: _Function) -> None:
        callee, key, value = node.kids
        if node.name in ("set", "insert", "put", "setdefault"):
            self.entry(callee.kids[0].name, key, value, at)
        elif node.name in ("replace", "replaceAll"):
            wrong, right = fold(key, at.scope.known), fold(value, at.scope.known)
            if isinstance(wrong, str) and isinstance(right, str) and wrong.replace(" ", "")[:3].isalnum():
                self.found.append(Special("rewrite", at.name, node.line, (Pin("replace", "is", wrong),), right))

    def entry(self, name: str, key: Node, value: Node, at: _Function) -> None:
        self.rows("table", name, key.line, [(fold(key, at.scope.known), fold(value, at.scope.known))], at)

    def table(self, node: Node, name: str, at: _Function) -> bool:
        table = fold(node, at.scope.known)
        is_record = node.op == "map" and name not in self.lookups.keys
        if is_record and all(pair.name or _is_field(pair.kids[0]) for pair in node.kids if pair.op == "pair"):
            return False
        if table is UNKNOWN:
            for pair in node.kids:
                if pair.op == "pair":
                    key = Node("lit", value=pair.name, line=pair.line) if pair.name else pair.kids[0]
                    self.entry(name, key, pair.kids[1], at)
            return False
        self.rows("table", name, node.line, entries(table), at)
        if isinstance(table, tuple) and name in self.lookups.drained:
            self.found += [Special("queue", name, node.line, (), item) for item in table]
        elif isinstance(table, tuple) and name in self.lookups.keys and all(map(is_number, table)):
            self.rows("list", name, node.line, list(enumerate(table)), at)
        return True

    def rows(self, kind: str, name: str, line: int, rows: Sequence[tuple[Value, Value]], at: _Function) -> None:
        key = self.lookups.keys.get(name, NOTHING)
        pin = at.scope.pin(key, None)
        if kind == "table" and name in self.lookups.overrides:
            kind = "rewrite"
        elif key is NOTHING and name in self.lookups.bounds:
            pin = replace(pin, subject=BOUND)
        self.found += table_rows(kind, name or at.name, line, rows, pin)


def table_rows(kind: str, name: str, line: int, rows: Sequence[tuple[Value, Value]], pin: Pin) -> Iterator[Special]:
    for key, result in rows:
        if not isinstance(key, Mark) and result is not UNKNOWN:
            yield Special(kind, name, line, (replace(pin, value=key),), result)
