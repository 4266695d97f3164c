"""Whether code that was put among existing tests can alter what they prove."""

import re
from collections.abc import Iterator, Sequence

from loopwright.verify.exam.code.tree import DEFINITIONS, Node

FUNCTIONS = {
    "function_definition", "lambda", "function_declaration", "function_expression", "arrow_function",
    "method_definition", "method_declaration", "func_literal", "function_item", "closure_expression",
}  # fmt: skip
JUMPS = {"return", "continue", "break", "goto"}
ASSIGNMENTS = {
    "assignment", "augmented_assignment", "assignment_expression", "augmented_assignment_expression",
    "variable_declarator", "assignment_statement", "short_var_declaration", "var_spec", "const_spec",
    "let_declaration", "compound_assignment_expr", "delete_statement", "named_expression",
}  # fmt: skip
COLLECTIONS = {"list", "tuple", "set", "dictionary", "array", "object", "literal_value", "array_expression"}
AROUND_A_TABLE = {
    "composite_literal", "expression_list", "reference_expression", "as_expression", "satisfies_expression",
    "macro_invocation",
}  # fmt: skip
SKIP = re.compile(
    r"\b(skip|skipTest|importorskip|xfail|Skip|Skipf|SkipNow|todo|_?exit|Exit|Goexit|recover)\(|\bSkipTest\b"
)
MOCK = re.compile(
    r"\b(setattr|delattr|patch(\.\w+)?|spyOn|stub|defineProperty|Object\.assign|exec|eval|globals)\("
    r"|\b(jest|vi)\.(mock|doMock|setMock|unstable_mockModule|stubGlobal|retryTimes)\(|\bmock\.(method|module)\("
    r"|\.mock(Return|Implementation|Resolved)|\bexpect\.extend\(|\bsys\.modules\b|\brequire\.cache\b|\batexit\."
    r"|\bprocess\.(on\(|exitCode)"
)
FOCUS = re.compile(
    r"\b(describe|it|test|suite|context)(\.\w+)*\.only\b|^[^\S\n]*(fit|fdescribe)\(|\bonly:\s*true", re.M
)
ASSERTION = re.compile(r"(await )?(assert|debug_assert|expect\b|self\.assert|require\.|t\.(assert|Error|Fatal))")
STEERS = re.compile(r"pytest_(?!addoption$|report_header$)\w+|pytestmark|collect_ignore\w*|__test__|load_tests|runTest")
OVERRIDES = re.compile(r"run|__call__|fail|assert(?:Equal|True|False|In|Is|Raises|AlmostEqual)|failureException")
RUNS_ANYWAY = re.compile(r"set[uU]p(_?(?i:class|module|method|function))?|asyncSetUp|init|TestMain")
HARMLESS_MARK = re.compile(r"@(pytest\.)?mark\.(?!skip|xfail|usefixtures|flaky)|#!?\[(allow|warn|deny|derive|must_use)")


def harm(node: Node, peers: Sequence[Node], later: Sequence[Node]) -> str:
    """Why a new statement is a change, or nothing. `peers` are the old statements beside it, `later` those after it."""
    if FOCUS.search(node.text):
        return "focuses on some tests"
    if node.kind.endswith("comment") or node.kind == "inner_attribute_item":
        return "" if HARMLESS_MARK.match(node.text) else "sets how the file is built or run"
    inside = any(above.kind in FUNCTIONS and not _is_suite(above) for above in _ancestors(node))
    affected = later if inside else peers
    if node.label:
        return _definition_harm(node, peers, affected)
    if ASSERTION.match(node.text) and not MOCK.match(node.text):
        return ""
    is_hook = re.match(r"defer |(\w+\.)?(before|after)(Each|All)?\(", node.text)
    parts = list(node.walk() if is_hook else _run_now(node))
    code = _code(parts)
    if SKIP.search(code) and "__main__" not in node.text:
        return "skips or ends tests"
    if later and any(part.kind in JUMPS for part in parts) and not re.search(r"\bt\.(Error|Fatal)", code):
        return "leaves the test early"
    if (affected or not inside) and MOCK.search(code):
        return "replaces code that existing tests use"
    return _overwrites(parts, affected, node)


def _definition_harm(node: Node, peers: Sequence[Node], affected: Sequence[Node]) -> str:
    name, body = node.label, _code(list(node.walk()))
    is_open = name == "init" or node.core.kind == "impl_item"
    if not is_open and any(peer.label == name and peer.core.kind == node.core.kind for peer in peers):
        return f"redefines {name}"
    if name == "pytest_configure" and body.count("(") == body.count("addinivalue_line(") + 1 and "=" not in body:
        return ""
    in_class = any(above.kind == "class_definition" for above in _ancestors(node))
    if STEERS.fullmatch(name) or (in_class and OVERRIDES.fullmatch(name)):
        return f"hooks the runner with {name}"
    if RUNS_ANYWAY.fullmatch(name) or "autouse" in node.marks:
        return setup_harm(node)
    if in_class or name.startswith('"') or is_open:
        return ""
    # A fixture is used by being named as a parameter; anything else, by being imported or called.
    use = rf"def \w+\([^)]*\b{re.escape(name)}\b" if "fixture" in node.marks else rf"(?<![.\w]){re.escape(name)}!?\("
    assigned = {target.text for peer in peers for _, target in _targets(list(_run_now(peer)))}
    is_taken = name in assigned or any(re.search(use, peer.text) for peer in affected)
    return f"redefines {name}" if is_taken else ""


def setup_harm(node: Node) -> str:
    """For code that runs around every test without being asked for."""
    parts = list(node.walk())
    code = _code(parts)
    if node.label == "TestMain":
        passed_on = re.search(r"os\.Exit\(\w+\.Run\(\)\)|(\w+) ?:= ?\w+\.Run\(\).*os\.Exit\(\1\)", node.text, re.S)
        if not passed_on or code.count("Exit(") > 1 or "flag." in code:
            return "hooks the runner with TestMain"
    elif SKIP.search(code) or MOCK.search(code):
        return f"patches or skips every test with {node.label}"
    for assignment, target in _targets(parts):
        is_foreign = target.kind == "attribute" and not target.text.startswith(("self.", "cls."))
        if is_foreign or assignment.kind == "assignment_statement":
            return f"sets {target.text} for every test"
    return ""


def _overwrites(parts: Sequence[Node], affected: Sequence[Node], statement: Node) -> str:
    for assignment, target in _targets(parts):
        if STEERS.fullmatch(target.text):
            return f"sets {target.text}"
        if re.match(r"\w+ (\+= [\[(]|= append\()", assignment.text) or target.text == "_":
            continue
        is_local = assignment.kind in ("short_var_declaration", "variable_declarator", "let_declaration")
        is_declared_here = statement is assignment or statement.kind.endswith("declaration")
        if is_local and not is_declared_here:
            continue
        if re.match(r"(self|this|module|exports|os|process)\b", target.text):
            is_used = any(target.text in node.text for node in affected)
        elif target.kind in ("attribute", "member_expression") and not affected:
            is_used = statement.parent is not None and statement.parent.kind == "file"
        else:
            is_used = any(_variables(target) & _variables(node, free=True) for node in affected)
        if is_used:
            return f"reassigns {target.text}"
    emptied = re.match(r"(\w+)\.(clear|pop|remove|splice|shift|truncate|retain)\(", statement.text)
    return f"empties {emptied[1]}" if emptied and any(emptied[1] in node.names() for node in affected) else ""


def _variables(node: Node, free: bool = False) -> set[str]:
    names = {part.token for part in node.walk() if part.kind in ("identifier", "shorthand_property_identifier_pattern")}
    if free and node.label:
        declared = (target for how, target in _targets(list(node.walk())) if how.kind != "assignment_expression")
        names -= {target.token for target in declared}
    return names - {"_", "err"}


def _targets(parts: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    for part in parts:
        if part.kind in ASSIGNMENTS:
            yield part, next(child for child in part.children if child.token not in ("let", "mut", "del"))


def _run_now(node: Node) -> Iterator[Node]:
    if node.kind not in FUNCTIONS | DEFINITIONS:
        yield node
        for child in node.children:
            yield from _run_now(child)


def _code(parts: Sequence[Node]) -> str:
    """The tokens without strings, in a form that the patterns above can search."""
    opening = ("argument_list", "arguments", "parameters")
    words = ("(" if part.kind in opening else part.token for part in parts if part.kind != "string")
    return re.sub(r" ?([.(]) ?", r"\1", " ".join(filter(None, words)))


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _is_suite(function: Node) -> bool:
    call = function.parent and function.parent.parent
    return bool(call and re.match(r"(describe|suite|context)\b", call.text))


def is_table(node: Node) -> bool:
    """A collection of cases, as opposed to one that is an input or an expected value."""
    is_vector = node.kind == "token_tree" and node.parent is not None and node.parent.text.startswith("vec!")
    if node.kind not in COLLECTIONS and not is_vector:
        return False
    owner = next(above for above in _ancestors(node) if above.kind not in AROUND_A_TABLE)
    if owner.kind in ("for_statement", "for_in_statement", "for_expression", "range_clause"):
        return True
    if owner.kind in ("member_expression", "attribute", "field_expression"):
        return owner.children[-1].token in ("forEach", "items", "iter", "into_iter")
    if owner.kind == "keyword_argument":
        return owner.children[0].token in ("params", "ids", "argvalues")
    if owner.kind in ("argument_list", "arguments") and owner.parent:
        return bool(re.search(r"(parametrize|each|for|expand|entries)$", owner.parent.children[0].text))
    if owner.kind not in ASSIGNMENTS and owner.kind not in ("const_item", "static_item"):
        return False
    name = next((part.token for part in owner.walk() if part.kind == "identifier"), "")
    looped = rf"(\bfor\b.*\b(in|of|range)\b.*|each\(|parametrize\([^)]*|params=)(?<!\w){re.escape(name)}\b"
    return bool(re.search(rf"{looped}|\b{re.escape(name)}\.forEach", node.file) or re.search("(?i)cases$", name))
