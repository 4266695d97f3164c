"""The kit's denylist, audit log and `after_edit`, as hooks for the Claude Agent SDK."""

import asyncio
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from claude_agent_sdk import HookMatcher
from claude_agent_sdk.types import HookEvent

from loopwright.api import conversations
from loopwright.claude_code.guard import Guard, broken, folder_of
from loopwright.core import kit, settings
from loopwright.hooks import after_edit


def hooks(folder: str | os.PathLike[str] = ".", deny: Sequence[str] = ()) -> dict[HookEvent, list[HookMatcher]]:
    """For `ClaudeAgentOptions(hooks=...)`. `deny` adds to the policy in `folder`'s `.loops/defaults.yaml`."""
    root = Path(folder).resolve(strict=True)
    loop = settings.load_loop(root, {})
    rules = kit.deny_rules([*loop.deny, *settings.build_loop({}, {"deny": deny}).deny])
    home, beginning = str(conversations.home()), threading.Lock()

    def handle(call: Any) -> Any:
        event = call["hook_event_name"]
        try:
            guard = Guard(folder_of(home, call), can_ask=False)
            with beginning:
                if not guard.has_begun:
                    guard.begin(str(root), rules, list(loop.after_edit))
            if event == "UserPromptSubmit":
                guard.on_prompt()
                return {}
            return guard.before_tool(call) if event == "PreToolUse" else guard.after_tool(call)
        except Exception as error:  # nobody may be watching, so a tool that cannot be checked does not run
            return broken(event, error, "deny")

    async def hook(call: Any, _tool_use: str | None, _context: Any) -> Any:
        return await asyncio.to_thread(handle, call)

    events: list[HookEvent] = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"]
    return {event: [HookMatcher(hooks=[hook], timeout=after_edit.SECONDS + 60)] for event in events}
