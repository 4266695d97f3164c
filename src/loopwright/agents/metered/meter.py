"""Follow a call: price each response, and say when a cap is reached."""

import json
import os
import re
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from loopwright.agents import base, prices
from loopwright.agents.base import Action, Transcript
from loopwright.agents.prices import Tokens
from loopwright.core.records import Reply
from loopwright.core.text import one_line
from loopwright.process.launch import Exit, Output, read_tail

GRACE_AFTER_RESULT = 5
GRACE_AFTER_FAULT = 60  # the exit code may yet tell which fault it was
MOST_CALLS_A_RESPONSE = 50
DENIALS = "denials.jsonl"
ODD_EVENT = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
Json = dict[str, Any]


@dataclass(frozen=True)
class Terms:
    """Kept out of the agent's reach, for whichever process settles the call."""

    provider: str = ""
    model: str = ""
    usd: float = 0
    turns: int = 0
    rates: dict[str, list[float]] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        (folder / "terms.json").write_text(json.dumps(asdict(self)))

    def price(self, model: str, tokens: Tokens) -> float | None:
        """As the model that answered, or else as the one that was asked for."""
        for name in (model, self.model):
            if name in self.rates:
                return prices.at_rates(self.rates[name], tokens)
            if cost := prices.listed(self.provider, name, tokens):
                return cost
        return None


class Meter(Transcript):
    title: ClassVar[str]
    log_in: ClassVar[str]
    session_files: ClassVar[str] = ""
    """A pattern below its home folder, for a program that prints its usage only at the end."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.output = Output(folder)
        self.positions: dict[Path, int] = {}
        self.actions: list[Action] = []
        self.tool_calls = 0
        self.denials: list[str] = []
        self.responses: dict[str, tuple[str, Tokens]] = {}
        self.total = Tokens()
        """Its own sum, which may hold requests that `responses` lacks."""
        self.turns = 0
        """Responses whose tools have run."""
        self.said = ""
        self.final: Reply | None = None
        self.final_at = 0.0
        self.lingered = False
        self.is_in_tool = False
        self.sizes: dict[Path, tuple[int, int]] = {}
        """The inode and length of each session file."""
        self.is_blind = False
        """A session file was removed, replaced or cut, so what is spent from then on cannot be known."""
        self.unpriced_calls = 0
        """Tool calls since the last response whose usage was read."""

    @abstractmethod
    def take(self, event: Json) -> None:
        """A line of its output."""

    def take_record(self, record: Json) -> None:
        """A line of a session file."""

    @cached_property
    def terms(self) -> Terms:
        return Terms(**(base.read_object(self.folder / "terms.json") or {}))

    def poll(self) -> list[Action]:
        self._read(self.output.log, self.take)
        self.unpriced_calls += len(self.actions)
        if self.session_files:
            self._read_sessions()
        self._read(base.scratch_of(self.folder) / DENIALS, lambda line: self.denials.append(one_line(line["denied"])))
        new, self.actions = self.actions, []
        self.tool_calls += len(new)
        return new

    def count(self, response: str, model: str, tokens: Tokens) -> None:
        """A count never goes down, whatever is written later."""
        earlier = self.responses.get(response, (model, Tokens()))[1]
        if any(tokens := Tokens(*map(max, earlier, tokens.checked()))):
            self.unpriced_calls *= response in self.responses
            self.responses[response] = (str(model), tokens)

    def end(self, reply: Reply) -> None:
        self.final, self.final_at = reply, time.monotonic()

    def refused(self, status: object, said: str) -> Reply:
        """The ending for a fault that the provider reported."""
        said = one_line(said, 400)
        if status == 429:
            return Reply("usage_limit", said)
        if status in (401, 403):
            return Reply("unable", said, self.log_in, is_login=True)
        if status == 402:
            return Reply("unable", said, "Add credit to the account.", is_login=True)
        return Reply("unable", said)

    def spent_usd(self) -> float:
        return self._cost() or 0.0

    def is_over(self) -> bool:
        if self.final:
            grace = GRACE_AFTER_FAULT if self.final.ending == "unable" else GRACE_AFTER_RESULT
            self.lingered = time.monotonic() - self.final_at > grace
            return self.lingered
        return bool(self._capped())

    def reply(self, ended: Exit) -> Reply:
        reply = self.ending(ended)
        reply.result = answer_in(self.said) if reply.ending == "finished" else None
        reply.denials = list(dict.fromkeys(self.denials))
        has_answered = self.tool_calls or self.said or self.responses or self.is_in_tool
        if (cost := self._cost()) is not None:
            # With no total of its own to make up for a lost file, it is charged no less than its reservation.
            if any(self.total) or not self._has_lost_count() or cost >= self.terms.usd:
                reply.cost_usd, reply.cost_basis = cost, "streamed"
        elif reply.ending in ("unable", "usage_limit") and not has_answered:
            reply.cost_basis = "reported"  # the model never answered
        return reply

    def ending(self, ended: Exit) -> Reply:
        # A fault that it reports on being interrupted is not why it ended.
        if self.final and (self.lingered or self.final.ending == "finished"):
            return self.final
        if reply := (self._capped() if ended.why == "stopped" else None) or base.cut_short(ended) or self.final:
            if reply.ending == "idle" and not self.is_in_tool:
                return Reply("failed", "the provider did not answer for too long (--idle)")
            return reply
        code = ended.code or 0
        complaint = one_line(read_tail(self.output.stderr, 300), 300) if self.output.stderr.exists() else ""
        if code > 0 and code not in (130, 137, 143) and not self.positions.get(self.output.log):
            said = f"{self.title} did not start: {complaint or f'it exited {code}'}"
            return Reply("unable", said, "If it is an old version, update it.")
        how = f"exited {code}" if code >= 0 else f"was killed by signal {-code}"
        return Reply("failed", f"{self.title} {how}: {complaint or 'it gave no result'}")

    def _capped(self) -> Reply | None:
        if self.responses and self.spent_usd() >= self.terms.usd:
            return Reply("budget", "the call reached its share of the money")
        if (self.responses or self.tool_calls) and self._has_lost_count():
            return Reply("budget", "its session file no longer shows what it spends")
        # With no usage to go by, tool calls are the only measure of turns.
        if self.terms.turns and (self.turns if self.responses else self.tool_calls - 1) >= self.terms.turns:
            return Reply("turns", "the call reached its turn limit")
        return None

    def _has_lost_count(self) -> bool:
        return self.is_blind or (bool(self.session_files) and self.unpriced_calls > MOST_CALLS_A_RESPONSE)

    def _read_sessions(self) -> None:
        before, self.sizes = self.sizes, {}
        for file in sorted(home_of(self.folder).glob(self.session_files)):
            with suppress(OSError), base.open_plain(file) as opened:
                found = os.fstat(opened.fileno())
                self.sizes[file] = (found.st_ino, found.st_size)
            self._read(file, self.take_record)
        for file, (inode, size) in before.items():
            now = self.sizes.get(file)
            self.is_blind |= not now or now[0] != inode or now[1] < size

    def _cost(self) -> float | None:
        counted = [tokens for _, tokens in self.responses.values()]
        rest = Tokens(*(max(0, whole - sum(parts)) for whole, *parts in zip(self.total, *counted, strict=True)))
        priced = [*self.responses.values(), *[(self.terms.model, rest)] * any(rest)]
        costs = [self.terms.price(model, tokens) for model, tokens in priced]
        return sum(cost or 0 for cost in costs) if costs and None not in costs else None

    def _read(self, path: Path, take: Callable[[Json], None]) -> None:
        with suppress(OSError), base.open_plain(path) as file:
            file.seek(self.positions.get(path, 0))
            while (line := file.readline(2**26)).endswith(b"\n") or len(line) == 2**26:
                self.positions[path] = file.tell()
                with suppress(*ODD_EVENT):  # a banner, or an unknown shape
                    take(json.loads(line))


def home_of(folder: Path) -> Path:
    return base.scratch_of(folder) / "home"


def answer_in(message: str) -> Json | None:
    """The object that ends a message, on lines of its own. One that is quoted within prose is no answer."""
    text = message.strip().removesuffix("```")[-base.LARGEST_RESULT :]
    starts = [found.start() for found in re.finditer(r"^\{", text, re.M)]
    return base.parse_object(text[starts[-1] :]) if starts else None


def detail(given: Json, keys: Iterable[str]) -> str:
    return next((str(given[key]) for key in keys if key in given), json.dumps(given, ensure_ascii=False))
