"""Read Claude Code's stream-json. Only structured fields decide how a call ended, never wording."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from loopwright.agents import base, prices
from loopwright.agents.base import Action, Transcript
from loopwright.agents.claude import executable, login
from loopwright.core.records import Reply
from loopwright.core.text import one_line
from loopwright.process.launch import Exit, Output, read_tail

GRACE_AFTER_RESULT = 5
# The first 401 may only mean that a token is being refreshed. After that the CLI would retry for minutes.
LOGIN_FAILURES_ALLOWED = 2
CHARACTERS_A_TOKEN = 3
ODD_EVENT = (ValueError, TypeError, KeyError, AttributeError, RecursionError)
Json = dict[str, Any]


class Stream(Transcript):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.output = Output(folder)
        self.position = 0
        self.results: list[Json] = []
        self.final: Json = {}
        self.final_at = 0.0
        self.denials: list[str] = []
        self.usage: dict[str, tuple[str, dict[str, int]]] = {}
        self.responding: str | None = None
        self.characters = 0
        self.awaits_provider = False
        self.error = ""
        self.login_failures = 0
        self.window: Json = {}

    def poll(self) -> list[Action]:
        login.loan(self.folder).share_refreshes()
        actions: list[Action] = []
        for line in self._new_lines():
            with suppress(*ODD_EVENT):  # a banner, or an unknown shape
                actions += self._take(json.loads(line))
        return actions

    def spent_usd(self) -> float:
        return self._streamed_cost() or 0.0

    def is_over(self) -> bool:
        lingers = bool(self.final) and time.monotonic() - self.final_at > GRACE_AFTER_RESULT
        return lingers or self.login_failures > LOGIN_FAILURES_ALLOWED

    def reply(self, ended: Exit) -> Reply:
        reply = self._ending(ended)
        answers = [r["structured_output"] for r in self.results if isinstance(r.get("structured_output"), dict)]
        reply.result = answers[-1] if answers else None
        reply.denials = list(dict.fromkeys(self.denials))
        if windows := self._windows():
            used, resets_at = max(windows)
            if reply.ending != "usage_limit":
                reply.window_used, reply.resets_at = used, resets_at
            elif reply.resets_at:  # a plain 429 must not pause work until the window empties
                reply.window_used = used
        # Totals accumulate within a process, and miss the output of a response that was cut off.
        totals = [cost for r in self.results if (cost := base.as_cost(r.get("total_cost_usd"))) is not None]
        is_settled = bool(self.final) or (bool(self.results) and _is_aborted(self.results[-1]))
        if totals and is_settled and not self.responding and (max(totals) or not self._used()):
            reply.cost_usd, reply.cost_basis = max(totals), "reported"
        elif (streamed := self._streamed_cost()) is not None:
            reply.cost_usd, reply.cost_basis = max([streamed, *totals]), "streamed"
        elif self._refused_to_start(ended):
            reply.cost_basis = "reported"
        return reply

    def _windows(self) -> list[tuple[float, float]]:
        """For each of a subscription's usage windows: the share that is used, and when it empties."""
        listed = self.window.get("unifiedWindows")
        windows = [self.window, *(listed.values() if isinstance(listed, dict) else ())]
        return [
            (used, resets_at)
            for window in windows
            if isinstance(window, dict)
            and (used := base.as_number(window.get("utilization"), below=100)) is not None
            and (resets_at := base.as_time(window.get("resetsAt")))
        ]

    def _refused_to_start(self, ended: Exit) -> bool:
        return ended.why == "exited" and not self.position and (ended.code or 0) > 0

    def _new_lines(self) -> Iterator[bytes]:
        has_ended = self.output.exit_file.exists()
        with suppress(FileNotFoundError), self.output.log.open("rb") as file:
            file.seek(self.position)
            while (line := file.readline()) and (has_ended or line.endswith(b"\n")):
                self.position += len(line)
                yield line

    def _take(self, event: Json) -> list[Action]:
        match event["type"], event.get("subtype"):
            case "result", _:
                self._take_result(event)
            case "rate_limit_event", _:
                self.window = dict(event["rate_limit_info"])
            case "system", "status":
                self.awaits_provider |= event["status"] == "requesting"
            case "system", "api_retry":
                self.error = str(event.get("error"))
                self.login_failures += event.get("error_status") == 401
            case "stream_event", _:
                self._take_partial(event["event"])
            case "assistant", _:
                self.error = str(event.get("error", ""))
                self._count(event["message"])
                calls = [block for block in event["message"]["content"] if block["type"] == "tool_use"]
                self.awaits_provider &= not calls
                return [Action(call["id"], call["name"], _detail(call["input"])) for call in calls]
        return []

    def _take_result(self, result: Json) -> None:
        """A later result replaces an earlier one, but an error stands until the model answers again."""
        self.results.append(result)
        if not _is_aborted(result) and not self.final.get("is_error"):
            self.final, self.final_at = result, time.monotonic()
        for denial in result.get("permission_denials") or []:
            self.denials.append(one_line(f"{denial['tool_name']} {_detail(denial['tool_input'])}"))

    def _take_partial(self, event: Json) -> None:
        if event["type"] == "message_start":
            self.responding, self.final = event["message"]["id"], {}
            self.characters = self.login_failures = 0
            self._count(event["message"])
        elif event["type"] == "content_block_delta":
            self.characters += sum(len(event["delta"].get(key, "")) for key in ("text", "thinking", "partial_json"))
        elif event["type"] == "message_delta" and self.responding:
            self._count({"id": self.responding, "usage": event["usage"]})
            if event["delta"]["stop_reason"]:  # without one, Claude Code is closing a response that it gave up on
                self.responding = None

    def _count(self, message: Json) -> None:
        """Events repeat a message's usage, at first with a placeholder for the output. Keep the highest."""
        _, tokens = self.usage.setdefault(message["id"], (str(message.get("model", "")), {}))
        for name, amount in (message.get("usage") or {}).items():
            if type(amount) is int and amount < prices.MOST_TOKENS:
                tokens[name] = max(amount, tokens.get(name, 0))

    def _used(self) -> bool:
        return any(any(tokens.values()) for _, tokens in self.usage.values())

    def _streamed_cost(self) -> float | None:
        costs = []
        for message, (model, tokens) in self.usage.items():
            if message == self.responding:  # its output is counted only at its end
                output = max(tokens.get("output_tokens", 0), self.characters // CHARACTERS_A_TOKEN)
                tokens = tokens | {"output_tokens": output}
            if any(tokens.values()):
                costs.append(prices.anthropic(model, **tokens))
        return sum(cost or 0 for cost in costs) if costs and None not in costs else None

    def _without_result(self, ended: Exit) -> Reply:
        if ended.why == "idle" and self.awaits_provider:
            return Reply("failed", "the provider did not answer for too long (--idle)")
        if cut := base.cut_short(ended):
            return cut
        if self._refused_to_start(ended):
            said = f"Claude Code did not start: {one_line(self.output.tail(300), 300) or f'it exited {ended.code}'}"
            return Reply("unable", said, "If it is an old version, run `claude update`.")
        if self.results:
            return Reply("failed", "something interrupted Claude Code")
        how = f"exited {ended.code}" if (ended.code or 0) >= 0 else f"was killed by signal {-(ended.code or 0)}"
        complaint = one_line(read_tail(self.output.stderr, 300), 300) if self.output.stderr.exists() else ""
        return Reply("failed", f"Claude Code {how}: {complaint or 'it gave no result'}")

    def _ending(self, ended: Exit) -> Reply:
        if self.login_failures > LOGIN_FAILURES_ALLOWED:
            return _needs_login("the provider refused the login (HTTP 401)")
        if not (result := self.final):
            return self._without_result(ended)
        reason, status, errors = (result.get(key) for key in ("terminal_reason", "api_error_status", "errors"))
        said = one_line(str(result.get("result") or (errors[0] if isinstance(errors, list) and errors else "")), 400)
        if reason == "max_turns":
            return Reply("turns", "the call reached its turn limit")
        if reason == "budget_exhausted":
            return Reply("budget", "the call reached its share of the money")
        if status == 429 or (self.window.get("status") == "rejected" and result.get("is_error")):
            resets_at = self.window.get("resetsAt") if self.window.get("status") == "rejected" else None
            return Reply("usage_limit", said, resets_at=base.as_time(resets_at))
        if status in (401, 403) or self.error == "authentication_failed":
            return _needs_login(said)
        if self.error == "billing_error":
            return Reply("unable", said, "Add credit to the account.", is_login=True)
        if status == 404:
            return Reply("unable", said, "To choose a model, write the agent as `claude:MODEL` in a new run.")
        if result.get("subtype") == "error_max_structured_output_retries":
            return Reply("finished", "its answer did not fit the schema")
        if status or reason in ("api_error", "prompt_too_long", "blocking_limit"):
            return Reply("unable", said)
        if result.get("is_error") or (ended.why == "exited" and ended.code):
            return Reply("failed", said or f"Claude Code exited {ended.code}")
        if reason not in ("completed", None):
            return Reply("failed", f"Claude Code ended early ({reason})")
        return Reply("finished", said)


def _is_aborted(result: Json) -> bool:
    return str(result.get("terminal_reason")).startswith("aborted")


def _detail(given: object) -> str:
    if isinstance(given, dict):
        for key in ("command", "file_path", "notebook_path", "url", "pattern", "query"):
            if key in given:
                return str(given[key])
    return json.dumps(given, ensure_ascii=False)


def _needs_login(said: str) -> Reply:
    remedy = f"Run `{executable.as_typed()} auth login`, or set a working ANTHROPIC_API_KEY."
    return Reply("unable", said, f"{remedy} To switch from one to the other, start a new run.", is_login=True)
