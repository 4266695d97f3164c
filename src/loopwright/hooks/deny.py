"""Claude Code's PreToolUse hook: refuse a write to a denied path as it is tried.

This only saves the agent time. A script can still write the file, and the policy gate refuses that.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Mapping

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from typing import Any

Rules = Mapping[str, Mapping[str, str]]
"""For each kind of path: its regexes, each with a word that a match must hold. Compiling them all would be slow."""

# Each is compiled only for a command that needs it.
HERE_DOCUMENT = r"""(?m)(?<!<)<<-?[ \t]*\\?(['"]?)(\w+)\1(.*)\n(?:[\s\S]*?^\t*\2$|[\s\S]*)"""
TOKEN = r"""(?sx) \#[^\n]* | \\\n
    | (?P<redirect> \d*&?[<>]+[|&]? )
    | (?P<separator> [;&|()\n] )
    | (?P<word> (?: "(?:\\.|[^"\\])*" | '[^']*' | \\. | [^\s<>&|;()"'\\] )+ )"""


def shell_parts(command: str) -> list[tuple[list[str], list[tuple[str, str]]]]:
    """Each simple command's words, and its redirections with their files."""
    parts, words, redirects, redirect = [], [], [], ""
    plain = re.sub(HERE_DOCUMENT, r"\3", command) if "<<" in command else command
    for token in re.finditer(TOKEN, plain + "\n") if command else ():
        if token.lastgroup == "redirect":
            redirect = token[0]
        elif token.lastgroup == "word":
            if redirect:
                redirects.append((redirect, _word(token[0])))
            else:
                words.append(_word(token[0]))
            redirect = ""
        elif token.lastgroup == "separator":
            parts.append((words, redirects))
            words, redirects = [], []
    return parts


def _word(text: str) -> str:
    if any(mark in text for mark in "'\"\\"):
        import shlex

        text = "".join(shlex.split(text))
    return os.path.expandvars(os.path.expanduser(text))


def shell_targets(command: str, named: Callable[..., list[str]], direction: str) -> list[str]:
    """The files that a shell command plainly uses. A doubtful one is left out: the gate has the last word."""
    targets, folder = [], ""
    for words, redirects in shell_parts(command):
        names = [name for how, name in redirects if direction in how and not how.endswith(("&", "<<"))]
        targets += [os.path.join(folder, name) for name in names + (named(*words) if words else [])]
        if words[:1] in (["cd"], ["pushd"]):
            folder = os.path.join(folder, words[-1])
    return [target for target in targets if "$" not in target and "`" not in target]


def _written(program: str, *arguments: str) -> list[str]:
    names = [argument for argument in arguments if not argument.startswith("-")]
    if program in ("tee", "touch", "rm", "mv", "truncate"):
        return names
    edits_in_place = program == "sed" and any(argument.startswith(("-i", "--in-place")) for argument in arguments)
    return names[-1:] if edits_in_place or program == "cp" else []


def _printed(program: str, *arguments: str) -> list[str]:
    names = [argument for argument in arguments if not argument.startswith("-")]
    if program in ("grep", "rg", "sed", "awk"):
        return names[1:]
    return names if program in ("cat", "head", "tail", "less", "more", "base64", "strings") else []


def given(call: Mapping[str, Any], *keys: str) -> list[str]:
    """An MCP server's tool may hold anything under these names."""
    return [value.replace("\0", "") for key in keys if isinstance(value := call["tool_input"].get(key), str)]


def written_by(call: Mapping[str, Any]) -> list[str]:
    named = given(call, "file_path", "notebook_path") if call.get("tool_name") != "Read" else []
    named += shell_targets("".join(given(call, "command")), _written, ">")
    return [os.path.join(call["cwd"], path) for path in named]


def read_by(call: Mapping[str, Any]) -> list[str]:
    named = given(call, "file_path", "path") + shell_targets("".join(given(call, "command")), _printed, "<")
    return [os.path.join(call["cwd"], path) for path in named]


def inside(root: str, targets: list[str]) -> list[str]:
    """Those below `root`, named from there. Claude Code's own worktrees count as roots too."""
    found = (os.path.relpath(os.path.realpath(target), os.path.realpath(root)) for target in targets)
    below = (path for path in found if not path.startswith("../"))
    return [path.split("/", 3)[-1] if path.startswith(".claude/worktrees/") else path for path in below]


def is_listed(path: str, patterns: Mapping[str, str]) -> bool:
    return any(word in path and re.search(regex, path) for regex, word in patterns.items())


def is_credential(path: str, rules: Rules) -> bool:
    return is_listed(path.lower(), rules["credentials"]) and not is_listed(path.lower(), rules["examples"])


def is_denied(path: str, rules: Rules) -> bool:
    return is_listed(path, rules["denied"]) or is_listed(path, rules["steering"]) or is_credential(path, rules)


def decision(verdict: str, reason: str) -> dict[str, Any]:
    said = {"hookEventName": "PreToolUse", "permissionDecision": verdict, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": said}


def main(worktree: str, rules_file: str) -> None:
    with open(rules_file, encoding="utf-8") as file:
        rules = json.load(file)
    for path in inside(worktree, written_by(json.load(sys.stdin))):
        if is_denied(path, rules):
            reason = f"{path} is on the denylist. Leave it, or answer `blocked` and say why."
            print(json.dumps(decision("deny", reason)))
            return
