"""The `Loop`: every setting of a run. It is read before the run starts and stored with it."""

import re
from dataclasses import field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from pydantic.dataclasses import dataclass

from loopwright.core.redact import SECRET_NAME, SHAPES

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
_SPAN = re.compile(r"(\d+(?:\.\d+)?)\s*(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?)\s*")


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if not text or _SPAN.sub("", text):
        raise ValueError("should be a length of time above zero with its unit, such as 90s, 30m or 1h30m")
    return sum(float(n) * (1 if s else 60 if m else 3600) for n, s, m, _ in _SPAN.findall(text))


def _listed(value: Any) -> Any:
    if value is None or value in ("none", ["none"]):
        return []
    return value if isinstance(value, list | tuple) else [value]


def _no_negation(pattern: str) -> str:
    if pattern.startswith("!"):
        raise ValueError("cannot start with `!`: list the paths that you mean")
    return pattern


def _shorthand(key: str) -> BeforeValidator:
    """Let a plain string stand for a map with this one key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _not_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Seconds = Annotated[float, Field(gt=0), BeforeValidator(_seconds), BeforeValidator(_not_bool)]
Dollars = Annotated[
    float,
    Field(gt=0),
    BeforeValidator(lambda value: value.strip("$ ") if isinstance(value, str) else _not_bool(value)),
]
Count = Annotated[int, Field(gt=0), BeforeValidator(_not_bool)]
Text = Annotated[str, Field(pattern=r"\S")]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Patterns = Annotated[tuple[Annotated[Text, AfterValidator(_no_negation)], ...], BeforeValidator(_listed)]
Billing = Literal["api", "subscription"]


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


def _variable(grant: str) -> str:
    if not re.match(r"[A-Za-z_]\w*(=|$)", grant):
        raise ValueError("should be NAME or NAME=value")
    name, _, value = grant.partition("=")
    if any(shape.search(value) for shape in SHAPES.values()) or (SECRET_NAME.search(name) and len(value) >= 16):
        raise ValueError("would store a secret with the run: export it, and give only its name")
    return grant


def _grants(value: Any) -> Any:
    """A map is the other way in which people write variables."""
    if isinstance(value, dict):
        return [
            name if v is None else f"{name}={str(v).lower() if isinstance(v, bool) else v}" for name, v in value.items()
        ]
    return _listed(value)


AgentSetting = Annotated[Agent, _shorthand("agent")]
Checks = Annotated[tuple[Annotated[Check, _shorthand("command")], ...], BeforeValidator(_listed)]


@dataclass(frozen=True, config=STRICT)
class Loop:
    """None means "not chosen": the default is worked out when a run starts."""

    checks: Checks | None = None
    maker: AgentSetting = field(default_factory=lambda: Agent("claude"))
    fixer: AgentSetting | None = None
    reviewers: Annotated[tuple[AgentSetting, ...], BeforeValidator(_listed)] | None = None
    limits: Limits = field(default_factory=Limits)
    billing: Billing | None = None
    holdout: Checks = ()
    confirm: Count = 1
    deny: Patterns = ()
    may_edit: Patterns = ()
    setup: Annotated[str, BeforeValidator(lambda value: " && ".join(map(str, _listed(value))))] = ""
    copy: Texts = ()
    env: Annotated[tuple[Annotated[str, AfterValidator(_variable)], ...], BeforeValidator(_grants)] = ()
    services: Services | None = None
    serial_checks: bool = False
    trust_baseline: bool = False
    sandbox: Annotated[Sandbox, BeforeValidator(lambda value: {"off": True} if value in ("off", False) else value)] = (
        field(default_factory=Sandbox)
    )
