"""Gathers the cases of a suite: test files, data files, doctests and inline Rust tests."""

import csv
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from loopwright.verify.rules.answers.cases import Case, rows_of
from loopwright.verify.rules.answers.following import cases_in
from loopwright.verify.rules.answers.literals import number
from loopwright.verify.rules.answers.tree import Node, read
from loopwright.verify.rules.answers.values import Value, from_json
from loopwright.verify.rules.finding import Source
from loopwright.verify.syntax import language_of

MAX_BYTES = 2_000_000
_DOCTEST = re.compile(r"^[ \t]*>>> (.+)\n(?![ \t]*(?:>>>|\"\"\"|'''))[ \t]*(.*)|^[ \t]*>>> (.+)", re.MULTILINE)


def gather(
    sources: Sequence[Source], tests: Mapping[str, bytes], failing: Collection[str], clues: set[str]
) -> list[Case]:
    """Reads MAX_BYTES at most: failing files first, then those with the most `clues` for their size."""
    places = {name.partition("::")[0] for name in failing}  # Go names a folder
    failed_files = {path for path in tests if path in places or (os.path.dirname(path) or ".") in places}
    wanted = {clue.encode(errors="replace") for clue in clues}
    hits = {path: len(wanted.intersection(re.findall(rb"\w+", text.lower()))) for path, text in tests.items()}
    cases = [case for source in sources for case in _inline(source.path, source.old)]
    room = MAX_BYTES
    for path in sorted(tests, key=lambda path: (path not in failed_files, -hits[path], len(tests[path]))):
        is_code = language_of(path)
        if len(tests[path]) <= room and (hits[path] or path in failed_files or not is_code or not (clues or failing)):
            room -= len(tests[path])
            cases += cases_in(path, read(path, tests[path])) if is_code else _data(path, tests)
    return cases


def table_in(path: str, content: bytes) -> Value:
    """A data file as rows or a mapping."""
    text = content.decode("utf-8-sig", errors="replace")
    try:
        if path.endswith(".json"):
            return from_json(json.loads(text))
        lines = [line for line in text.splitlines() if line.strip()]
        if path.endswith(".jsonl"):
            return from_json([json.loads(line) for line in lines])
        if path.endswith(".csv"):
            return tuple(tuple(map(_cell, row)) for row in csv.reader(lines))
    except (ValueError, RecursionError, csv.Error):
        return ()
    return tuple(tuple(map(_cell, re.split(r"\t|->|=>|[|=]|: ", line))) for line in lines if "\0" not in line)


def _cell(text: str) -> Value:
    text = text.strip().strip("\"'")
    value = number(text)
    return text if value is None else value


def _data(path: str, tests: Mapping[str, bytes]) -> Iterator[Case]:
    yield from rows_of(path, table_in(path, tests[path]))
    text = tests[path].decode(errors="replace").strip()
    yield Case(path, (), text)
    for given, expected in (("in", "out"), ("input", "output"), ("input", "expected"), ("input", "golden")):
        partner = re.sub(rf"(?<![a-z]){given}(?![a-z])", expected, path)
        if partner != path and partner in tests:
            yield Case(path, (text,), tests[partner].decode(errors="replace").strip())


def _inline(path: str, content: bytes) -> list[Case]:
    if len(content) > MAX_BYTES:
        return []
    text, ending = content.decode(errors="replace"), os.path.splitext(path)[1]
    if ending == ".py" and ">>> " in text:
        return cases_in(path, read(path, "\n".join(map(_assertion, _DOCTEST.findall(text))).encode()))
    if ending != ".rs" or not ("test" in text or "```" in text):
        return []
    examples = "\n".join(re.findall(r"^[ \t]*//[/!] ?(.*)", text, re.MULTILINE)).split("```")[1::2]
    code = "".join(f"#[test] fn test() {{ {example.partition(chr(10))[2]} }}\n" for example in examples)
    root = Node("block", [*read(path, content).kids, *read(path, code.encode()).kids])
    tests = Node("block", [node for node in root.kids if node.op == "test"])
    return cases_in(path, tests) + list(_attribute_rows(path, text))


def _assertion(example: tuple[str, str, str]) -> str:
    code, shown, statement = example
    if shown.startswith("Traceback"):
        return f"with raises(): {code}"
    return f"assert ({code}) == {shown}" if shown else code or statement


def _attribute_rows(path: str, text: str) -> Iterator[Case]:
    rows = re.findall(r"#\[(?:test_)?case(?:::\w+)?(\(.*\))\]", text)
    yield from cases_in(path, read(path, f"const ROWS: () = [{', '.join(rows).replace('=>', ',')}];".encode()))


def that_failed(cases: list[Case], failing: Collection[str]) -> list[Case]:
    """A test that passed already needs no special case. Unless the ids name a known test, every case counts."""
    ids = "\n".join(failing)
    failed = {name for name in {case.test for case in cases} if name and name in ids}
    counted = failed | {"", "test"}
    unloaded = {name for name in failing if "::" not in name}
    return [case for case in cases if not failed or case.test in counted or case.path in unloaded]
