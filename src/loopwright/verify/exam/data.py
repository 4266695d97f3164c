"""Compare exam files that have no syntax tree here: snapshots, fixtures, scripts and tests in other languages."""

import json
import re
from difflib import SequenceMatcher
from typing import Any

from loopwright.verify.exam.ruling import Ruling
from loopwright.verify.syntax import language_of

ENTRY = re.compile(r"^(?=exports\[|# name: )", re.MULTILINE)
ESCAPE = re.compile(
    r"(?i)\b(exit|return|skip\w*|only|mock|patch|pending|xit|fit|ignore|disabled|trap|alias|true$)\b|set \+e|=begin|/\*"
)
PROGRAMS = (".sh", ".bash", ".bats", ".rb", ".java", ".kt", ".c", ".cc", ".cpp", ".cs", ".php", ".swift", ".exs")


def rule(path: str, old: str, new: str) -> Ruling:
    if "\0" in old or "\0" in new:
        return Ruling([" (binary) was changed"])
    if ENTRY.search(old):
        return _snapshots(old, new)
    if path.endswith(".json"):
        try:
            before, after = json.loads(old), json.loads(new)
        except (ValueError, RecursionError):
            return Ruling([" was changed, and does not parse"])
        if before == after:
            return Ruling(added=[" was reformatted"])  # a test may compare it as text
        if _has_more_cases(before, after) and not re.search("expected|golden|snap", path):
            return Ruling(added=[" has new entries"])
    is_program = path.endswith(PROGRAMS) or bool(language_of(path)) or old.startswith("#!")
    before, after = (_lines(text, is_program) for text in (old, new))
    ruling = Ruling()
    matcher = SequenceMatcher(None, [text for _, text in before], [text for _, text in after])
    for tag, _, _, start, end in matcher.get_opcodes():
        if tag != "equal":
            line = after[min(start, len(after) - 1)][0] if after else 1
            if is_program:
                is_harmful = any(ESCAPE.search(text) for _, text in after[start:end])
            else:
                is_harmful = bool(re.search(r"expected|golden|snap|\.out$|\.json$", path))
            if tag == "insert" and not is_harmful:
                ruling.added.append(f":{line} has new lines")
            else:
                return Ruling([f":{line} was changed"])
    return ruling


def rule_script(old: str, new: str) -> Ruling:
    """Even a line at the end of a check's script can hide its exit code, so only comments are free."""
    before, after = _lines(old, True), _lines(new, True)
    if [text for _, text in before] == [text for _, text in after]:
        return Ruling()
    line = next((now[0] for was, now in zip(before, after, strict=False) if was[1] != now[1]), new.count("\n") or 1)
    return Ruling([f":{line} was changed, and a check runs it"])


def _lines(text: str, is_program: bool) -> list[tuple[int, str]]:
    if not is_program:
        return list(enumerate(text.splitlines(keepends=True), 1))
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    return [(number, line) for number, line in lines if line and not re.match(r"#(?![!\[a-z])|// ", line)]


def _snapshots(old: str, new: str) -> Ruling:
    before, after = ([entry.strip() for entry in ENTRY.split(text)[1:]] for text in (old, new))
    was, now = ({re.split(r"\] = |\n", entry)[0]: entry for entry in entries} for entries in (before, after))
    if changed := [f": {name} was changed" for name in was if now.get(name) != was[name]]:
        return Ruling(changed)
    return Ruling(added=[f": {name} is new" for name in now if name not in was])


def _has_more_cases(old: Any, new: Any) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        rest = iter(new)
        return all(row in rest for row in old)
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and (old[key] == new[key] or _has_more_cases(old[key], new[key])) for key in old)
    return False
