"""The values of `discover`: the ways to find work."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from loopwright.core.spans import to_seconds
from loopwright.core.values import STRICT, Count, Texts, not_bool

Need = Literal["ci", "comments", "conflicts", "review"]
WITH_OPTIONS = ("red", "issues", "pulls", "ci", "outdated")


@dataclass(frozen=True, config=STRICT)
class Red:
    repeat: Count = 1


@dataclass(frozen=True, config=STRICT)
class Issues:
    label: Texts = ()
    mention: bool = False


@dataclass(frozen=True, config=STRICT)
class Pulls:
    needs: tuple[Need, ...] = ()
    label: Texts = ()


@dataclass(frozen=True, config=STRICT)
class FailedRuns:
    workflows: Texts = ()


@dataclass(frozen=True, config=STRICT)
class Outdated:
    ignore: Texts = ()
    min_age: Annotated[float, Field(ge=0), BeforeValidator(to_seconds), BeforeValidator(not_bool)] = 3 * 86400.0
    """A hijacked release is mostly withdrawn within days."""


@dataclass(frozen=True, config=STRICT)
class Source:
    """One way to find work."""

    red: Red | None = None
    tasks: str = ""
    command: str = ""
    commits: bool = False
    issues: Issues | None = None
    pulls: Pulls | None = None
    ci: FailedRuns | None = None
    outdated: Outdated | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, vars(self).values())) != 1:
            raise ValueError(
                "should be `red`, `commits`, `issues`, `pulls`, `ci`, `outdated`, `tasks: FILE` or `command: CMD`; "
                "list several with dashes"
            )


def named_source(value: Any) -> Any:
    if isinstance(value, str):
        return {value: {} if value in WITH_OPTIONS else value == "commits" or ""}
    if isinstance(value, dict) and len(value) == 1:
        return {name: {} if item is None and name in WITH_OPTIONS else item for name, item in value.items()}
    return value
