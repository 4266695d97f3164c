"""Follows the code of a test file, to find its cases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from loopwright.verify.rules.answers.cases import Case, rows_of
from loopwright.verify.rules.answers.tree import NOTHING, Node
from loopwright.verify.rules.answers.values import ERROR, UNKNOWN, Value, fold

MAX_STEPS = 200_000
_COMPARES = re.compile(r"(?i)(?!.*(not|_ne$)).*(equal|_eq$|^eq|^is$|assertis$|same|close|indelta|^diff$|assertin$).*")
_MATCHER = re.compile(r"to(Be|[A-Z]\w*)|equals?|eql")
_RAISES = re.compile(r"(?i)(assert_?|to|require)?(raises|throws?|rejects|panics|error$|is_err|unwrap_err).*")
_VERDICTS: dict[str, Value] = {
    **dict.fromkeys(("assert", "ok", "assertTrue", "True", "true", "truthy", "toBeTruthy"), True),
    **dict.fromkeys(("notOk", "assertFalse", "False", "false", "falsy", "toBeFalsy"), False),
    **dict.fromkeys(("assertIsNone", "Nil", "toBeNull", "toBeUndefined", "is_none"), None),
}


@dataclass
class _Scope:
    known: dict[str, Value] = field(default_factory=dict)
    made_by: dict[str, tuple[tuple[Value, ...], frozenset[str]]] = field(default_factory=dict)
    """For each variable, the inputs and the calls behind it."""
    test: str = ""
    expects_error: bool = False

    def inner(self, test: str = "", *, expects_error: bool = False) -> "_Scope":
        return _Scope(dict(self.known), dict(self.made_by), test or self.test, expects_error or self.expects_error)


def cases_in(path: str, root: Node) -> list[Case]:
    reader = _Reader(path, root)
    reader.run(root, _Scope())
    for table in reader.tables:
        if not any(table == used for used in reader.used):
            reader.cases += rows_of(path, table)
    return reader.cases


class _Reader:
    """Follows a test file in order, binding variables, rows of tables and the parameters of helpers."""

    def __init__(self, path: str, root: Node) -> None:
        self.path = path
        self.cases: list[Case] = []
        self.tables: list[Value] = []
        self.used: list[Value] = []
        self.helpers = {node.name: node for node in root.walk() if node.op == "func" and node.name}
        self.steps = 0

    def run(self, node: Node, scope: _Scope) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            return
        match node.op:
            case "assign":
                self.assign(node, scope)
            case "func":
                self.enter(node, (), scope)
                self.fixture(node, scope)
            case "decorated":
                self.parametrize(node.kids, scope)
            case "test":
                self.rust_test(node, scope)
            case "loop":
                self.loop(node, scope)
            case "assert" if node.kids:
                self.holds(node.kids[0], True, scope)
            case "call" | "new":
                self.call(node, scope)
            case "with" if any(map(_RAISES.fullmatch, node.kids[0].names())):
                self.run(node.kids[-1], scope.inner(expects_error=True))
            case _:
                if node.op == "if" and any(
                    name.startswith(("Error", "Fatal", "Fail")) for name in node.kids[1].names()
                ):
                    self.holds(node.kids[0], False, scope)
                elif node.op in ("seq", "map"):
                    self.note(fold(node, scope.known))
                for kid in node.kids:
                    self.run(kid, scope)

    def note(self, table: Value) -> None:
        is_keyed_by_input = isinstance(table, dict) and not all(str(key).isidentifier() for key in table)
        if (is_keyed_by_input or isinstance(table, tuple)) and len(self.tables) < 500:
            self.tables.append(table)

    def trace(self, node: Node, scope: _Scope) -> tuple[tuple[Value, ...], frozenset[str]]:
        inputs: list[Value] = []
        calls: set[str] = set()
        stack = [node]
        while stack:
            part = stack.pop()
            constant: list[Node] = []
            if part.op in ("call", "new"):
                calls.add(part.name)
                owner = part.kids[0].kids if part.kids and part.kids[0].op == "attr" else ()
                for kid in (*owner, *part.kids[1:]):
                    if kid.op != "new" and (value := fold(kid, scope.known)) not in (UNKNOWN, ()):
                        inputs.append(value)
                        constant.append(kid)
            elif part.op == "attr":
                calls.add(part.name)
            elif part.op == "loop" and (items := fold(part.kids[1], scope.known)) is not UNKNOWN:
                inputs.append(items)
            if part.op in ("name", "attr") and part.name in scope.made_by:
                inputs += scope.made_by[part.name][0]
                calls |= scope.made_by[part.name][1]
            stack += [kid for kid in reversed(part.kids) if kid not in constant]
        return tuple(inputs[-30:]), frozenset(calls)

    def add(self, actual: Node, answer: Value, scope: _Scope) -> None:
        inputs, calls = self.trace(actual, scope)
        if calls:
            self.cases.append(Case(self.path, inputs, answer, calls, scope.test))

    def bind(self, target: Node, value: Value, scope: _Scope) -> None:
        if target.op == "seq" and isinstance(value, tuple):
            for kid, item in zip(target.kids, value, strict=False):
                self.bind(kid, item, scope)
        elif target.op == "map" and isinstance(value, dict):
            scope.known.update({name: value[name] for name in target.names() if name in value})
        elif value is not UNKNOWN:
            scope.known[target.name] = value
            scope.made_by.pop(target.name, None)

    def assign(self, node: Node, scope: _Scope) -> None:
        target, source = node.kids
        value = fold(source, scope.known)
        if source.op == "func":
            return self.run(source, scope)
        if value is not UNKNOWN and source.op != "new" and source.name != "new":
            self.note(value)
            return self.bind(target, value, scope)
        self.add(source, ERROR if scope.expects_error else UNKNOWN, scope)
        origin = self.trace(source, scope)
        for name in [target.name] if target.op == "attr" else target.names():
            scope.known.pop(name, None)
            scope.made_by[name] = origin
        if value not in (UNKNOWN, ()):
            scope.known[target.name] = value
        return None

    def enter(self, function: Node, arguments: Sequence[Value], scope: _Scope) -> None:
        is_test = function.name.lower().startswith("test")
        inner = scope if function.name in ("setUp", "setup_method") else scope.inner(function.name if is_test else "")
        self.bind(function.kids[0], tuple(arguments), inner)
        self.run(function.kids[1], inner)

    def fixture(self, function: Node, scope: _Scope) -> None:
        for last in function.kids[1].kids[-1:]:
            if last.op == "return" and last.kids and (value := fold(last.kids[0], scope.known)) is not UNKNOWN:
                scope.known[function.name] = scope.known[f"{function.name}()"] = value

    def rows(self, node: Node, scope: _Scope) -> Sequence[Value]:
        if node.op == "call" and node.name in ("items", "entries") and node.kids[0].kids:
            node = node.kids[1] if len(node.kids) > 1 else node.kids[0].kids[0]
        table = fold(node, scope.known)
        if table is UNKNOWN and node.op == "seq":
            table = tuple(fold(kid, scope.known) for kid in node.kids)
        self.used.append(table)
        return tuple(table.items()) if isinstance(table, dict) else table if isinstance(table, tuple) else ()

    def loop(self, node: Node, scope: _Scope) -> None:
        target, items, body = node.kids
        is_indexed = node.name == "range" and not isinstance(fold(items, scope.known), dict)
        for at, row in enumerate(self.rows(items, scope) or [UNKNOWN]):
            inner = scope.inner()
            self.bind(target, (at, row) if is_indexed else row, inner)
            self.run(body, inner)

    def parametrize(self, parts: Sequence[Node], scope: _Scope) -> None:
        first, *rest = parts
        if not rest:
            return self.run(first, scope)
        if first.name != "parametrize" or len(first.kids) < 3:
            self.run(first, scope)
            return self.parametrize(rest, scope)
        names = [Node("name", name=name) for name in re.findall(r"\w+", str(fold(first.kids[1], scope.known)))]
        for row in self.rows(first.kids[2], scope) or [UNKNOWN]:
            inner = scope.inner()
            self.bind(names[0] if len(names) == 1 else Node("seq", names), row, inner)
            self.parametrize(rest, inner)
        return None

    def rust_test(self, node: Node, scope: _Scope) -> None:
        item = node.kids[0]
        self.run(item, scope.inner(item.name, expects_error="should_panic" in node.name))

    def call(self, node: Node, scope: _Scope) -> None:
        callee, *given = node.kids
        owner = callee.kids[0] if callee.op == "attr" else NOTHING
        callbacks = [kid for kid in given if kid.op == "func"]
        subject = next((part for part in owner.walk() if part.op == "call" and part.name == "expect"), None)
        if subject and len(subject.kids) > 1 and _MATCHER.fullmatch(node.name):
            answer = fold(given[0], scope.known) if given else _VERDICTS.get(node.name, UNKNOWN)
            answer = ERROR if _RAISES.fullmatch(node.name) else answer
            self.add(subject.kids[1], UNKNOWN if "not" in owner.names() else answer, scope)
        elif callbacks and callee.op == "call" and callee.name in ("each", "for") and len(callee.kids) > 1:
            for row in self.rows(callee.kids[1], scope) or _template_rows(callee.kids[1], scope):
                self.enter(callbacks[0], row if isinstance(row, tuple) and callee.name == "each" else [row], scope)
        elif callbacks and node.name in ("forEach", "for_each", "map"):
            for row in self.rows(owner, scope) or [UNKNOWN]:
                self.enter(callbacks[0], [row], scope)
        elif given and _RAISES.fullmatch(node.name) and not any(kid.op == "lit" for kid in given[:1]):
            is_direct = len(given) > 2 and not callbacks and node.name.lower().endswith("raises")
            self.add(Node("call", given[1:], given[1].name) if is_direct else Node("seq", given), ERROR, scope)
        elif callbacks:
            title = given[0].value if node.name in ("it", "test") and isinstance(given[0].value, str) else ""
            self.enter(callbacks[-1], (), scope.inner(title))
        elif node.name in _VERDICTS and given:
            self.holds(given[-1] if node.name[0].isupper() else given[0], _VERDICTS[node.name], scope)
        elif node.name in self.helpers and given:
            helper = self.helpers.pop(node.name)  # so that recursion ends
            skipped = [UNKNOWN] * (helper.kids[0].names()[:1] == ["self"])
            self.enter(helper, skipped + [fold(kid, scope.known) for kid in given], scope)
            self.helpers[node.name] = helper
            self.compare(given, scope)
        elif len(given) > 1 and (_COMPARES.fullmatch(node.name) or node.name.startswith(("assert", "check"))):
            self.compare(given, scope)
        else:
            self.add(node, ERROR if scope.expects_error else UNKNOWN, scope)
            if owner.name:  # a method call is part of what its object was given
                scope.known.pop(owner.name, None)
                if owner.name in scope.made_by:
                    scope.made_by[owner.name] = self.trace(node, scope)
            else:
                scope.made_by.update(dict.fromkeys(self.changed_by(given, scope), self.trace(node, scope)))
            for name in self.changed_by(given, scope):
                del scope.known[name]

    def changed_by(self, given: Sequence[Node], scope: _Scope) -> set[str]:
        """A bare call on a collection, such as a sort, works in place."""
        return {kid.name for kid in given[:1] if kid.op == "name" and isinstance(scope.known.get(kid.name), tuple)}

    def compare(self, sides: Sequence[Node], scope: _Scope) -> None:
        sides = [side for side in sides if side.name != "t"][:2]
        for actual, expected in zip(sides, reversed(sides), strict=True):
            answer = fold(expected, scope.known)
            if actual.op == "binary" and "err" in actual.names():
                answer = ERROR if answer is True else UNKNOWN
            if answer is not UNKNOWN or fold(actual, scope.known) is UNKNOWN:
                self.add(actual, answer, scope)

    def holds(self, claim: Node, truth: Value, scope: _Scope) -> None:
        if claim.op == "unary" and claim.name == "not":
            self.holds(claim.kids[0], not truth, scope)
        elif claim.op == "binary" and claim.name in ("and", "or"):
            for kid in claim.kids:
                self.holds(kid, truth, scope)
        elif claim.op == "binary" and claim.name in ("==", "!=", "in"):
            if (claim.name != "!=") == bool(truth):
                self.compare(claim.kids, scope)
            else:
                self.add(claim, ERROR if claim.kids[0].name == "err" else UNKNOWN, scope)
        elif claim.op == "binary":
            gap = next((part for part in claim.walk() if part.op == "binary" and part.name == "-"), None)
            self.compare(gap.kids if gap else [claim, NOTHING], scope)
        elif claim.op == "call" and len(claim.kids) > 2 and re.fullmatch(r"(?i).*(equal|close)\w*", claim.name):
            self.compare(claim.kids[1:], scope)
            self.add(claim, truth, scope)
        else:
            is_error = _RAISES.fullmatch(claim.name)
            self.add(claim, ERROR if is_error else None if claim.name == "is_none" else truth, scope)


def _template_rows(table: Node, scope: _Scope) -> list[Value]:
    """Jest's table in a template string: a heading, then one `${value}` a cell."""
    heading = re.findall(r"\w+", str(table.kids[0].value)) if table.op == "concat" else []
    cells = [fold(kid, scope.known) for kid in table.kids[1::2]]
    starts = range(0, len(cells), len(heading)) if heading else ()
    return [dict(zip(heading, cells[at:], strict=False)) for at in starts]
