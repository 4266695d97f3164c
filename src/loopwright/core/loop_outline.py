"""Where loop files are, and the few keys that `status` shows, read without the cost of checking the whole."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loopwright.core import timing

NOT_LOOPS = ("STATE", "MEMORY", "README")
FRONT_MATTER = re.compile(r"\s*-{3,}[ \t]*\n(.*?)^(-{3,}|\.\.\.)[ \t]*$", re.S | re.M)
BARE_CRON = re.compile(r"^(schedule: +)([*@][^#\n\"]*?)(?<! )(?= +#| *$)", re.M)
YAML_FAULTS = (ValueError, TypeError, LookupError, AttributeError, AssertionError, RecursionError)
"""What the parser raises besides its own errors, as for a tag that does not fit its value."""


@dataclass(frozen=True)
class Outline:
    name: str
    level: str = ""
    """Empty where the file cannot be read."""
    schedule: str = ""
    timezone: str = ""
    until: str = ""
    written: float = 0


def names(checkout: Path) -> list[str]:
    files = checkout.glob(".loops/[!.]*.md")  # editors keep their locks and backups under a dot
    return sorted(path.stem for path in files if path.stem.upper() not in NOT_LOOPS)


def path_of(checkout: Path, name: str) -> Path:
    return checkout / ".loops" / f"{name}.md"


def outlines(checkout: Path) -> list[Outline]:
    return [_outline(path_of(checkout, name)) for name in names(checkout)]


def _outline(path: Path) -> Outline:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    defaults = path.with_name("defaults.yaml")
    try:
        front = FRONT_MATTER.match(path.read_text("utf-8-sig"))
        keys: dict[str, Any] = {}
        for text in (defaults.read_text("utf-8-sig") if defaults.is_file() else "", front[1] if front else ""):
            keys |= YAML(typ="safe", pure=True).load(BARE_CRON.sub(r'\1"\2"', text)) or {}
        return Outline(
            path.stem,
            "L" + str(keys.get("autonomy") or 1).upper().removeprefix("L"),
            timing.check_schedule(str(keys.get("schedule") or "")),
            timing.check_zone(str(keys.get("timezone") or "")),
            timing.check_date(keys.get("until")),
            path.stat().st_mtime,
        )
    except (OSError, YAMLError, *YAML_FAULTS):
        return Outline(path.stem)
