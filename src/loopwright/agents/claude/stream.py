"""Read Claude Code's stream-json. Only structured fields decide how a call ended, never wording."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from loopwright.agents import base, prices
from loopwright.agents.base import Action, Transcript
from loopwright.agents.claude import login
from loopwright.core.records import Reply
from loopwright.core.text import one_line
from loopwright.process.launch import Exit, Output

GRACE_AFTER_RESULT = 5
# The first 401 may only mean that a token is being refreshed. After that the CLI would retry for minutes.
LOGIN_FAILURES_ALLOWED = 2
LOG_IN = "Log in with `claude auth login`, or set a working ANTHROPIC_API_KEY."
Json = dict[str, Any]


class Stream(Transcript):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.output = Output(folder)
        self.position = 0
        self.results: list[Json] = []
        self.result_at: float | None = None
        self.usage: dict[str, tuple[str, dict[str, int]]] = {}
        self.responding: str | None = None
        self.error = ""
        self.login_failures = 0
        self.window: Json = {}

    def poll(self) -> list[Action]:
        login.return_refreshed(self.folder)
        actions: list[Action] = []
        for line in self._new_lines():
            with suppress(ValueError, TypeError, KeyError, AttributeError):  # a banner, or an unknown shape
                actions += self._take(json.loads(line))
        return actions

    def spent_usd(self) -> float:
        return self._streamed_cost() or 0.0

    def is_over(self) -> bool:
        lingers = self.result_at is not None and time.monotonic() - self.result_at > GRACE_AFTER_RESULT
        return lingers or self.login_failures > LOGIN_FAILURES_ALLOWED

    def reply(self, ended: Exit) -> Reply:
        reply = self._ending(ended)
        answers = [r["structured_output"] for r in self.results if isinstance(r.get("structured_output"), dict)]
        reply.result = answers[-1] if answers else None
        denied = [denial for result in self.results for denial in result.get("permission_denials") or []]
        reply.denials = [one_line(f"{d.get('tool_name')} {_detail(d.get('tool_input'))}") for d in denied]
        # Totals accumulate within a process, and leave out a response that was cut off.
        totals = [cost for r in self.results if (cost := base.as_cost(r.get("total_cost_usd"))) is not None]
        if totals and self.result_at is not None and not self.responding:
            reply.cost_usd, reply.cost_basis = max(totals), "reported"
        elif (streamed := self._streamed_cost()) is not None:
            reply.cost_usd, reply.cost_basis = max([streamed, *totals]), "streamed"
        elif ended.why == "exited" and not self.position and (ended.code or 0) > 0:
            reply.cost_basis = "reported"  # it refused to start, so it sent nothing
        return reply

    def _new_lines(self) -> Iterator[bytes]:
        with suppress(FileNotFoundError), self.output.log.open("rb") as file:
            file.seek(self.position)
            while (line := file.readline()).endswith(b"\n"):
                self.position += len(line)
                yield line

    def _take(self, event: Json) -> list[Action]:
        match event["type"], event.get("subtype"):
            case "result", _:
                self.results.append(event)
                self.result_at = time.monotonic()
            case "rate_limit_event", _:
                self.window = dict(event["rate_limit_info"])
            case "system", "api_retry":
                self.error = str(event.get("error"))
                self.login_failures += event.get("error_status") == 401
            case "stream_event", _:
                self._take_partial(event["event"])
            case "assistant", _:
                self.error = str(event.get("error", ""))
                self._count(event["message"])
                calls = [block for block in event["message"]["content"] if block["type"] == "tool_use"]
                return [Action(call["id"], call["name"], _detail(call["input"])) for call in calls]
        return []

    def _take_partial(self, event: Json) -> None:
        if event["type"] == "message_start":
            self.responding, self.result_at, self.login_failures = event["message"]["id"], None, 0
            self._count(event["message"])
        elif event["type"] == "message_delta" and self.responding:
            self._count({"id": self.responding, "usage": event["usage"]})
            self.responding = None

    def _count(self, message: Json) -> None:
        """Events repeat a message's usage, at first with a placeholder for the output. Keep the highest."""
        _, tokens = self.usage.setdefault(message["id"], (message.get("model", ""), {}))
        for name, amount in (message.get("usage") or {}).items():
            if isinstance(amount, int):
                tokens[name] = max(amount, tokens.get(name, 0))

    def _streamed_cost(self) -> float | None:
        used = [(model, tokens) for model, tokens in self.usage.values() if any(tokens.values())]
        costs = [prices.anthropic(model, **tokens) for model, tokens in used]
        return sum(cost or 0 for cost in costs) if costs and None not in costs else None

    def _ending(self, ended: Exit) -> Reply:
        result = self.results[-1] if self.results else {}
        reason, status = result.get("terminal_reason"), result.get("api_error_status")
        said = one_line(str(result.get("result") or " ".join(map(str, result.get("errors") or []))), 400)
        if self.login_failures > LOGIN_FAILURES_ALLOWED:
            return Reply("unable", "the provider refused the login (HTTP 401)", LOG_IN)
        if not result or str(reason).startswith("aborted") or self.result_at is None:
            complaint = one_line(self.output.tail(300), 300) if not self.usage else "it gave no result"
            return base.cut_short(ended) or Reply("failed", f"Claude Code exited {ended.code}: {complaint}")
        if reason == "max_turns":
            return Reply("turns", "the call reached its turn limit")
        if reason == "budget_exhausted":
            return Reply("budget", "the call reached its share of the money")
        if status == 429 or (self.window.get("status") == "rejected" and result.get("is_error")):
            resets_at = self.window.get("resetsAt") if self.window.get("status") == "rejected" else None
            return Reply("usage_limit", said, resets_at=resets_at if isinstance(resets_at, int) else None)
        if status in (401, 403) or self.error == "authentication_failed":
            return Reply("unable", said, LOG_IN)
        if self.error == "billing_error":
            return Reply("unable", said, "Add credit to the account.")
        if result.get("subtype") == "error_max_structured_output_retries":
            return Reply("finished", "its answer did not fit the schema")
        if status or reason in ("api_error", "prompt_too_long", "blocking_limit"):
            return Reply("unable", said)
        if result.get("is_error") or (ended.why == "exited" and ended.code):
            return Reply("failed", said or f"Claude Code exited {ended.code}")
        return Reply("finished", said)


def _detail(given: object) -> str:
    if isinstance(given, dict):
        for key in ("command", "file_path", "notebook_path", "url", "pattern", "query"):
            if key in given:
                return str(given[key])
    return json.dumps(given, ensure_ascii=False)
