"""Claude Code's PreToolUse hook: refuse a write to a denied path as it is tried.

This only saves the agent time. A script can still write the file, and the policy gate refuses that.
"""

import json
import os
import re
import shlex
import sys

HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*\\?(['"]?)(\w+)\1(.*)\n(?:[\s\S]*?^\t*\2$|[\s\S]*)""", re.M)
TOKEN = re.compile(
    r"""\#[^\n]* | \\\n
    | (?P<redirect> \d*&?[<>]+[|&]? )
    | (?P<separator> [;&|()\n] )
    | (?P<word> (?: "(?:\\.|[^"\\])*" | '[^']*' | \\. | [^\s<>&|;()"'\\] )+ )""",
    re.S | re.X,
)


def shell_targets(command: str) -> list[str]:
    """The files that a shell command plainly writes. A doubtful one is left out: the gate has the last word."""
    targets, words, redirect, folder = [], [], "", ""
    for token in TOKEN.finditer(HERE_DOCUMENT.sub(r"\3", command) + "\n"):
        if token.lastgroup == "redirect":
            redirect = token[0]
        elif token.lastgroup == "word":
            word = os.path.expandvars(os.path.expanduser("".join(shlex.split(token[0]))))
            if not redirect:
                words.append(word)
            elif ">" in redirect and not redirect.endswith("&"):
                targets.append(os.path.join(folder, word))
            redirect = ""
        elif token.lastgroup == "separator" and words:
            targets += [os.path.join(folder, name) for name in _written(*words)]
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


def is_denied(path: str, rules: dict[str, list[str]]) -> bool:
    def listed(kind: str, name: str) -> bool:
        return any(re.search(pattern, name) for pattern in rules[kind])

    return listed("denied", path) or (listed("credentials", path.lower()) and not listed("examples", path.lower()))


def main(worktree: str, rules_file: str) -> None:
    call = json.load(sys.stdin)
    with open(rules_file, encoding="utf-8") as file:
        rules = json.load(file)
    given = call["tool_input"]
    named = [given[key] for key in ("file_path", "notebook_path") if key in given]
    for target in named + shell_targets(given.get("command", "")):
        path = os.path.relpath(os.path.realpath(os.path.join(call["cwd"], target)), os.path.realpath(worktree))
        if not path.startswith("../") and is_denied(path, rules):
            reason = f"{path} is on the denylist. Leave it, or answer `blocked` and say why."
            decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
            print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}))
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
