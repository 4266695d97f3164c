"""Flags that several commands share. Their values are checked by `Loop`, as a file's are."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
LIMITS = {
    "attempts": ("N", "Attempts for the run [5]."),
    "usd": ("DOLLARS", "Money for the run [5]."),
    "time": ("SPAN", "Time for the run, such as 90s or 2h [1h]."),
    "turns": ("N", "Turns for each agent call [50]."),
    "idle": ("SPAN", "End an agent or a check that is silent this long [15m]."),
    "usd_per_day": ("DOLLARS", "Money a day in this repository [25]."),
    "usd_per_month": ("DOLLARS", "Money a month in this repository [no limit]."),
    "calls_per_day": ("N", "Agent calls a day in this repository [200]."),
}


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _many(flag: str, key: str, metavar: str, about: str) -> Callable[[Any], Any]:
    return click.option(flag, key, multiple=True, metavar=metavar, help=about)


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON value on stdout.")
then_apply = click.option("--apply", "then_apply", is_flag=True, help="Write a verified change into the checkout.")
publish = click.option(
    "--pr", "publish", flag_value="pr", default=None, help="Push the branch and open a pull request."
)
run_id = click.argument("run_id", metavar="RUN")
limits = _together(
    *(click.option(f"--{key.replace('_', '-')}", metavar=m, help=about) for key, (m, about) in LIMITS.items())
)
makers = _together(
    click.option(
        "--maker",
        metavar="AGENT",
        help="claude, codex, gemini or opencode, with any :MODEL; or cmd:COMMAND [claude:sonnet].",
    ),
    click.option("--fixer", metavar="AGENT", help="Takes over a stuck run [claude:opus]."),
)
reviewers = _together(
    _many("--reviewer", "reviewers", "AGENT", "An agent that must approve. Repeatable, or `none`."),
    click.option("--billing", metavar="MODE", help="api or subscription [detected]."),
)
may_edit = _many("--may-edit", "may_edit", "GLOB", "Tests or check settings that may be changed. Repeatable.")
gates = _together(
    _many("--check", "checks", "CMD", "A command that must pass. Repeatable [detected]."),
    _many("--holdout", "holdout", "CMD", "A check that no agent sees. Repeatable."),
    click.option("--confirm", metavar="N", help="Passes needed in a row, on the base too [1]."),
    may_edit,
    _many("--deny", "deny", "GLOB", "More paths that may not be changed. Repeatable."),
)
workspace = _together(
    click.option("--setup", metavar="CMD", help="Run this in each fresh worktree, to install or to build."),
    _many("--copy", "copy", "PATH", "An ignored file or folder that the checks need. Repeatable."),
    _many("--env", "env", "NAME[=VALUE]", "A variable to pass on. Repeatable."),
    _many("--sandbox", "sandbox", "RULE", "write=PATH, read=PATH, wrapper=CMD or off. Repeatable."),
    click.option("--serial-checks", is_flag=True, default=None, help="One check at a time in this repository."),
    click.option("--trust-baseline", is_flag=True, default=None, help="The failure is real: do not blame isolation."),
)


def given_limits(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {key: flags[key] for key in LIMITS if flags.get(key) is not None}


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were typed, in the shape of `.loops/defaults.yaml`."""
    typed = {key: value for key, value in flags.items() if key not in LIMITS and value not in (None, ())}
    settings = {key: list(value) if isinstance(value, tuple) else value for key, value in typed.items()}
    if "sandbox" in settings:
        settings["sandbox"] = _sandbox(settings["sandbox"])
    return settings | ({"limits": chosen} if (chosen := given_limits(flags)) else {})


def _sandbox(rules: list[str]) -> dict[str, Any]:
    sandbox: dict[str, Any] = {}
    for rule in rules:
        kind, _, value = rule.partition("=")
        if rule in ("off", "on"):
            sandbox["off"] = rule == "off"
        elif kind in ("write", "read") and value:
            sandbox.setdefault(kind, []).append(value)
        elif kind == "wrapper" and value:
            sandbox[kind] = value
        else:
            raise click.BadParameter("use write=PATH, read=PATH, wrapper=CMD or off", param_hint="--sandbox")
    return sandbox
