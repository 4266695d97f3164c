"""Claude Code's PreToolUse hook: refuse a write to a denied path as it is tried.

This only saves the agent time. A script can still write the file, and the policy gate refuses that.
"""

import json
import os
import re
import shlex
import sys

WRITERS = {"tee", "touch", "rm", "mv", "truncate"}


def shell_targets(command: str) -> list[str]:
    """The files that a shell command plainly writes."""
    # The body of a here-document is data, not commands.
    lexer = shlex.shlex(re.sub(r"(<<.*)[\s\S]*", r"\1", command), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split = " \t", True
    targets, program, previous = [], "", ""
    try:
        for word in lexer:
            if not word.strip("();|&\n"):
                program = ""
            elif previous in (">", ">>", ">|", "&>", "&>>") or (program in WRITERS and previous != "<"):
                targets.append(word)
            else:
                program = program or word
            previous = word
    except ValueError:  # an open quote: the shell will say so
        pass
    return targets


def is_denied(path: str, rules: dict[str, list[str]]) -> bool:
    def listed(kind: str) -> bool:
        return any(re.search(pattern, path) for pattern in rules[kind])

    return listed("denied") or (listed("credentials") and not listed("examples"))


def main(worktree: str, rules_file: str) -> None:
    call = json.load(sys.stdin)
    with open(rules_file, encoding="utf-8") as file:
        rules = json.load(file)
    given = call["tool_input"]
    named = [given[key] for key in ("file_path", "notebook_path") if key in given]
    for target in named + shell_targets(given.get("command", "")):
        path = os.path.relpath(os.path.realpath(os.path.join(call["cwd"], target)), worktree)
        if not path.startswith("../") and is_denied(path, rules):
            reason = f"{path} is on the denylist. Leave it, or answer `blocked` and say why."
            decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
            print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}))
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
