"""The kit's share of two files that are the user's: CLAUDE.md and the settings. Each edit has an exact inverse."""

import json
import re
from typing import Any

from loopwright.claude_code import json_text
from loopwright.claude_code.guard import SECONDS
from loopwright.core import kit
from loopwright.core.errors import UsageError

SETTINGS, SCRIPT = ".claude/settings.json", ".claude/loopwright/hook.sh"
Before = dict[str, str | None]
"""For each part that the kit adds to: None if it was absent, or the white space in it if it was empty."""


def with_protocol(text: str | None, protocol: str) -> str:
    newline = "\r\n" if "\r\n" in (text or "") else "\n"
    block = f"{kit.BEGIN}\n{protocol}{kit.END}".replace("\n", newline)
    if text is None:
        return block + newline
    return kit.PROTOCOL.sub(lambda _: block, text) if kit.BEGIN in text else text + newline + block + newline


def without_protocol(text: str) -> str:
    if not (found := re.search(rf"(\r?\n)?{kit.PROTOCOL.pattern}(\r?\n)?", text, re.S)):
        return text
    above, below = text[: found.start()], text[found.end() :]
    would_join_lines = above.lstrip("\ufeff") and below and not above.endswith("\n")
    return above + (found[1] or "\n" if would_join_lines else "") + below


def protocol_in(text: str) -> str:
    return text.partition(kit.BEGIN)[2].partition(kit.END)[0].lstrip("\r\n")


def without_markers(text: str) -> str:
    return re.sub(rf"({kit.BEGIN}|{kit.END})(\r?\n)?", "", text)


def check_markers(name: str, text: str) -> None:
    if re.findall(f"{kit.BEGIN}|{kit.END}", text) not in ([], [kit.BEGIN, kit.END]):
        raise UsageError(
            f"{name} does not hold `{kit.BEGIN}` and `{kit.END}` once each, in that order.",
            "Mend or delete that part. Nothing was changed.",
        )


def parse_settings(text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        problem = f"{SETTINGS}:{error.lineno} is not valid JSON: {error.msg}."
        raise UsageError(
            problem, "Mend it: JSON has no comments and no trailing commas. Nothing was changed."
        ) from None
    except (ValueError, RecursionError):
        problem = f"{SETTINGS} holds a value that is too long or too deep to read."
        raise UsageError(problem, "Mend it. Nothing was changed.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in SECONDS):
        problem = f"{SETTINGS} should be an object, whose `hooks` maps each event to a list."
        raise UsageError(problem, "Mend it. Nothing was changed.")
    return dict(settings)


def with_hooks(text: str | None, before: Before) -> str:
    if _is_blank(text) or not text:
        before[SETTINGS], text = text, "{}\n"
    for event, seconds in SECONDS.items():
        # Exit code 2 would block the tool or the prompt, and it is what `sh` gives when the script is missing.
        hook = {
            "type": "command",
            "command": f'sh "$CLAUDE_PROJECT_DIR/{SCRIPT}" {event} || exit 1',
            "timeout": seconds,
        }
        if hook in (each for _, _, each in _ours(text, event)):
            continue
        text = _without(text, event, before)
        for pointer, key, value in (
            ([], "hooks", {}),
            (["hooks"], event, []),
            (["hooks", event], None, {"hooks": [hook]}),
        ):
            if key and json_text.find(text, [*pointer, key]):
                continue
            parent = json_text.find(text, pointer)
            if parent and not json_text.children(text, parent):
                before.setdefault(_name(pointer), text[parent.value + 1 : parent.end - 1])
            if key:
                before.setdefault(_name([*pointer, key]), None)
            text = json_text.append(text, pointer, key, value)
    return text


def without_hooks(text: str, before: Before) -> str | None:
    if _is_blank(text):
        return text
    for event in reversed(SECONDS):
        text = _without(text, event, before)
    return before[SETTINGS] if SETTINGS in before and not parse_settings(text) else text


def _without(text: str, event: str, before: Before) -> str:
    for group, index, _ in reversed(_ours(text, event)):
        pointer: list[str | int] = ["hooks", event, group, "hooks", index]
        if len(parse_settings(text)["hooks"][event][group]["hooks"]) == 1:
            del pointer[3:]
        while pointer:  # and then each part that the kit made, once it is empty
            text = json_text.remove(text, pointer, before.get(_name(pointer[:-1])) or "")
            parent = json_text.find(text, pointer := pointer[:-1])
            if not parent or json_text.children(text, parent) or before.get(_name(pointer)) is not None:
                break
    return text


def _ours(text: str, event: str) -> list[tuple[int, int, Any]]:
    groups = parse_settings(text).get("hooks", {}).get(event, [])
    return [
        (number, index, hook)
        for number, group in enumerate(groups)
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for index, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and SCRIPT in str(hook.get("command"))
    ]


def _name(pointer: json_text.Pointer) -> str:
    return "/" + "/".join(map(str, pointer))


def _is_blank(text: str | None) -> bool:
    return not (text or "").strip("\ufeff \t\r\n")
