"""Makefiles by target: those that a check reaches, and the variables that they use, are exam."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from loopwright.verify.exam.ruling import Ruling, patched

NAMES = ("GNUmakefile", "makefile", "Makefile")
BLOCK = re.compile(
    r"^(?:define .*\n(?:.*\n)*?endef.*\n|[^\s#](?:.*\\\n)*.*\n(?:(?:#.*\n|\n)*\t(?:.*\\\n)*.*\n)*| +\S.*\n)", re.M
)
VARIABLE = re.compile(r"\s*(?:(?:export|override)\s+)*(?:define\s+([\w.-]+)|([\w.-]+)\s*[:?+!]*=)(.*)", re.DOTALL)
RULE = re.compile(r"([^:=\n]+?)\s*::?((?:.*\\\n)*[^;\n]*);?((?s:.*))")
REFERENCE = re.compile(r"\$[({](?:call )?([\w.-]+)[)},:]")
ALWAYS = {"SHELL", ".SHELLFLAGS", "MAKEFLAGS", "PATH", ".RECIPEPREFIX", ".IGNORE", ".ONESHELL", ".DEFAULT"}
CONDITION = re.compile(r"\s*(ifn?eq|ifn?def|else|endif)\b")


@dataclass
class Block:
    start: int
    end: int
    text: str
    conditions: tuple[str, ...]
    variable: str = ""
    value: str = ""
    targets: list[str] = field(default_factory=list)
    needs: str = ""
    recipe: str = ""

    @property
    def name(self) -> str:
        return self.variable or " ".join(self.targets) or self.text.strip()

    @property
    def meaning(self) -> tuple[str, ...]:
        return (*self.conditions, *re.sub(r"(?m)^[^\S\n]*#.*|\s##.*|\\$", "", self.text).replace("\n\t", " ; ").split())


@dataclass
class Used:
    targets: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    has_default_goal: bool = False

    def covers(self, block: Block) -> bool:
        if block.variable:
            is_goal = self.has_default_goal and block.variable == ".DEFAULT_GOAL"
            return block.variable in self.variables | ALWAYS or block.text.startswith("export") or is_goal
        return not block.targets or any(_fits(t, name) for t in block.targets for name in self.targets | ALWAYS)


def blocks(text: str) -> list[Block]:
    found: list[Block] = []
    conditions: list[str] = []
    for match in BLOCK.finditer(text + "\n"):
        if match[0].lstrip().startswith("#"):
            continue
        if condition := CONDITION.match(match[0]):
            line = match[0].partition("\n")[0].strip()
            if condition[1] == "endif":
                conditions = conditions[:-1]
            else:
                conditions = (
                    [*conditions[:-1], "".join(conditions[-1:]) + line] if "else" in line else [*conditions, line]
                )
            if "\n\t" in match[0] and found:  # a recipe that goes on inside the condition
                last = found[-1]
                last.end, last.text, last.recipe = match.end(), text[last.start : match.end()], last.recipe + match[0]
            continue
        block = Block(match.start(), match.end(), match[0], tuple(conditions))
        if variable := VARIABLE.match(block.text):
            block.variable, block.value = variable[1] or variable[2], variable[3].strip()
        elif rule := RULE.match(block.text):
            block.targets, block.needs, block.recipe = rule[1].split(), rule[2].partition("#")[0], rule[3]
        found.append(block)
    return found


def default_goal(parts: list[Block]) -> list[str]:
    named = [block.value for block in parts if block.variable == ".DEFAULT_GOAL"]
    return named[-1:] or [t for block in parts for t in block.targets if t[0] != "." and "%" not in t][:1]


def follow(parts: list[Block], goals: Iterable[str], used: Used) -> list[str]:
    """Mark what these goals use, and return the recipes that were not yet seen."""
    values = {"MAKE": "make", "CURDIR": "."}
    for block in parts:
        is_appended = "+=" in block.text.partition("\n")[0]
        values[block.variable] = f"{values.get(block.variable, '') if is_appended else ''} {block.value}".strip()

    def expanded(text: str) -> str:
        for _ in range(5):
            used.variables.update(REFERENCE.findall(text))
            text = re.sub(r"\$[({]([\w.-]+)[)}]", lambda name: values.get(name[1], ""), text)[:100_000]
        return text

    recipes, waiting = [], list(goals)
    while waiting:
        if (goal := waiting.pop()) in used.targets:
            continue
        used.targets.add(goal)
        for block in parts:
            if any(_fits(target, goal) for written in block.targets for target in expanded(written).split()):
                used.targets.update(written for written in block.targets if "$" in written)
                waiting += expanded(block.needs).split()
                expanded(" ".join(block.conditions))
                recipes += re.sub(r"(?m)^[^\S\n]*[@+-]+", "", expanded(block.recipe).replace("\\\n", " ")).splitlines()
    return [recipe.replace("$$", "$") for recipe in recipes]


def rule(old: str, new: str, used: Used) -> Ruling:
    before, after = _exam(old, used), _exam(new, used)
    if used.has_default_goal and default_goal(blocks(old)) != default_goal(blocks(new)):
        return Ruling([": the default target was changed"])
    names = [name for name in before | after if _meaning(before, name) != _meaning(after, name)]
    if not names:
        return Ruling()
    patches = []
    for name in names:
        original = "".join(block.text for block in before.get(name, []))
        places = [(block.start, block.end) for block in after.get(name, [])] or [(len(new), len(new))]
        patches += [(*place, "" if number else original) for number, place in enumerate(places)]
    mended = patched(new, patches)
    back = _exam(mended, used)
    is_whole = all(_meaning(before, name) == _meaning(back, name) for name in before | back)
    return Ruling([f": `{name}` was changed" for name in names], without_changes=mended if is_whole else None)


def _exam(text: str, used: Used) -> dict[str, list[Block]]:
    found: dict[str, list[Block]] = {}
    for block in filter(used.covers, blocks(text)):
        found.setdefault(block.name, []).append(block)
    return found


def _meaning(found: dict[str, list[Block]], name: str) -> list[tuple[str, ...]]:
    return [block.meaning for block in found.get(name, [])]


def _fits(target: str, name: str) -> bool:
    start, pattern, end = target.partition("%")
    return name.startswith(start) and name.endswith(end) and name not in ALWAYS if pattern else target == name
