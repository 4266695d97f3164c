"""The hooks at the start of a conversation and at the end of each turn, in Claude Code's terms."""

import re
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loopwright.api import conversations
from loopwright.claude_code.guard import Guard
from loopwright.core.text import some
from loopwright.engine.watcher import Watcher

ASKS = "NEEDS APPROVAL:"


def begin(guard: Guard, root: str, call: Mapping[str, Any]) -> dict[str, Any]:
    """A conversation that is resumed or compacted keeps its id, and so its base and its policy."""
    if guard.has_begun:
        return {}
    from loopwright.core.kit import deny_rules

    loop, notes = conversations.begin(Path(root), Path(guard.folder))
    guard.begin(root, deny_rules(loop.deny), list(loop.after_edit))
    if call["hook_event_name"] != "SessionStart" or call.get("source") in ("resume", "compact"):
        notes.append("It did not see this conversation begin, so it judges only the changes from now on.")
    return _shown(*notes)


def stop(guard: Guard, root: str, call: Mapping[str, Any]) -> dict[str, Any]:
    if not guard.has_begun:
        return begin(guard, root, call)
    # Claude Code wakes the conversation when the subagent ends, and the turn's rounds then go on.
    was_paused = guard.is_paused
    guard.pause(any(task.get("type") == "subagent" for task in call.get("background_tasks") or ()))
    if guard.is_paused:
        return _shown("NOT verified yet: a subagent is still working.")
    watcher = Watcher()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: watcher.stop.set())
    asks = bool(re.search(rf"^\W*{ASKS}", call.get("last_assistant_message") or "", re.M))
    tampered = guard.tampered()
    is_first_try = not (call.get("stop_hook_active") or was_paused)
    verdict = conversations.end_turn(Path(root), Path(guard.folder), watcher, is_first_try, asks)
    if verdict.for_person:
        guard.log("deny" if verdict.for_maker else "allow", "Stop", verdict.for_person)
    if verdict.for_maker:
        how = f" If that change is really needed, say why in a line that starts with `{ASKS}`." * verdict.may_ask
        return {"decision": "block", "reason": verdict.for_maker + how} | _shown(verdict.for_person)
    warning = f"Files on the denylist changed in this turn, and no gate vouches for them: {some(tampered, 10)}."
    return _shown(warning * bool(tampered), verdict.for_person)


def _shown(*notes: str) -> dict[str, Any]:
    return {"systemMessage": f"Loopwright: {text}"} if (text := " ".join(filter(None, notes))) else {}
