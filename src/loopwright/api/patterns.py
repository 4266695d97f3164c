"""Write a loop file from a pattern, filled in for one repository."""

import json
import math
import os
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
from loopwright.core.text import count, dollars, some
from loopwright.core.tokens import is_cloud
from loopwright.deliver import landing
from loopwright.discover import checks, tasks, workflows
from loopwright.github.address import locate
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
    fillers = {blank: getattr(blanks, blank) for blank in vars(_Blanks) if not blank.startswith("_")}
    known = {"project": repo.root.name, "limits": blanks.limits, "commented": _commented}
    content = template.render(fillers | known).encode()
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

    def has_checks(self) -> bool:
        try:
            return bool(self._checks())
        except UsageError:
            return False

    def checks(self, linters: bool = True) -> str:
        if self.loop.checks is not None and not self.has_named_checks:
            return _left_to_defaults("checks")
        every = self._checks()
        found = [check for check in every if linters or not check.lint] or every
        self.notes.append(f"Checks: {', '.join(map(str, found)) or 'none'}.")
        return "checks:" + ("".join(f"\n  - {_as_yaml(check)}" for check in found) or " []")

    def _checks(self) -> Sequence[Check]:
        if self.loop.checks is not None:
            return self.loop.checks
        tracked = self.repo.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        return checks.detect(self.repo.root, {path for path in tracked if (self.repo.root / path).is_file()}, "")

    def on_github(self) -> bool:
        """An Enterprise server may have any name, so a variable that points at one counts too."""
        try:
            host = locate(url).host if (url := self.repo.git.optional("config", "remote.origin.url")) else ""
        except UsageError:
            return False
        is_named = any(os.environ.get(name) for name in ("GH_REPO", "GITHUB_API_URL"))
        return bool(host) and (is_named or "github" in host or is_cloud(host) or host == os.environ.get("GH_HOST"))

    def needs_github(self) -> str:
        if not self.on_github():
            self.notes.append("It reads GitHub, and `origin` does not seem to be there. Add it, or set GH_REPO.")
        return ""

    def has_workflows(self) -> bool:
        return any(self.repo.root.glob(".github/workflows/*.y*ml"))

    def required_ci(self) -> str:
        if names := workflows.check_names(self.repo.root, landing.base_branch(self.repo, self.loop.base)):
            self.notes.append(f"At L3 it would wait for these checks on GitHub: {some(names, 10)}.")
            return json.dumps(names, ensure_ascii=False)
        return "[test]  # no workflow names a check that every pull request gets: put yours here"

    def task_list(self) -> dict[str, Any]:
        for path in TASK_LISTS:
            if (self.repo.root / path).is_file():
                waiting = sum(not item.is_done for item in tasks.items(path, (self.repo.root / path).read_bytes()))
                self.notes.append(f"{path} has {count(waiting, 'open task')}.")
                return {"path": path, "open": waiting}
        self.notes.append(f"Now write {TASK_LISTS[0]}, with a line `- [ ] ...` for each task.")
        return {"path": TASK_LISTS[0], "open": 0}


def _commented(lines: str) -> str:
    return re.sub(r"(?m)^", "# ", lines)


def _left_to_defaults(line: str) -> str:
    return f"# {line}  (left to defaults.yaml)"


def _as_yaml(check: Check) -> str:
    """A linter keeps its `why`, which lets one that is already red be set aside."""
    kept = asdict(check) | ({} if check.lint else {"why": ""})
    chosen = {key: json.dumps(value, ensure_ascii=False) for key, value in kept.items() if value}
    return chosen["command"] if len(chosen) == 1 else "{" + ", ".join(f"{k}: {v}" for k, v in chosen.items()) + "}"
