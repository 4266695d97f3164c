"""Write a loop file from a pattern, filled in for one repository."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import tzlocal

from loopwright.core import loop_file, loop_outline, machine, settings
from loopwright.core.errors import UsageError
from loopwright.core.loop import Check
from loopwright.core.text import count, dollars
from loopwright.discover import checks, tasks
from loopwright.workspace.repo import Repo

FOLDER = Path(__file__).parents[1] / "patterns"
TASK_LISTS = ("TASKS.md", "TODO.md", "BACKLOG.md")


@dataclass
class Written:
    loop: str
    path: str
    notes: list[str] = field(default_factory=list)


def available() -> dict[str, str]:
    """Each pattern's name, with the comment that opens it."""
    files = sorted(FOLDER.glob("*.md"))
    return {file.stem: re.findall("^# (.*)", file.read_text("utf-8"), re.M)[0] for file in files}


def write(folder: Path, name: str, named_checks: Sequence[str] = ()) -> Written:
    if name not in available():
        raise UsageError(f"There is no pattern {name!r}.", f"The patterns are {', '.join(available())}.")
    repo = Repo(folder)
    path = loop_outline.path_of(repo.root, name)
    if path.exists() or path.is_symlink():
        raise UsageError(f".loops/{path.name} already exists, and was left as it is.", "Edit it, or rename it first.")
    blanks = _Blanks(repo, named_checks)
    template = jinja2.Template(
        (FOLDER / path.name).read_text("utf-8"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    fillers = {each.__name__: each for each in (blanks.checks, blanks.limit, blanks.task_list, blanks.timezone)}
    content = template.render(fillers, project=repo.root.name, limits=blanks.limits).encode()
    limits = loop_file.parse(repo.root, name, content).limits
    path.parent.mkdir(exist_ok=True)
    with path.open("xb") as file:
        file.write(content)
    spending = f"It may spend {dollars(limits.usd)} a run and {dollars(limits.usd_per_day)} a day."
    if limits.usd_per_day > (shared := machine.daily_usd()):
        spending += f" All loops on this machine share {dollars(shared)} a day (LOOPWRIGHT_USD_PER_DAY)."
    return Written(name, str(path), [*blanks.notes, spending])


class _Blanks:
    """What a pattern may ask for. A choice made in `.loops/defaults.yaml` is left to that file."""

    def __init__(self, repo: Repo, named_checks: Sequence[str]) -> None:
        self.repo = repo
        self.loop = settings.load_loop(repo.root, {"checks": list(named_checks)} if named_checks else {})
        self.has_named_checks = bool(named_checks)
        self.limits = {
            key: getattr(self.loop.limits, key) for key in settings.read_defaults(repo.root).data.get("limits") or ()
        }
        self.notes: list[str] = []

    def timezone(self) -> str:
        if self.loop.timezone:
            return _left_to_defaults("timezone")
        return f"timezone: {tzlocal.get_localzone_name() or 'UTC'}"

    def limit(self, key: str, amount: float) -> str:
        line = f"{key}: {math.ceil(amount)}"
        if key not in self.limits:
            return line
        if key in ("open", "usd_per_day", "calls_per_day") and self.limits[key] < amount:
            self.notes.append(f"{settings.DEFAULTS} holds `limits.{key}` at {self.limits[key]:g}, not {amount:g}.")
        return _left_to_defaults(line)

    def checks(self, linters: bool = True) -> str:
        found = self.loop.checks
        if found is not None and not self.has_named_checks:
            return _left_to_defaults("checks")
        if found is None:
            tracked = self.repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
            detected = checks.detect(
                self.repo.root, {path for path in tracked if (self.repo.root / path).is_file()}, ""
            )
            found = tuple([check for check in detected if linters or not check.lint] or detected)
        self.notes.append(f"Checks: {', '.join(map(str, found)) or 'none'}.")
        return "checks:" + ("".join(f"\n  - {_as_yaml(check)}" for check in found) or " []")

    def task_list(self) -> dict[str, Any]:
        for path in TASK_LISTS:
            if (self.repo.root / path).is_file():
                waiting = sum(not item.is_done for item in tasks.items(path, (self.repo.root / path).read_bytes()))
                self.notes.append(f"{path} has {count(waiting, 'open task')}.")
                return {"path": path, "open": waiting}
        self.notes.append(f"Now write {TASK_LISTS[0]}, with a line `- [ ] ...` for each task.")
        return {"path": TASK_LISTS[0], "open": 0}


def _left_to_defaults(line: str) -> str:
    return f"# {line}  (left to defaults.yaml)"


def _as_yaml(check: Check) -> str:
    """A linter keeps its `why`, which lets one that is already red be set aside."""
    kept = asdict(check) | ({} if check.lint else {"why": ""})
    chosen = {key: json.dumps(value, ensure_ascii=False) for key, value in kept.items() if value}
    return chosen["command"] if len(chosen) == 1 else "{" + ", ".join(f"{k}: {v}" for k, v in chosen.items()) + "}"
