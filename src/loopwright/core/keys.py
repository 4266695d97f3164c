"""Which key may stand where, and what to tell someone who wrote another."""

import dataclasses
import difflib
from collections.abc import Iterator
from typing import Any, get_args

from loopwright.core.documents import Document, Location, Mistake
from loopwright.core.loop import Limits, Loop, level
from loopwright.core.values import listed

NOT_KEYS = {
    "name": "is not a key: a loop is named by its file.",
    "instruction": "is not a key: write the instruction in a loop file, below the second `---`.",
}
FOR_ONE_LOOP = ("schedule", "until", "priority", "autonomy", "discover", "context", "first", "auto_merge", "propose")
FOR_CHECKS = ("checks", "confirm", "serial_checks", "trust_baseline")
FOR_CHANGES = (
    "fixer", "reviewers", "team", "holdout", "deny", "may_edit", "first", "parallel", "limits.attempts", "after_edit",
    "publish",
)  # fmt: skip


def known(section: Any = Loop) -> list[str]:
    return [field.name for field in dataclasses.fields(section) if section is not Loop or field.name not in NOT_KEYS]


def why_unknown(location: Location) -> str:
    *above, key = [part for part in location if isinstance(part, str)]
    section: Any = Loop
    for name in above:
        section = next(_sections(section.__annotations__[name]))
    choices = {name: name for name in known(section) + ["spec"] * (above == ["team", "members"])}
    if not above:
        choices |= {name: f"limits.{name}" for name in known(Limits)}
    nearest = difflib.get_close_matches(key.lower(), choices, n=1, cutoff=0)[0]
    return f"is not a known key. Did you mean `{choices[nearest]}`?"


def misplaced_in_defaults(defaults: Document) -> Iterator[Mistake]:
    causes = NOT_KEYS | dict.fromkeys(FOR_ONE_LOOP, "is for one loop: move it to that loop's file.")
    return (defaults.mistake([key], cause) for key, cause in causes.items() if key in defaults.data)


def misplaced_in_loop(front: Document, publish: object) -> Iterator[Mistake]:
    """Keys that would be ignored. Those from the defaults are for other loops too, and are let be."""
    data = front.data
    yield from (front.mistake([key], cause) for key, cause in NOT_KEYS.items() if key in data)
    autonomy = level(data.get("autonomy", "L1"))
    if autonomy == "L3" and data.get("auto_merge") is None:
        yield front.mistake(["autonomy"], "L3 needs `auto_merge`, such as {paths: [docs/], max_lines: 50}.")
    names_ci = isinstance(rules := data.get("auto_merge"), dict) and listed(rules.get("require_ci"))
    if autonomy == "L3" and rules is not None and bool(names_ci) != (data.get("publish", publish) == "pr"):
        needs = "needs `publish: pr`." if names_ci else "is needed with `publish: pr`: name the checks, as [test]."
        yield front.mistake(["auto_merge", "require_ci"], needs)
    if autonomy in ("L1", "L2") and "auto_merge" in data:
        yield front.mistake(["auto_merge"], f"would be ignored at {autonomy}. Remove it, or set `autonomy: L3`.")
    if autonomy != "L1":
        if "propose" in data:
            yield front.mistake(["propose"], f"would be ignored at {autonomy}, which has no reporter. Remove it.")
        return
    runs_checks = any(
        each == "red" or (isinstance(each, dict) and "red" in each) for each in listed(data.get("discover"))
    )
    for key in FOR_CHANGES + FOR_CHECKS * (not runs_checks):
        section, _, name = key.rpartition(".")
        holder = data.get(section) if section else data
        if isinstance(holder, dict) and listed(holder.get(name)):
            remedy = "Remove it, or set `autonomy: L2`" + " or `discover: red`" * (key in FOR_CHECKS)
            yield front.mistake(key.split("."), f"would be ignored at L1, which only reports. {remedy}.")


def _sections(annotation: Any) -> Iterator[Any]:
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections(argument)
