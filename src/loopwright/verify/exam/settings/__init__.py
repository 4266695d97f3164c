"""Settings are compared by key: how the checks run is exam, and a dependency is not."""

import posixpath
import re

from loopwright.verify.exam import data
from loopwright.verify.exam.code.tree import read
from loopwright.verify.exam.reach import Reach
from loopwright.verify.exam.ruling import Ruling
from loopwright.verify.exam.settings import documents, keys, strictness
from loopwright.verify.syntax import language_of

REPLACED = re.compile(rf"(?m)^.*(\btestify\b.*=>|^({keys.CHECKERS})\s*@|#egg=({keys.CHECKERS})$).*\n?")


def rule(path: str, old: str, new: str, reach: Reach) -> Ruling | None:
    """None for a file that holds no settings of a check."""
    folder, name = posixpath.split(path)
    if name == "go.mod" or re.fullmatch(r".*requirements.*\.txt", name):
        return _replacements(old, new)
    if name == "go.work" and reach.runs("go", folder):
        return _workspace(old, new)
    if name not in keys.MANIFESTS:
        tool = keys.tool_of(path, reach)
        if not tool or not reach.runs(tool, re.sub(r"/?\.(cargo|config)$", "", folder)):
            return None
    if documents.format_of(path):
        return _by_key(path, old, new, reach)
    if language_of(path) and old and new:
        return _as_code(path, old, new)
    if name.endswith("ignore") and set(new.split()) < set(old.split()):
        return Ruling(added=[" ignores less"])
    return data.rule_script(old, new) if old else Ruling([" is new, and sets how a check runs"])


def _by_key(path: str, old: str, new: str, reach: Reach) -> Ruling:
    try:
        after = documents.values(path, new)
    except ValueError:
        return Ruling([" does not parse"])
    try:
        before = documents.values(path, old)
    except ValueError:
        return _mended(path, old, after, reach)
    moved = {key: (before.get(key), after.get(key)) for key in before | after if before.get(key) != after.get(key)}
    exam = [key for key in moved if keys.is_exam(path, key, *moved[key], reach)]
    tighter = [key for key in exam if strictness.is_tighter(key, *moved[key])]
    looser = [key for key in exam if key not in tighter]
    if not exam and not old and posixpath.basename(path) not in keys.MANIFESTS and ".cargo" not in path:
        return Ruling([" is new, and hides other settings"])
    return Ruling(
        [f": {'.'.join(key)} was changed" for key in looser],
        [f": {'.'.join(key)} is tighter" for key in tighter],
        documents.restored(path, old, new, looser) if looser and new else None,
        documents.restored(path, old, new, exam) if tighter and new else None,
    )


def _mended(path: str, old: str, after: dict[documents.Key, object], reach: Reach) -> Ruling:
    """The base's file is broken. Mending it is source, so long as no setting of a check appears from nowhere."""
    known = set(re.findall(r"\w+", old.lower()))
    exam = [key for key, value in after.items() if keys.is_exam(path, key, None, value, reach)]
    fresh = [key for key in exam if not set(re.findall(r"\w+", f"{key[-1]} {after[key]}".lower())) <= known]
    return Ruling([f": {'.'.join(key)} was changed" for key in fresh])


def _as_code(path: str, old: str, new: str) -> Ruling:
    files = read(path, old), read(path, new)
    before, after = (file.tokens() for file in files)
    if "vite.config" in path:
        parts = ([n for n in f.walk() if n.kind == "pair" and n.children[0].token in ("test", "alias")] for f in files)
        before, after = ([token for node in nodes for token in node.tokens()] for nodes in parts)
    if before == after:
        return Ruling()
    if "eslint" in path and strictness.only_raises_rules(before, after):
        return Ruling(added=[" is tighter"])
    return data.rule_script(old, new)


def _replacements(old: str, new: str) -> Ruling:
    fresh = [found[0] for found in REPLACED.finditer(new) if found[0].strip() not in old]
    mended = REPLACED.sub(lambda found: "" if found[0] in fresh else found[0], new)
    return Ruling([f": `{line.strip()}` replaces a test tool" for line in fresh], without_changes=mended)


def _workspace(old: str, new: str) -> Ruling:
    before, after = (set(re.findall(r"(?m)^[^\S\n]*(?:use\s+)?(\.\S*)", text)) for text in (old, new))
    return Ruling([f": {module} is no longer used" for module in sorted(before - after)])
