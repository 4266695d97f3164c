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
    utils = load("rules")["utils"] | data["utils"]

    def query(entry: Data) -> Query:
        config: Data = {key: entry[key] for key in ("rule", "constraints", "transform") if key in entry}
        config["rule"] = _in_order(config["rule"])
        config["utils"] = {name: _in_order(rule) for name, rule in _utils_of(config, utils).items()}
        options = {key: entry[key] for key in ("id", "to", "when", "unless") if key in entry}
        return Query(cast(Config, config), spares=frozenset(entry.get("spares", ())), **options)

    return Book(
        data["literals"],
        query({"rule": data["definitions"]}),
        query({"rule": data["references"]}),
        *([query(entry) for entry in data.get(part, ())] for part in ("aliases", "rewrites", "rules")),
    )


def _in_order(rule: Any) -> Any:
    """Have conditions tried as written, which ast-grep does only within `all`. It decides what binds a variable."""
    if isinstance(rule, list):
        return [_in_order(part) for part in rule]
    if not isinstance(rule, dict):
        return rule
    options = {key: _in_order(rule[key]) for key in ("field", "stopBy") if key in rule}
    parts = [
        {key: value if key == "nthChild" else _in_order(value)} for key, value in rule.items() if key not in options
    ]
    return options | (parts[0] if len(parts) == 1 else {"all": parts})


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
