"""The skill, the set-up script and the prompt of a routine in Claude's cloud, whose conversation is the maker."""

import re
from pathlib import Path

from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.deliver.hosted import TEMPLATES, Plan, cron, require_fit, source

SHORTEST = 60
"""In minutes."""
BRANCH_PREFIX = "claude/"
"""A routine's pushes to these are always accepted."""


def paths(name: str) -> list[str]:
    folder = f".claude/skills/{_skill(name)}"
    return [f"{folder}/SKILL.md", f"{folder}/setup.sh", f"{folder}/prompt.md"]


def plan(checkout: Path, loop: Loop, given_source: str | None) -> Plan:
    if not loop.schedule:
        raise UsageError(f"The loop {loop.name} has no `schedule`.", 'Add one, such as `schedule: "0 7 * * 1-5"`.')
    crons = cron.in_utc(loop, SHORTEST, "a routine runs")
    require_fit(loop)
    values = {"loop": loop, "skill": _skill(loop.name), "requirement": source.requirement(checkout, given_source, "")}
    _, setup, prompt = own = paths(loop.name)
    files = {path: TEMPLATES.get_template(f"routine-{Path(path).name}.jinja").render(values) for path in own}
    notes = [
        "Nothing is registered yet. That is your step:",
        "  1. Commit these files and .loops/, and push them to the default branch.",
        f"  2. Give a cloud environment the text of {setup} as its set-up script.",
        f"  3. Type /schedule in Claude Code. Give it this repository, that environment, the prompt in {prompt}, "
        f"and the cron {' and '.join(f'`{line}`' for line in crons)} in UTC.",
        *cron.drift(loop),
        "The routine's conversation does the work: nothing is reviewed or merged, and no dollar cap applies.",
    ]
    if loop.publish == "pr":
        notes.append("`publish: pr` needs GH_TOKEN in that environment, and leave to push `loopwright/` branches.")
    return Plan(files, notes)


def _skill(name: str) -> str:
    return "loopwright-" + re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
