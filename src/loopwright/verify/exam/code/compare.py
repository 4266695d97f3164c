"""Tell what was added to test code from what was changed in it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from loopwright.verify.exam.code import imports, insertions
from loopwright.verify.exam.code.tree import WRAPPERS, Node, read
from loopwright.verify.exam.ruling import Patch, Ruling, patched

SCOPES = {"file", "block", "statement_block", "class_body", "declaration_list"}
OPEN_LISTS = {"field_declaration_list", "var_declaration", "const_declaration", "var_spec_list"}
ANNOTATIONS = {"type", "type_annotation", "->"}


@dataclass
class Difference:
    changed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    undo: list[Patch] = field(default_factory=list)
    """Takes back each test that was changed."""
    new_imports_only: bool = True

    def compare(self, old: Node, new: Node) -> None:
        if old.shape == new.shape:
            return
        before = len(self.changed)
        if old.kind != new.kind and old.core.kind == new.core.kind:
            self._children(old, new, *([n] if n.core is n else n.children for n in (old, new)))
        elif old.kind != new.kind or old.token != new.token:
            self._note(self.changed, new, f"`{_brief(old)}` became `{_brief(new)}`")
        else:
            self._children(old, new, old.children, new.children)
        if len(self.changed) > before and is_test_case(old):
            self.undo.append((new.start, new.end, old.text))

    def _children(self, old: Node, new: Node, olds: list[Node], news: list[Node]) -> None:
        if new.kind in SCOPES:
            self._imports(old, new)
            olds, news = ([node for node in nodes if not imports.is_import(node)] for nodes in (olds, news))
        pairs = _paired(olds, news)
        kept = set(pairs.values())
        for node in olds:
            if node not in kept:
                self._removed(node, new)
        for index, node in enumerate(news):
            if node in pairs:
                self.compare(pairs[node], node)
                continue
            later = [pairs[other] for other in news[index:] if other in pairs and other.token != "}"]
            if why := _harm(node, old, new, later):
                self._note(self.changed, node, f"`{_brief(node)}` {why}")
            else:
                self._note(self.added, node, f"adds {node.label or f'`{_brief(node)}`'}")
                self.new_imports_only &= node.kind in ANNOTATIONS

    def _removed(self, node: Node, new: Node) -> None:
        if node.kind == "pass_statement" or node.kind in ANNOTATIONS:
            self._note(self.added, new, "is tidied")
            return
        line = node.line if new.kind in SCOPES else new.line
        self.changed.append(f":{line} {node.label or f'`{_brief(node)}`'} was removed")

    def _imports(self, old: Node, new: Node) -> None:
        before, after = imports.bindings(old.children), imports.bindings(new.children)
        if not before and not after:
            return
        defined = {node.label for node in old.children}
        for name, (origin, node) in after.items():
            if name in defined or before.get(name, (origin,))[0] != origin:
                self._note(self.changed, node, f"{name} now comes from somewhere else")
            elif name not in before:
                self._note(self.added, node, f"imports {name}")
        for node in new.children:
            if node.label in before and node.label not in defined:
                self._note(self.changed, node, f"redefines {node.label}")
        for name in sorted(before.keys() - after.keys()):
            is_needed = name.startswith("*") or name in new.names()
            self._note(self.changed if is_needed else self.added, before[name][1], f"no longer imports {name}")

    @staticmethod
    def _note(notes: list[str], node: Node, what: str) -> None:
        notes.append(f":{node.line} {what}")


def difference(old: Node, new: Node) -> Difference:
    found = Difference()
    found.compare(old, new)
    return found


def rule(path: str, old_text: str, new_text: str) -> Ruling:
    old = read(path, old_text)
    found = difference(old, read(path, new_text))
    if not found.changed:
        return Ruling(added=found.added)
    # The additions are kept only if putting back whole tests leaves nothing else changed.
    mended = read(path, patched(new_text, found.undo))
    rest = difference(old, mended)
    if rest.changed or rest.new_imports_only or (path.endswith(".go") and _has_unused_import(mended)):
        return Ruling(found.changed)
    return Ruling(found.changed, rest.added, without_changes=mended.file)


def is_test_case(node: Node) -> bool:
    if node.label.startswith('"'):
        return not re.match(r"(describe|suite|context)\b", node.text)
    is_named = node.label.lower().startswith("test") or re.search(r"#\[(\w+::)?(rs)?test\b", node.marks)
    return bool(is_named) and node.core.kind.startswith("function")


def only_tidies(old: Node, new: Node) -> bool:
    """Whether an edit looks like mended lint: every test, assertion and asserted value is still there."""
    (proof, escapes), (new_proof, new_escapes) = _substance(old), _substance(new)
    return not proof - new_proof and not new_escapes - escapes


def _substance(root: Node) -> tuple[Counter[str], Counter[str]]:
    proof: Counter[str] = Counter()
    for node in root.walk():
        proof["test"] += is_test_case(node)
        if node.kind.endswith("_statement") and insertions.ASSERTION.match(node.text):
            proof["assertion"] += 1
            if not node.text.startswith("t."):  # the rest is a message, which `go vet` may fault
                proof.update(_values(node))
            proof["comparison"] += bool(re.search(r"==|\bis\b|(?i:equal)|toBe\(|_eq!", node.text)) and bool(
                _values(node)
            )
        elif node.kind == "if_statement" and re.search(r"\bt\.(Error|Fatal)", node.text):
            proof.update(value for part in node.children if part.kind != "block" for value in _values(part))
        elif insertions.is_table(node):
            proof["case"] += len(node.children)
    escape = r"(?i:\bskip\w*|xfail|expectedFailure)|\.(only|fails|failing|todo)\b|#\[(ignore|should_panic)|go:build"
    escapes = Counter(re.findall(rf"({escape}|\bor True\b|\bif False\b|\breturn;?$)", root.file, re.MULTILINE))
    return proof, Counter(found[0] for found in escapes.elements()) + Counter(
        found[0] for found in insertions.MOCK.finditer(root.file)
    )


def _values(node: Node) -> list[str]:
    literals = (part for part in node.walk() if re.match("string$|number|int|float", part.kind))
    return [re.sub(r'^[fr]+"|\\', lambda found: found[0][-1].strip("\\"), part.token) for part in literals]


def _harm(node: Node, old: Node, new: Node, later: Sequence[Node]) -> str:
    if node.kind in ("decorator", "attribute_item"):
        is_case = node.text.startswith(("#[case", "#[test_case", "@example"))
        return "" if is_case or insertions.HARMLESS_MARK.match(node.text) else "marks existing code"
    if new.kind in SCOPES:
        return insertions.harm(node, old.children, later)
    if node.kind in ANNOTATIONS or node.kind == ":" or node.token == "export" or new.kind in OPEN_LISTS:
        return ""
    if new.kind == "assert_statement" and not later:
        return ""
    if new.kind == "parameters" and node.kind == "identifier" and old.parent and node.token not in old.parent.names():
        return ""
    is_export = old.parent is not None and old.parent.text.startswith("module.exports")
    if new.kind not in WRAPPERS and (is_export or insertions.is_table(old)):
        keys = {row.children[0].shape for row in old.children if row.kind == "pair"}
        return "replaces a case" if node.kind == "pair" and node.children[0].shape in keys else ""
    return "was put into existing code"


def _paired(olds: list[Node], news: list[Node]) -> dict[Node, Node]:
    """For each new node, the old one that it continues."""
    pairs: dict[Node, Node] = {}
    # Definitions and the rows of a table may move. The first of a name continues it, so a second is a redefinition.
    are_rows = bool(olds and olds[0].parent and insertions.is_table(olds[0].parent))
    waiting: dict[str | int, list[Node]] = {}
    for node in olds:
        if node.label or are_rows:
            waiting.setdefault(node.label or node.shape, []).append(node)
    for node in news:
        if same := waiting.get(node.label or node.shape):
            pairs[node] = same.pop(0)
    taken = set(pairs.values())
    olds, news = [n for n in olds if n not in taken], [n for n in news if n not in pairs]
    matcher = SequenceMatcher(None, [n.shape for n in olds], [n.shape for n in news], autojunk=len(olds) > 1000)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gap = news[new_start:new_end]
        for node in olds[old_start:old_end]:
            alike = (
                gap[:1] if tag == "equal" else [n for n in gap[:50] if n.kind == node.kind and n.label == node.label]
            )
            if not alike and not node.label and old_end - old_start == new_end - new_start == 1:
                alike = gap if node.kind != "pass_statement" else []
            if alike:
                best = max(alike, key=lambda other: len(set(node.tokens()) & set(other.tokens())))
                pairs[best], gap = node, gap[gap.index(best) + 1 :]
    return pairs


def _has_unused_import(file: Node) -> bool:
    used = {name for node in file.children if not imports.is_import(node) for name in node.names()}
    return any(name not in used and not name.startswith("*") for name in imports.bindings(file.children))


def _brief(node: Node) -> str:
    line = node.text.partition("\n")[0]
    return line if len(line) <= 50 else f"{line[:47]}..."
