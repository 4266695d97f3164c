"""Tests that live in a source file: the source ships, and the old tests come back."""

import re
from collections.abc import Callable, Iterator

from loopwright.verify.exam.code.compare import difference
from loopwright.verify.exam.code.tree import Node, read
from loopwright.verify.exam.ruling import Patch, Ruling, patched

RUST_TEST = re.compile(r"#\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*(rs)?test\b)")
SELF_TEST = re.compile(r"_*(run_?)?(self_?(test|check)|tests?(_|$))|Test[A-Z_]|test[A-Z]|\w+Tests?$|self[TC]")
RUST_DOC = re.compile(r"(?:^[ \t]*//[/!].*\n)+", re.MULTILINE)
FENCE = re.compile(r"^(```+|~~~+)(.*)\n((?:.*\n)*?)\1", re.MULTILINE)
NOT_RUN = re.compile(r"\b(?!rust\b|should_panic|no_run|compile_fail|edition)[a-z]+")
IN_SOURCE = "if (import.meta.vitest)"
Key = tuple[str, ...]
Doc = tuple[int, int, list[str]]


def rule(path: str, old_text: str, new_text: str, *, functions: bool, doctests: bool) -> Ruling:
    old, new = read(path, old_text), read(path, new_text)
    found = _Findings(dict(_items(old)), dict(_items(new)))
    is_rust = path.endswith(".rs")
    if functions:
        found.tests(_is_rust_test if is_rust else _is_self_test)
        if not is_rust:
            found.main_asserts(old, new)
    if doctests:
        found.docs(_rust_docs if is_rust else _python_docs)
    if found.is_lost:
        return Ruling(found.changed)
    return Ruling(
        found.changed,
        found.added,
        patched(new_text, found.undo_changes),
        patched(new_text, found.undo_changes + found.undo_additions),
    )


class _Findings:
    def __init__(self, old: dict[Key, Node], new: dict[Key, Node]) -> None:
        self.old, self.new = old, new
        self.changed: list[str] = []
        self.added: list[str] = []
        self.undo_changes: list[Patch] = []
        self.undo_additions: list[Patch] = []
        self.is_lost = False
        """A test has no place left to come back to."""

    def tests(self, is_test: Callable[[Node], bool]) -> None:
        olds, news = (_outermost(items, is_test) for items in (self.old, self.new))
        for key, old in olds.items():
            if new := self.new.get(key):
                self._compare(old, new)
            else:
                self.changed.append(f":{old.line} {key[-1]} was removed")
                self._put_back(key, old)
        for key, new in news.items():
            if key not in self.old:
                self.added.append(f":{new.line} adds {key[-1]}")
                self.undo_additions.append((new.start, new.end, ""))

    def main_asserts(self, old: Node, new: Node) -> None:
        """Assertions under `if __name__ == "__main__"` are tests. The rest of that block is the program."""
        before, after = (
            [part for top in file.children if not top.label for part in top.walk() if part.kind == "assert_statement"]
            for file in (old, new)
        )
        kept = {node.shape for node in after}
        if gone := [node for node in before if node.shape not in kept]:
            self.changed.append(f":{gone[0].line} an assertion was changed")
            self.is_lost |= len(before) != len(after)
            self.undo_changes += [(now.start, now.end, was.text) for was, now in zip(before, after, strict=False)]

    def _compare(self, old: Node, new: Node) -> None:
        found = difference(old, new)
        if found.changed or found.added:
            (self.changed if found.changed else self.added).extend(found.changed or found.added)
            (self.undo_changes if found.changed else self.undo_additions).append((new.start, new.end, old.text))

    def _put_back(self, key: Key, old: Node) -> None:
        scope = self.new.get(key[:-1])
        if not scope or (key[:-1] and not scope.text.endswith("}")):
            self.is_lost = True
            return
        at = scope.end - bool(key[:-1])
        # Before the code that calls it, which is last in a script.
        at = next((node.start for node in scope.children if node.kind == "if_statement"), at)
        self.undo_changes.append((at, at, f"\n{old.text}\n"))

    def docs(self, find: Callable[[dict[Key, Node]], dict[Key, Doc]]) -> None:
        olds, news = find(self.old), find(self.new)
        old_text, new_text = self.old[()].file, self.new[()].file
        elsewhere = [example for key, doc in news.items() if key not in self.old for example in doc[2]]
        for key, (old_start, old_end, examples) in olds.items():
            start, end, now = news.get(key, (0, 0, []))
            if not examples or now == examples or (key not in news and all(e in elsewhere for e in examples)):
                continue
            doc = old_text[old_start:old_end]
            if start == end and not doc.endswith("\n"):  # a docstring needs a line of its own
                doc += "\n" + new_text[new_text.rfind("\n", 0, start) + 1 : start]
            patch = (start, end, doc)
            line = new_text.count("\n", 0, start) + 1 if key in news else old_text.count("\n", 0, old_start) + 1
            if all(any(other.startswith(example) for other in now) for example in examples):
                self.added.append(f":{line} adds to a doctest")
                self.undo_additions.append(patch)
            else:
                self.changed.append(f":{line} a doctest was changed")
                self.undo_changes.append(patch)
                self.is_lost |= key not in news


def _items(node: Node, key: Key = ()) -> Iterator[tuple[Key, Node]]:
    yield key, node
    if key and node.core.kind not in ("mod_item", "impl_item", "trait_item", "class_definition"):
        return
    seen: set[str] = set()
    for child in node.core.children[-1].children if key else node.children:
        is_vitest = child.text.startswith(IN_SOURCE)
        unnamed = IN_SOURCE if is_vitest else child.kind == "attributed" and " ".join(child.core.text.split())
        if name := child.label or unnamed:
            while name in seen:
                name += "'"
            seen.add(name)
            yield from _items(child, (*key, name))


def _outermost(items: dict[Key, Node], is_test: Callable[[Node], bool]) -> dict[Key, Node]:
    tests = {key: node for key, node in items.items() if key and is_test(node)}
    return {key: node for key, node in tests.items() if not any(key[:depth] in tests for depth in range(len(key)))}


def _is_rust_test(node: Node) -> bool:
    return bool(RUST_TEST.search(node.marks))


def _is_self_test(node: Node) -> bool:
    is_named = SELF_TEST.match(node.label) or node.text.startswith(IN_SOURCE)
    return bool(is_named) and node.parent is not None and node.parent.kind == "file"


def _rust_docs(items: dict[Key, Node]) -> dict[Key, Doc]:
    text = items[()].file
    docs: dict[Key, Doc] = {(): (0, 0, [])}
    owners = sorted((node.core.start, key) for key, node in items.items() if key)
    for _, key in owners:
        start = text.rfind("\n", 0, items[key].start) + 1
        docs[key] = (start, start, [])
    for block in RUST_DOC.finditer(text):
        is_inner = block[0].lstrip().startswith("//!")
        owner = () if is_inner else next((key for start, key in owners if start >= block.end()), ())
        prose = re.sub(r"^[ \t]*//[/!][ \t]*", "", block[0], flags=re.MULTILINE)
        fences = (fence for fence in FENCE.finditer(prose) if not NOT_RUN.search(fence[2]))
        examples = ["".join(re.sub(r"(?m)^//.*", "", f"{fence[2]}:\n{fence[3]}").split()) for fence in fences]
        if examples or not docs[owner][2]:
            docs[owner] = (block.start(), block.end(), examples)
    return docs


def _python_docs(items: dict[Key, Node]) -> dict[Key, Doc]:
    docs = {}
    docstring = re.compile(r"""(?:\s|#[^\n]*\n)*([rRuU]?("{3}|'{3}|"|').*?\2)""", re.DOTALL)
    for key, node in items.items():
        start = node.core.children[-1].start if key else 0
        if found := docstring.match(node.file, start):
            examples = re.findall(r"^[^\S\n]*(>>>.*(?:\n(?![ \t]*(?:>>>|$)).*)*)", found[1].rstrip(found[2][0]), re.M)
            docs[key] = (*found.span(1), [" ".join(example.split()) + "\n" for example in examples])
        else:
            docs[key] = (start, start, [])
    return docs
