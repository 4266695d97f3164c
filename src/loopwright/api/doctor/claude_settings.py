"""A repository's Claude settings, as Claude Code loads them. It drops what is wrongly typed, and says nothing."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loopwright.api.doctor.finding import Finding

FILES = (".claude/settings.json", ".claude/settings.local.json")
"""The later one wins."""
NUMBER = (int, float)
Types = Mapping[str, tuple[type, ...]]
NAMES = {bool: "true or false", str: "a string", list: "a list", dict: "an object", int: "a number"}
TOP: Types = {
    "hooks": (dict,), "permissions": (dict,), "env": (dict,), "model": (str,), "disableAllHooks": (bool,),
    "cleanupPeriodDays": NUMBER, "includeCoAuthoredBy": (bool,), "statusLine": (dict,), "enabledPlugins": (dict,),
    "enableAllProjectMcpServers": (bool,),
}  # fmt: skip
PERMISSIONS: Types = {"allow": (list,), "deny": (list,), "ask": (list,), "defaultMode": (str,)}
GROUP: Types = {"matcher": (str,), "hooks": (list,)}
HOOK: Types = {"type": (str,), "command": (str,), "url": (str,), "prompt": (str,), "timeout": NUMBER, "async": (bool,)}
NEEDED = {"command": "command", "http": "url", "prompt": "prompt", "agent": "prompt", "mcp_tool": "tool"}
FLAT = 'Write each entry as {"hooks": [{"type": "command", "command": "..."}]}, in a list.'


@dataclass(frozen=True)
class Hook:
    file: str
    event: str
    matcher: str
    entry: Mapping[str, Any]


@dataclass
class Settings:
    file: str
    values: dict[str, Any] = field(default_factory=dict)
    hooks: list[Hook] = field(default_factory=list)
    """The well-formed ones."""
    mistakes: list[Finding] = field(default_factory=list)

    def wrong(self, what: str, fix: str, event: str = "PreToolUse") -> None:
        """A mistake among another event's hooks loses only itself."""
        lost = "the whole file, with its hooks and deny rules" if event == "PreToolUse" else "that hook"
        self.mistakes.append(Finding("fault", "hooks", f"{self.file}: {what}, so Claude Code ignores {lost}.", fix))

    def is_typed(self, where: str, values: Mapping[str, Any], types: Types, event: str = "PreToolUse") -> bool:
        wrong = [key for key, wanted in types.items() if key in values and type(values[key]) not in wanted]
        for key in wrong:
            wanted = NAMES[types[key][0]]
            self.wrong(f"`{where}{key}` is not {wanted}", f"Make `{key}` {wanted}, or remove it.", event)
        return not wrong


def load(root: Path) -> Iterator[Settings]:
    for file in FILES:
        if not (root / file).is_file():
            continue
        found = Settings(file)
        try:
            values = json.loads((root / file).read_text("utf-8-sig", errors="replace").strip() or "{}")
        except (ValueError, RecursionError) as error:
            found.wrong(f"it is not JSON ({error})", "Mend it there. JSON has no comments and no trailing commas.")
        else:
            _take(found, values)
        yield found


def _take(found: Settings, values: Any) -> None:
    if not isinstance(values, dict):
        found.wrong("it is not an object", "Put the settings between { and }.")
        return
    found.values = values
    found.is_typed("", values, TOP)
    if isinstance(values.get("permissions"), dict):
        found.is_typed("permissions.", values["permissions"], PERMISSIONS)
    for event, groups in values["hooks"].items() if isinstance(values.get("hooks"), dict) else ():
        if not isinstance(groups, list):
            found.wrong(f"`hooks.{event}` is not a list", FLAT, event)
            continue
        for number, group in enumerate(groups):
            where = f"hooks.{event}[{number}]"
            if not isinstance(group, dict) or "hooks" not in group:
                found.wrong(f"`{where}` has no `hooks` list", FLAT, event)
            elif found.is_typed(f"{where}.", group, GROUP, event):
                for index, entry in enumerate(group["hooks"]):
                    if _is_sound(found, f"{where}.hooks[{index}]", entry, event):
                        found.hooks.append(Hook(found.file, event, group.get("matcher", ""), entry))


def _is_sound(found: Settings, where: str, entry: Any, event: str) -> bool:
    if isinstance(entry, dict) and not found.is_typed(f"{where}.", entry, HOOK, event):
        return False
    if not isinstance(entry, dict) or entry.get("type") not in NEEDED:
        found.wrong(f"`{where}` has no known `type`", 'For a shell command, give it "type": "command".', event)
    elif (key := NEEDED[entry["type"]]) not in entry:
        found.wrong(f"`{where}` has no `{key}`", f"Give it a `{key}`.", event)
    elif entry.get("timeout", 1) <= 0:
        found.wrong(f"`{where}.timeout` is not above zero", "Give it in seconds, such as 60.", event)
    else:
        return True
    return False
