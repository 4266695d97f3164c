"""What runs around each tool call: the denylist, the watch on denied files, `after_edit` and the audit log.

It is started without site-packages, so all that it imports must need only the standard library.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from loopwright.hooks import after_edit, deny, watch

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from typing import Any

AUDIT, GUARD, PAUSED = "audit.jsonl", "guard.json", "paused"
SECONDS = {
    "SessionStart": 300,
    "UserPromptSubmit": 60,
    "PreToolUse": 60,
    "PostToolUse": after_edit.SECONDS + 60,
    "PostToolUseFailure": 60,
    "Stop": 3600,
}
"""After this long, Claude Code ends a hook and goes on as if it had agreed."""
LOGGED = ("command", "file_path", "notebook_path", "url", "pattern", "path", "query", "description", "skill")
DECISIONS = {"approve", "reject", "answer", "retry", "resume", "apply", "enable", "remove"}
"""The verbs of `loopwright` that allow a change, lift a limit or take the guards away."""


def redact(text: str) -> str:
    from loopwright.core import redact  # most calls have nothing to say after their tool, and do not pay for it

    return redact.redact(text)


def folder_of(home: str, call: Mapping[str, Any]) -> str:
    return os.path.join(home, re.sub(r"[^\w-]", "_", call["session_id"]))


class Guard:
    """One conversation's guard. All that it knows is in its folder."""

    def __init__(self, folder: str, can_ask: bool = True) -> None:
        self.folder, self.can_ask = folder, can_ask

    @property
    def has_begun(self) -> bool:
        return os.path.exists(os.path.join(self.folder, GUARD))

    @property
    def is_paused(self) -> bool:
        """The turn only waits for a subagent."""
        return os.path.exists(os.path.join(self.folder, PAUSED))

    def pause(self, wanted: bool) -> None:
        if wanted:
            open(os.path.join(self.folder, PAUSED), "w").close()
        elif self.is_paused:
            os.remove(os.path.join(self.folder, PAUSED))

    def begin(self, root: str, rules: deny.Rules, checks: list[str]) -> None:
        state: dict[str, Any] = {"root": root, "rules": rules, "after_edit": checks, "seen": {}, "caught": {}}
        watch.look(root, rules, state["seen"])
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        self._write(json.dumps(state))

    def before_tool(self, call: Mapping[str, Any]) -> dict[str, Any]:
        with open(os.path.join(self.folder, GUARD), encoding="utf-8") as file:
            state = json.load(file)
        verdict, reason = self._rule(call, state["root"], state["rules"])
        answer = deny.decision(verdict, reason) if reason else {}
        detail = next((str(call["tool_input"][key]) for key in LOGGED if key in call["tool_input"]), "")
        try:
            self.log(verdict, call["tool_name"], detail)
        except OSError as error:  # a full disk must not undo a refusal
            return answer | {"systemMessage": f"Loopwright cannot write its audit log: {error.strerror}."}
        return answer

    def _rule(self, call: Mapping[str, Any], root: str, rules: deny.Rules) -> tuple[str, str]:
        targets = deny.written_by(call)
        written, read = deny.inside(root, targets), deny.inside(root, deny.read_by(call))
        refused = [path for path in written if deny.is_listed(path, rules["denied"])]
        refused += [path for path in {*written, *read} if deny.is_credential(path, rules)]
        if deny.inside(os.path.dirname(self.folder), targets):
            refused.append("The guards' own state")
        if refused:
            return "deny", f"{refused[0]} is on the denylist. Leave it, and tell the user what you need."
        asked = [f"{path} steers agents or CI" for path in written if deny.is_listed(path, rules["steering"])]
        asked += [f"`loopwright {verb}` is a person's decision" for verb in _decisions_in(call)]
        if asked and not self.can_ask:
            return "deny", f"{asked[0]}, so it is on the denylist. Leave it, and tell the user what you need."
        return ("ask", f"{asked[0]}, so this runs only if a person allows it.") if asked else ("allow", "")

    def after_tool(self, call: Mapping[str, Any]) -> dict[str, Any]:
        with self._state() as state:
            root, rules = state["root"], state["rules"]
            written = deny.inside(root, deny.written_by(call))
            # The call ran, so a person allowed what it plainly writes.
            fresh = self._catch(state, [path for path in written if deny.is_listed(path, rules["steering"])])
        said, shown = [], {}
        if fresh:
            names = ", ".join(fresh[:10])
            shown = {"systemMessage": f"Loopwright: a file on the denylist has changed: {names}."}
            said.append(f"A file on the denylist has changed: {names}. If you did it, undo it. Tell the user.")
        if written and state["after_edit"] and call["hook_event_name"] == "PostToolUse":
            # In one of Claude Code's worktrees, that is what was edited.
            within = re.match(r".*/\.claude/worktrees/[^/]+(?=/)", os.path.realpath(deny.written_by(call)[-1]))
            said.append(redact(after_edit.complaints(state["after_edit"], within[0] if within else root, written[-1])))
        if not (context := "\n\n".join(filter(None, said))):
            return {}
        return shown | {"hookSpecificOutput": {"hookEventName": call["hook_event_name"], "additionalContext": context}}

    def on_prompt(self) -> None:
        """What changed between turns is the person's own doing, and they were told of the rest."""
        with self._state() as state:
            watch.look(state["root"], state["rules"], state["seen"])
            state["caught"] = {}

    def tampered(self) -> list[str]:
        """The denied files that changed in this turn, and are not back as they were."""
        with self._state() as state:
            self._catch(state, [])
            return sorted(state["caught"])

    def log(self, verdict: str, tool: str, detail: str) -> None:
        line = {"at": time.time(), "verdict": verdict, "tool": tool, "detail": redact(detail)[:10_000]}
        with open(os.path.join(self.folder, AUDIT), "ab", buffering=0) as file:
            file.write(json.dumps(line).encode() + b"\n")

    def _catch(self, state: dict[str, Any], allowed: list[str]) -> list[str]:
        caught, fresh = state["caught"], []
        for path, was in sorted(watch.look(state["root"], state["rules"], state["seen"]).items()):
            is_allowed = any(f"{path}/".startswith(f"{each}/") for each in allowed)
            if is_allowed or caught.setdefault(path, was) == watch.checksum_of(state["seen"], path):
                caught.pop(path, None)
            else:
                fresh.append(path)
                self.log("caught", "", path)
        return fresh

    @contextmanager
    def _state(self) -> Iterator[dict[str, Any]]:
        with open(os.path.join(self.folder, "guard.lock"), "a") as lock:  # tool calls run side by side
            fcntl.flock(lock, fcntl.LOCK_EX)
            with open(os.path.join(self.folder, GUARD), encoding="utf-8") as file:
                state = json.loads(stored := file.read())
            yield state
            if (text := json.dumps(state)) != stored:
                self._write(text)

    def _write(self, text: str) -> None:
        with open(draft := os.path.join(self.folder, f"draft-{os.getpid()}"), "w", encoding="utf-8") as file:
            file.write(text)
        os.replace(draft, os.path.join(self.folder, GUARD))


def _decisions_in(call: Mapping[str, Any]) -> list[str]:
    command = "".join(deny.given(call, "command"))
    found: list[str] = []
    for words, _ in deny.shell_parts(command) if "loopwright" in command else ():
        names = [os.path.basename(word) for word in words]
        if "loopwright" in names:
            verbs = [word for word in words[names.index("loopwright") + 1 :] if word != "claude" and word[:1] != "-"]
            found += DECISIONS.intersection(verbs[:1])
    return found


def broken(event: str, error: Exception, verdict: str = "ask") -> dict[str, Any]:
    """A tool that cannot be checked is put to the person, who is thus neither bypassed nor locked out."""
    cause = redact(str(error) if hasattr(error, "remedy") else f"{type(error).__name__}: {error}.")
    lost = "this turn is NOT verified" if event == "Stop" else "its guard did not apply"
    said = f"Loopwright's {event} hook failed, so {lost}. {cause}"
    return {"systemMessage": said} | (deny.decision(verdict, said) if event == "PreToolUse" else {})


def main(event: str, root: str, home: str) -> None:
    """Every hook of the kit. Only those around a turn pay for importing the rest of Loopwright."""

    def out_of_time(*_: object) -> None:
        raise RuntimeError("it ran out of time")

    signal.signal(signal.SIGALRM, out_of_time)
    signal.alarm(SECONDS[event] - 10)
    try:
        call = json.load(sys.stdin)
        guard = Guard(folder_of(home, call))
        answer: dict[str, Any] = {}
        if event in ("SessionStart", "Stop") or not guard.has_begun:
            import site

            site.main()
            from loopwright.claude_code import turns

            answer = turns.stop(guard, root, call) if event == "Stop" else turns.begin(guard, root, call)
        if event == "PreToolUse":
            answer |= guard.before_tool(call)
        elif event.startswith("PostToolUse"):
            answer |= guard.after_tool(call)
        elif event == "UserPromptSubmit" and not guard.is_paused:
            guard.on_prompt()
    except Exception as error:
        answer = broken(event, error)
    if answer:
        print(json.dumps(answer))
