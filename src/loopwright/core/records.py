"""What a run leaves behind. Plain dataclasses, cheap to import."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

Role = Literal["maker", "fixer", "reviewer", "member", "reporter", "drafter", "first"]
Phase = Literal["prepare", "make", "verify", "review", "report", "deliver", "done"]


class Outcome(StrEnum):
    VERIFIED = "verified"
    REPORTED = "reported"
    NOTHING_TO_DO = "nothing_to_do"
    FAILED = "failed"
    NEEDS_APPROVAL = "needs_approval"
    BLOCKED = "blocked"
    LIMIT = "limit"
    ERROR = "error"
    INTERRUPTED = "interrupted"

    @property
    def exit_code(self) -> int:
        codes = {"failed": 1, "needs_approval": 3, "blocked": 3, "limit": 4, "error": 5, "interrupted": 130}
        return codes.get(self, 0)


@dataclass(frozen=True)
class Gate:
    """One line of evidence."""

    gate: str
    result: Literal["passed", "failed", "held", "notice", "not_applicable"]
    detail: str


@dataclass
class Evidence:
    """What the gates found out about one candidate."""

    tree: str
    """The tree that was judged, and the only one that may be delivered."""
    gates: list[Gate] = field(default_factory=list)
    feedback: str = ""
    """Why not, in words for the next attempt."""
    signature: str = ""
    """Equal for two candidates that failed in the same way."""
    restart: str = ""
    """The tree that a further attempt starts from: the candidate without what it may not change."""
    failing: list[list[str]] = field(default_factory=list)
    """For each check, the tests to try first next time."""
    approvable: "Evidence | None" = None
    """The refused candidate as a whole, where it is green and a person could allow it."""
    is_still_red: bool = False
    """A check fails on it, if only as on the base."""
    leans_on_exam: bool = False
    """It is green only with its own change to the tests or their settings."""

    @property
    def refusal(self) -> Gate | None:
        return next((gate for gate in self.gates if gate.result == "failed"), None)


@dataclass(frozen=True)
class Head:
    """A pull request's branch in this repository, never in a fork, as it was read."""

    branch: str
    commit: str
    base: str
    """The branch that it would be merged into."""
    has_conflict: bool = False


@dataclass(frozen=True)
class Item:
    """One piece of work that discovery found. Its key stays the same while it is edited or moved."""

    key: str
    title: str
    body: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    after: list[str] = field(default_factory=list)
    """The keys of the items whose results it starts from."""
    is_done: bool = False
    """Its source says so, as a ticked box does."""
    version: str = ""
    """What counts as a change, where that is not its text."""
    issue: int | None = None
    """The GitHub issue that it is. Unlike `fields`, this and the next two are never set by a user's command."""
    pull: int | None = None
    """The pull request that it is about. Work on it starts from `head` and is pushed there."""
    head: Head | None = None
    asks: dict[str, str] = field(default_factory=dict)
    """What its pull request waits for, such as a comment or a red check, by an id. Each is worked on once."""

    @property
    def fingerprint(self) -> str:
        return self.version or hashlib.sha256(ascii([self.title, self.body, self.fields]).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Task:
    """What a run is for. `together` checks several verified changes as one."""

    kind: Literal["fix", "verify", "together", "goal", "item", "report"]
    text: str = ""
    spec: str = ""
    """A spec file that is still to be drafted."""
    items: list[Item] = field(default_factory=list)
    resolved: list[Item] = field(default_factory=list)
    previous: str = ""
    """For a reporter: what the last pass left open."""
    context: str = ""
    memory: str = ""
    lessons: list[str] = field(default_factory=list)
    start: str = ""
    """The tree that the first attempt starts from, where that is not the base's: one with conflict markers."""
    holds_fix: bool = False
    """The checks may not stay red: it is about failed CI, or one of the changes that are `together` was a fix."""

    @property
    def must_fix(self) -> bool:
        return self.kind == "fix" or self.holds_fix

    @property
    def has_maker(self) -> bool:
        return self.kind not in ("verify", "together")


@dataclass(frozen=True)
class Decision:
    """A person's word on a run."""

    kind: Literal["approve", "reject", "answer", "retry"]
    after: int
    """How many attempts had been made."""
    tree: str | None
    text: str = ""


@dataclass
class Attempt:
    number: int
    role: Role
    tree: str
    """The worktree exactly as the agent left it."""
    summary: str = ""
    blocked: str = ""
    lesson: str = ""
    note: str = ""
    """How the call was cut short, or what it was denied."""
    evidence: Evidence | None = None
    review: list[Gate] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)

    @property
    def gates(self) -> list[Gate]:
        return [*(self.evidence.gates if self.evidence else []), *self.review]

    @property
    def refusal(self) -> Gate | None:
        return next((gate for gate in self.gates if gate.result == "failed"), None)

    @property
    def holds(self) -> list[Gate]:
        return [gate for gate in self.gates if gate.result == "held"]

    @property
    def signature(self) -> str:
        return "\n".join(sorted(self.findings)) or (self.evidence.signature if self.evidence else "")


Ending = Literal["finished", "turns", "budget", "timeout", "idle", "stopped", "failed", "usage_limit", "unable"]
"""How an agent call ended. `failed` may have left work behind; `unable` needs a person, as for a login."""

CostBasis = Literal["reported", "streamed", "reservation", "unmetered"]


@dataclass
class Reply:
    """An agent's claims about one call."""

    ending: Ending
    message: str = ""
    remedy: str = ""
    result: dict[str, Any] | None = None
    cost_usd: float = 0.0
    cost_basis: CostBasis = "reservation"
    denials: list[str] = field(default_factory=list)
    resets_at: float | None = None
    window_used: float | None = None
    """The share of a subscription's fullest usage window, which empties at `resets_at`."""
    is_login: bool = False


@dataclass
class Run:
    id: str
    repo: str
    loop: str
    title: str
    base: str
    created: float
    phase: Phase = "prepare"
    outcome: Outcome | None = None
    reason: str = ""
    tree: str | None = None
    branch: str | None = None
    attempts: int = 0
    evidence: list[Gate] = field(default_factory=list)
    seconds: float = 0.0
    resets_at: float | None = None
    item: str | None = None
    report: str | None = None
    merged: str | None = None
    """The commit that an L3 loop put on its base."""
    lesson: str | None = None
    pull_request: str | None = None
    """Its address."""
    cost_usd: float = 0.0
    unmetered: bool = False

    def ref(self, name: str) -> str:
        return f"refs/loopwright/{self.id}/{name}"


@dataclass(frozen=True)
class Event:
    """One line of a run's story. Those of kind `tool` are the audit log."""

    run: str
    at: float
    kind: Literal["plan", "phase", "tool", "note", "outcome"]
    text: str
