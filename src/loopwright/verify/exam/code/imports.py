"""Imports are compared by the names that they bind, so their order and grouping do not matter."""

import re

from loopwright.verify.exam.code.tree import Node

KINDS = {
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "import_declaration",
    "use_declaration",
}
REQUIRE = re.compile(r"""(?:const|let|var)\s+([^=]+?)\s*=\s*require\((['"][^'"]+['"])\);?""")


def is_import(node: Node) -> bool:
    return node.kind in KINDS or (node.kind.endswith("_declaration") and bool(REQUIRE.fullmatch(node.text)))


def bindings(nodes: list[Node]) -> dict[str, tuple[str, Node]]:
    """Each name, with where it comes from. An import that binds no name is listed as `*` and its origin."""
    return {
        name if name not in "*_." else f"*{origin}": (origin, node)
        for node in nodes
        if is_import(node)
        for name, origin in _bound(node)
    }


def _bound(node: Node) -> list[tuple[str, str]]:
    if node.kind == "import_declaration":
        specs = [spec.tokens() for spec in node.walk() if spec.kind == "import_spec"]
        return [(spec[0] if spec[1:] else _go_package(spec[-1]), spec[-1]) for spec in specs]
    if node.kind == "use_declaration":
        return _used(node.children[-1], "")
    if module := next((part.token for part in node.walk() if part.kind == "string"), None):
        required = REQUIRE.fullmatch(node.text)
        clause = required[1] if required else next((p.text for p in node.children if p.kind == "import_clause"), "*")
        clause = re.sub(r"//.*|/\*.*?\*/|\btype\s", "", clause)
        items = [words for item in re.split("[,{}]", clause) if (words := re.findall(r"[\w$*]+", item))]
        return [(words[-1], f"{module.replace('node:', '')} {words[0]}") for words in items]
    words = [part.text for part in node.children]
    split = words.index("import")
    module = "".join(words[1:split])
    return [(item.split()[-1], f"{module} {item.split()[0]}") for item in words[split + 1 :]]


def _go_package(path: str) -> str:
    return re.sub(r"[./]v\d+$", "", path.strip('"')).rpartition("/")[2]


def _used(node: Node, prefix: str) -> list[tuple[str, str]]:
    if node.kind == "scoped_use_list":
        return _used(node.children[-1], prefix + "".join(part.text for part in node.children[:-1]))
    if node.kind == "use_list":
        return [pair for part in node.children if part.token not in ("{", "}") for pair in _used(part, prefix)]
    whole = (prefix + node.text).removesuffix("::self")
    return [(re.split(r"::|\s", whole)[-1], whole.split()[0])]
