"""The denylist and `after_edit` for Codex, Gemini CLI and OpenCode, whose tool calls are put in Claude Code's terms."""

import json
import os
import re
import sys
from typing import Any

from loopwright.hooks import after_edit, deny

PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.M)
EDITORS = ("apply_patch", "edit", "write", "replace", "write_file")
SHELLS = ("Bash", "bash", "run_shell_command")
TOOLS = f"^({'|'.join(EDITORS + SHELLS)})$"


def written_by(call: dict[str, Any], worktree: str) -> list[str]:
    given = call["tool_input"]
    text = given.get("command") or given.get("patchText") or ""
    folder = os.path.join(worktree, given.get("workdir") or given.get("dir_path") or "")
    named = [given[key] for key in ("file_path", "filePath") if key in given] + PATCHED.findall(text)
    if call["tool_name"] in SHELLS:
        named += deny.written_by({"cwd": folder, "tool_input": {"command": text}})
    return deny.inside(worktree, [os.path.join(folder, path) for path in named])


def main(event: str, rules_file: str) -> None:
    call = json.load(sys.stdin)
    with open(rules_file, encoding="utf-8") as file:
        rules = json.load(file)
    written = written_by(call, rules["worktree"])
    if event in ("PreToolUse", "BeforeTool"):
        if denied := [path for path in written if deny.is_denied(path, rules["deny"])]:
            with open(rules["denials"], "a") as file:
                print(json.dumps({"denied": f"{call['tool_name']} {denied[0]}"}), file=file)
            print(f"{denied[0]} is on the denylist. Leave it, or answer `blocked` and say why.", file=sys.stderr)
            sys.exit(2)
    elif written:
        for name in rules["keys"]:
            os.environ.pop(name, None)
        if errors := after_edit.complaints(rules["after_edit"], rules["worktree"], written[-1]):
            print(json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": errors}}))
