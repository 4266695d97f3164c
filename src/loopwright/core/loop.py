"""The `Loop`: every setting of a run. It is read before the run starts and stored with it."""

from dataclasses import field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator
from pydantic.dataclasses import dataclass

from loopwright.core import timing
from loopwright.core.sources import Source, named_source
from loopwright.core.values import (
    STRICT,
    Amount,
    Count,
    Dollars,
    Patterns,
    Seconds,
    Share,
    Text,
    Texts,
    Variables,
    listed,
    shorthand,
)

MAKER = "maker"
DEFAULT_REVIEWER = "reviewer"
Billing = Literal["api", "subscription"]
Autonomy = Literal["L1", "L2", "L3"]


@dataclass(frozen=True, config=STRICT)
class Agent:
    agent: Text
    name: str = ""
    prompt: str = ""
    tools: Texts = ()
    turns: Count | None = None
    read: Texts = ()

    @property
    def program(self) -> str:
        return self.agent.partition(":")[0]

    @property
    def argument(self) -> str:
        """The model, or the command of a `cmd:` agent."""
        return self.agent.partition(":")[2].strip()


@dataclass(frozen=True, config=STRICT)
class Check:
    command: Text
    folder: str = ""
    why: str = ""
    """How it was detected. Empty for a check that the user named."""
    lint: bool = False
    """It reads the code and runs no tests."""
    junit: str = ""
    """A JUnit XML file that it writes, for a runner that gives no report otherwise."""

    def __str__(self) -> str:
        return f"`{self.command}`" + (f" in {self.folder}/" if self.folder else "")


@dataclass(frozen=True, config=STRICT)
class Limits:
    attempts: Count = 5
    usd: Dollars = 5.0
    time: Seconds = 3600.0
    turns: Count = 50
    idle: Seconds = 900.0
    usd_per_day: Dollars = 25.0
    calls_per_day: Count = 200
    usd_per_month: Dollars | None = None
    open: Count = 10
    window: Share = 0.8
    stop_at: Annotated[str, AfterValidator(timing.check_time_of_day)] = ""


@dataclass(frozen=True, config=STRICT)
class Sandbox:
    off: bool = False
    write: Texts = ()
    read: Texts = ()
    wrapper: str = ""


@dataclass(frozen=True, config=STRICT)
class Services:
    up: Text
    down: Text


AgentSetting = Annotated[Agent, shorthand("agent")]
Checks = Annotated[tuple[Annotated[Check, shorthand("command")], ...], BeforeValidator(listed)]


def _member(value: Any) -> Any:
    """A member is a map like an agent's, in which `agent` may be left to the maker and `spec` is its prompt."""
    if not isinstance(value, dict):
        return {"agent": MAKER, "name": value} if isinstance(value, str) else value
    return {"agent": MAKER} | {"prompt" if key == "spec" else key: item for key, item in value.items()}


def _reviewer(value: Any) -> Any:
    if isinstance(value, dict):
        return {"agent": DEFAULT_REVIEWER} | value
    return {"agent": value} if isinstance(value, str) else value


def level(value: Any) -> str:
    number = str(value).upper().removeprefix("L")
    return f"L{number}" if number.isdigit() else str(value)


def one_command(value: Any) -> str:
    return " && ".join(map(str, listed(value)))


def sandbox_switch(value: Any) -> Any:
    return {"off": True} if value in ("off", False) else value


@dataclass(frozen=True, config=STRICT)
class Team:
    members: tuple[Annotated[Agent, BeforeValidator(_member)], ...]
    mode: Literal["build", "advise"] = "build"

    def __post_init__(self) -> None:
        if not self.members or len({member.name for member in self.members} - {""}) < len(self.members):
            raise ValueError("should have members, each with a name of its own")


@dataclass(frozen=True, config=STRICT)
class AutoMerge:
    paths: Patterns = ()
    max_lines: Count | None = None
    when: dict[str, Any] = field(default_factory=dict)
    require_ci: Texts = ()
    """The checks on GitHub that must be green on the pull request's head."""
    mended: bool = True
    """False keeps for a person whatever `first` did not do alone."""


@dataclass(frozen=True, config=STRICT)
class Propose:
    """What the runner may do on GitHub when a reporter asks. The numbers are caps for one pass."""

    comments: Amount = 0
    issues: Amount = 0
    labels: Texts = ()


@dataclass(frozen=True, config=STRICT)
class Loop:
    """None means "not chosen": the default is worked out when a run starts."""

    checks: Checks | None = None
    maker: AgentSetting = field(default_factory=lambda: Agent("claude"))
    fixer: AgentSetting | None = None
    reviewers: Annotated[tuple[Annotated[Agent, BeforeValidator(_reviewer)], ...], BeforeValidator(listed)] | None = (
        None
    )
    limits: Limits = field(default_factory=Limits)
    billing: Billing | None = None
    holdout: Checks = ()
    confirm: Count = 1
    deny: Patterns = ()
    may_edit: Patterns = ()
    setup: Annotated[str, BeforeValidator(one_command)] = ""
    copy: Texts = ()
    env: Variables = ()
    services: Services | None = None
    serial_checks: bool = False
    trust_baseline: bool = False
    sandbox: Annotated[Sandbox, BeforeValidator(sandbox_switch)] = field(default_factory=Sandbox)
    team: Team | None = None
    skills: Texts = ()
    after_edit: Texts = ()
    publish: Literal["branch", "pr"] = "branch"
    mcp: dict[str, dict[str, Any]] = field(default_factory=dict)

    # The rest is for loop files.
    name: str = ""
    instruction: str = ""
    schedule: Annotated[str, AfterValidator(timing.check_schedule)] = ""
    timezone: Annotated[str, AfterValidator(timing.check_zone)] = ""
    until: Annotated[str, BeforeValidator(timing.check_date)] = ""
    priority: int = 0
    autonomy: Annotated[Autonomy, BeforeValidator(level)] = "L1"
    discover: Annotated[tuple[Annotated[Source, BeforeValidator(named_source)], ...], BeforeValidator(listed)] = ()
    context: Texts = ()
    first: str = ""
    base: str = ""
    parallel: Count = 1
    auto_merge: AutoMerge | None = None
    propose: Propose = field(default_factory=Propose)
    state: Literal["local", "branch"] = "local"
    notify: Texts = ()
