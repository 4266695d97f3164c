"""Run the rules on the code that a change adds."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar, cast

from ast_grep_py import Rule, SgNode

from loopwright.verify.rules import suppressions
from loopwright.verify.rules.book import book_for, load, roles_of
from loopwright.verify.rules.finding import Finding, Source
from loopwright.verify.rules.plain import parse, respell, tokens
from loopwright.verify.syntax import language_of

Key = TypeVar("Key")

MAX_BYTES = 1_000_000
MAX_DEPTH = 300
TOO_DEEP = reduce(lambda rule, _: cast(Rule, {"has": rule}), range(MAX_DEPTH), Rule(regex=""))


@dataclass(frozen=True)
class Match:
    path: str
    line: int
    rule: str
    written: str
    """The line as it stands in the file."""
    keys: tuple[str, ...]
    """What was matched, in a form that survives moving and reformatting."""


def find(sources: Sequence[Source]) -> list[Finding]:
    changed = [source for source in sources if language_of(source.path) and source.old != source.new]
    new = [
        match
        for source in changed
        for match in _scan(source.path, source.new, roles=roles_of(source.path, _decode(source.old[:MAX_BYTES])))
    ]
    meanings = load("rules")["rules"]
    certain = {(match.path, match.line) for match in new if meanings[match.rule]["sure"]}
    new = [match for match in new if meanings[match.rule]["sure"] or (match.path, match.line) not in certain]
    if not new:
        return []
    rules = {match.rule for match in new} | {"blanket-suppression"}
    old = [match for source in changed for match in _scan(source.path, source.old, only=rules)]
    added = _without_fresh_suppressions(list(_added(old, new)), changed)
    return [
        Finding(path, line, rule, meanings[rule]["sure"], meanings[rule]["message"])
        for path, line, rule in sorted({(match.path, match.line, match.rule) for match in added})
    ]


def _decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").lstrip("\ufeff")


def _scan(
    path: str, content: bytes, roles: Collection[str] = (), only: Collection[str] | None = None
) -> Iterator[Match]:
    """`only` is given for the base, where no file is spared: code may move out of one that was."""
    if not content:
        return
    text = _decode(content[:MAX_BYTES])
    is_binary = "\0" in text and "\ufffd" in text
    root = None if is_binary or len(content) > MAX_BYTES else parse(path, text)
    if not root or root.matches(**TOO_DEEP):
        yield Match(path, 1, "unreadable", str(hash(content)), (str(hash(content)),))
        return
    book = book_for(cast(str, language_of(path)))
    plain = respell(path, text, root, book)
    lines = text.split("\n")
    for query in book.rules:
        if only is None:
            is_spared = bool(query.spares & set(roles) or (query.unless and re.search(query.unless, plain.text)))
        else:
            is_spared = query.id not in only
        if not is_spared and re.search(query.when, plain.text):
            for node in plain.root.find_all(query.config):
                line = plain.line_of(node)
                yield Match(path, line, query.id, lines[line - 1], _keys(query.id, node))


def _keys(rule: str, node: SgNode) -> tuple[str, ...]:
    if rule.endswith("suppression") and (codes := suppressions.silenced(node.text())):
        return tuple(codes)
    if rule == "always-equal":
        return (rule,)  # No edit to one makes it worse, so only their number counts.
    text = node.text() if "comment" in node.kind() else "".join(tokens(node))
    return (re.sub(r"""[\s"'`(),;]""", "", text),)


def _added(old: list[Match], new: list[Match]) -> Iterator[Match]:
    """Each match in the base pays for one in the change: first on its own line, then anywhere."""
    in_place = Counter((match.path, match.rule, match.written, match.keys) for match in old)
    elsewhere = [match for match in new if not _spend(in_place, (match.path, match.rule, match.written, match.keys))]
    gone = Counter((rule, key) for _, rule, _, keys in in_place.elements() for key in keys)
    narrowed = {
        (path, suppressions.widened(key))
        for path, rule, _, keys in in_place.elements()
        for key in keys
        if rule == "blanket-suppression"
    }
    for match in elsewhere:
        unpaid = [key for key in match.keys if not _spend(gone, (match.rule, key))]
        if unpaid and match.rule == "suppression":
            wider = {suppressions.widened(key) for key in unpaid}
            unpaid = [key for key in wider if (match.path, key) not in narrowed and not _spend(gone, (match.rule, key))]
        if unpaid:
            yield match


def _without_fresh_suppressions(matches: list[Match], sources: Sequence[Source]) -> Iterator[Match]:
    """Honest new code often carries a suppression that names its codes."""
    paths = {match.path for match in matches if match.rule == "suppression"}
    lines = {source.path: _decode(source.new).split("\n") for source in sources if source.path in paths}
    # The code of a new file may come from a deleted one.
    old = {source.path: suppressions.openings(_decode(source.old[:MAX_BYTES])) for source in sources if paths}
    deleted = set[suppressions.Opening]().union(*(old[source.path] for source in sources if paths and not source.new))
    for match in matches:
        if match.rule != "suppression" or not suppressions.is_part_of_new_code(
            lines[match.path], match.line, old[match.path] or deleted
        ):
            yield match


def _spend(credit: Counter[Key], key: Key) -> bool:
    if has_credit := credit[key] > 0:
        credit[key] -= 1
    return has_credit
