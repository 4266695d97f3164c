"""The rules as data: `data/rules.yaml` says what each one means, and a file for each language how to find it."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, cast

from ast_grep_py import Config, SgNode
from ruamel.yaml import YAML

Data = dict[str, Any]


@dataclass(frozen=True)
class Query:
    config: Config
    id: str = ""
    to: str = ""
    when: str = ""
    unless: str | None = None
    spares: frozenset[str] = frozenset()

    def fill(self, node: SgNode) -> str:
        """`to`, with what the node's metavariables matched."""
        return re.sub(r"\$([A-Z]+)", lambda name: node.get_transformed(name[1]) or node[name[1]].text(), self.to)


@dataclass(frozen=True)
class Book:
    literals: list[str]
    definitions: Query
    references: Query
    aliases: list[Query]
    rewrites: list[Query]
    rules: list[Query]


@cache
def load(name: str) -> Data:
    return cast(Data, YAML(typ="safe").load(files(__package__).joinpath("data", f"{name}.yaml").read_text("utf-8")))


@cache
def book_for(language: str) -> Book:
    data = load("javascript" if language in ("typescript", "tsx") else language)

    def query(entry: Data) -> Query:
        config = {key: entry[key] for key in ("rule", "constraints", "transform") if key in entry}
        config["utils"] = _utils_of(config, data["utils"])
        options = {key: entry[key] for key in ("id", "to", "when", "unless") if key in entry}
        return Query(cast(Config, config), spares=frozenset(entry.get("spares", ())), **options)

    return Book(
        data["literals"],
        query({"rule": data["definitions"]}),
        query({"rule": data["references"]}),
        *([query(entry) for entry in data.get(part, ())] for part in ("aliases", "rewrites", "rules")),
    )


def _utils_of(rule: object, utils: Data) -> Data:
    """Only those that the rule needs, since ast-grep compiles them all for each search."""
    needed: Data = {}
    for name in re.findall(r"'matches': '([\w-]+)'", repr(rule)):
        needed |= {name: utils[name]} | _utils_of(utils[name], utils)
    return needed


def roles_of(path: str, old: str) -> set[str]:
    """Told from the path and the base's text, so that added code cannot claim a role."""
    texts = {"path": path, "old": old}
    roles = load("rules")["roles"].items()
    return {role for role, signs in roles if any(re.search(sign, texts[part]) for part, sign in signs.items())}
