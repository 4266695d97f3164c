"""Claude Code's PreToolUse hook: refuse a write to a denied path as it is tried.

This only saves the agent time. A script can still write the file, and the policy gate refuses that.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from typing import Any

Rules = Mapping[str, Mapping[str, str]]
"""For each kind of path: its regexes, each with a word that a match must hold. Compiling them all would be slow."""

HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*\\?(['"]?)(\w+)\1(.*)\n(?:[\s\S]*?^\t*\2$|[\s\S]*)""", re.M)
TOKEN = re.compile(
    r"""\#[^\n]* | \\\n
    | (?P<redirect> \d*&?[<>]+[|&]? )
    | (?P<separator> [;&|()\n] )
    | (?P<word> (?: "(?:\\.|[^"\\])*" | '[^']*' | \\. | [^\s<>&|;()"'\\] )+ )""",
    re.S | re.X,
)


def shell_targets(command: str, named: Callable[..., list[str]], direction: str) -> list[str]:
    """The files that a shell command plainly uses. A doubtful one is left out: the gate has the last word."""
    targets, words, redirect, folder = [], [], "", ""
    for token in TOKEN.finditer(HERE_DOCUMENT.sub(r"\3", command) + "\n"):
        if token.lastgroup == "redirect":
            redirect = token[0]
        elif token.lastgroup == "word":
            word = os.path.expandvars(os.path.expanduser("".join(shlex.split(token[0]))))
            if not redirect:
                words.append(word)
            elif direction in redirect and not redirect.endswith(("&", "<<")):
                targets.append(os.path.join(folder, word))
            redirect = ""
        elif token.lastgroup == "separator" and words:
            targets += [os.path.join(folder, name) for name in named(*words)]
            if words[0] in ("cd", "pushd"):
                folder = os.path.join(folder, words[-1])
            words = []
    return [target for target in targets if not re.search("[$`]", target)]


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


def written_by(call: Mapping[str, Any]) -> list[str]:
    given = call["tool_input"]
    named = [given[key] for key in ("file_path", "notebook_path") if key in given and call.get("tool_name") != "Read"]
    return [os.path.join(call["cwd"], path) for path in named + shell_targets(given.get("command", ""), _written, ">")]


def read_by(call: Mapping[str, Any]) -> list[str]:
    given = call["tool_input"]
    named = [given[key] for key in ("file_path", "path") if key in given]
    return [os.path.join(call["cwd"], path) for path in named + shell_targets(given.get("command", ""), _printed, "<")]


def inside(root: str, targets: list[str]) -> list[str]:
    """Those below `root`, named from there. Claude Code's own worktrees count as roots too."""
    found = (os.path.relpath(os.path.realpath(target), os.path.realpath(root)) for target in targets)
    return [re.sub(r"^\.claude/worktrees/[^/]+/", "", path) for path in found if not path.startswith("../")]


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


if __name__ == "__main__":
    main(*sys.argv[1:])
