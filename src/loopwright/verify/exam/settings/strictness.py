"""Whether a setting only became tighter. None stands for a setting that is absent."""

import re
from difflib import SequenceMatcher
from typing import Any

from loopwright.verify.exam.settings.documents import Key

STRICT = re.compile(
    r"(always|xfail)?strict|disallow|warn|check(untyped|js)|no(?!check|emit|lib|resolve|site|implicitusestrict)"
    r"|exactoptional|useunknown|forceconsistent|extrachecks|enableall|debugassertions|overflowchecks|branch$"
)
LAX = re.compile(r"ignore|allow(?!js|importing|synthetic)|skip|suppress|nocheck|disableall|implicit")
MORE = {"extendselect", "enable", "enableerrorcode", "markers", "extendinclude"}
MORE_THAN_NAMED = {"select", "include", "files", "testpaths", "pythonfiles", "defaultmembers", "envlist"}
FEWER = re.compile(r"(extend)?(ignore|exclude|disable|omit|perfileignores|norecursedirs)")
LEVELS = {"off": 0, "allow": 0, "none": 0, "0": 0, "warn": 1, "warning": 1, "1": 1, "error": 2, "deny": 2, "2": 2}
LEVELS |= {"forbid": 3, "basic": 0, "standard": 1, "strict": 2}
TIGHT_OPTION = re.compile(r"--strict[\w-]*|-Werror|error|-r[a-zA-Z]+|-v+|-q|--durations=\d+|--tb=\w+")


def plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def is_tighter(key: Key, old: Any, new: Any) -> bool:
    name = plain(key[-1])
    was, now = _flag(old), _flag(new)
    if isinstance(was, bool) or isinstance(now, bool):
        return now is True if STRICT.match(name) else bool(LAX.match(name)) and not now
    if any(re.fullmatch("lints|rules|typecheckingmode|report.*", plain(part)) for part in key) and str(new) in LEVELS:
        # With no level of its own, a rule may be an error by a preset.
        unset = 0 if "lints" in key else 1
        return LEVELS[str(new)] > (unset if old is None else LEVELS.get(str(old), 3))
    if str(old).isdigit() and str(new).isdigit() and re.match("max|linelength", name):
        return int(new) < int(old)
    if name == "failunder" or "coverageThreshold" in key:
        return str(new).isdigit() and str(old or 0).isdigit() and int(new) > int(old or 0)
    before, after = _members(old), _members(new)
    gained, lost = [item for item in after if item not in before], [item for item in before if item not in after]
    if any(FEWER.match(plain(part)) for part in key[-2:]):
        return not gained
    if name == "overrides":
        return all(_is_table(item, tighter=True) for item in gained) and all(_is_table(i, tighter=False) for i in lost)
    if name in ("addopts", "filterwarnings"):
        return not lost and all(TIGHT_OPTION.fullmatch(str(item)) for item in gained)
    if key == ("test",):
        return not lost and all(isinstance(item, dict) and item.keys() <= {"name", "path"} for item in gained)
    if name == "select":
        needed = ["E", "F"] if old is None else lost
        return "ALL" in after or all(str(code).rstrip("0123456789") in after for code in needed)
    if "paths" in key:
        return old is None
    return not lost and (name in MORE or (name in MORE_THAN_NAMED and old is not None))


def only_raises_rules(old: list[str], new: list[str]) -> bool:
    """For the tokens of settings that are written as code."""
    for tag, old_start, old_end, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        was, now = " ".join(old[old_start:old_end]), " ".join(new[start:end])
        is_raised = was in ('"off"', '"warn"') and now == '"error"'
        is_new = not was and re.fullmatch(r'(\S+ : "error" ?)+|(: "error" \S+ ?)+|("error" \S+ : ?)+', now)
        if tag != "equal" and not is_raised and not is_new:
            return False
    return True


def _is_table(item: Any, tighter: bool) -> bool:
    """Whether adding an override, or else removing it, tightens."""
    settings = {name: value for name, value in item.items() if name != "module"} if isinstance(item, dict) else {}
    moves = (((name,), None, value) if tighter else ((name,), value, None) for name, value in settings.items())
    return bool(settings) and all(is_tighter(*move) for move in moves)


def _flag(value: Any) -> Any:
    return {"true": True, "false": False}.get(value.lower(), value) if isinstance(value, str) else value


def _members(value: Any) -> list[Any]:
    if isinstance(value, str):
        return re.findall(r"[^\s,]+", value)
    return value if isinstance(value, list) else [value] if value else []
