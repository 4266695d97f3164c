"""`run` or `verify` as a step of a GitHub Actions job: its summary, its outputs and its exit code."""

import io
import json
import os
import secrets
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import click

from loopwright.core.errors import UsageError
from loopwright.core.records import Outcome
from loopwright.core.text import clip, dollars, plain

WAITING = (Outcome.NEEDS_APPROVAL.exit_code, Outcome.LIMIT.exit_code)
LONGEST_SUMMARY = 200_000
"""In characters. GitHub drops a summary of over 1 MiB."""


def work(command: str, loop: str, base: str, checks: str, more: str) -> int:
    from loopwright.cli import cli

    arguments, printed, code = _arguments(command, loop, base, checks, more), io.StringIO(), 0
    # What an agent wrote reaches the log, where a line such as `::add-mask::` would be an order to the runner.
    click.echo(f"::stop-commands::{(token := secrets.token_hex(16))}", err=True)
    try:
        with redirect_stdout(printed):
            cli(arguments, prog_name="loopwright")
    except SystemExit as ended:
        code = int(ended.code or 0)
    click.echo(f"::{token}::", err=True)
    answer = json.loads(printed.getvalue() or "[]")
    results = [each for each in (answer if isinstance(answer, list) else [answer]) if "outcome" in each]
    worst = max(
        (Outcome(each["outcome"] or "interrupted") for each in results), key=_rank, default=Outcome.NOTHING_TO_DO
    )
    if worst.exit_code < code:
        worst = next((each for each in Outcome if each.exit_code == code), Outcome.ERROR)
    _append("GITHUB_STEP_SUMMARY", summary(f"{command} {loop}".strip(), worst, results))
    _append("GITHUB_OUTPUT", f"outcome={worst}\nexit-code={code}\n")
    # A loop that waits for a person or for tomorrow's budget has not failed. A change that needs approval is not green.
    has_failed = any(each["outcome"] == Outcome.FAILED for each in results)
    return int(has_failed) if command == "run" and code in WAITING else code


def summary(title: str, outcome: Outcome, results: Sequence[Mapping[str, Any]]) -> str:
    parts = [f"## Loopwright: {outcome}", _fenced(f"loopwright {title}")]
    for result in results:
        heading = f"### Run {result['run']}: {result['outcome']}" if "run" in result else "### It could not run"
        parts += [heading, _fenced(clip("\n".join(_lines(result)), LONGEST_SUMMARY // len(results)))]
    return "\n\n".join(parts + ["No run was made. The log says why."] * (not results)) + "\n"


def _lines(result: Mapping[str, Any]) -> Iterator[str]:
    yield from filter(None, (result.get("title"), result.get("report") or result["reason"]))
    yield from (f"{gate['result']:<14} {gate['gate']}: {gate['detail']}" for gate in result.get("evidence", ()))
    yield from filter(None, [result.get("pull_request") or result.get("branch")])
    if "run" in result:
        yield f"Cost: {dollars(result['cost_usd'])}" + " + unmetered" * result["unmetered"]


def _fenced(text: str) -> str:
    """The fence is longer than any within, so no link, image or tag comes alive."""
    text, fence = plain(text), "```"
    while fence in text:
        fence += fence
    return f"{fence}text\n{text}\n{fence}"


def _rank(outcome: Outcome) -> tuple[int, bool]:
    return outcome.exit_code, outcome != Outcome.NOTHING_TO_DO


def _arguments(command: str, loop: str, base: str, checks: str, more: str) -> list[str]:
    event = os.environ.get("GITHUB_EVENT_NAME", "")
    if event == "pull_request_target" or (command == "run" and event.startswith("pull_request")):
        raise UsageError(
            f"`{command}` does not work on `{event}`, where a pull request's files could meet your secrets.",
            "Use `verify` on `pull_request`, and `run` on `schedule`, `issues` or `issue_comment`.",
        )
    try:
        flags = ["--json", *shlex.split(more)]
    except ValueError as error:
        raise UsageError(f"`args` cannot be split into words: {error}.") from None
    if command == "run":
        _require_shared(loop)
        return ["run", *flags, *["--unattended"] * (event != "workflow_dispatch"), "--", *filter(None, [loop])]
    target = os.environ.get("GITHUB_BASE_REF")
    flags += [f"--base={chosen}"] if (chosen := base or (target and f"origin/{target}")) else []
    return ["verify", *flags, *(f"--check={line.strip()}" for line in checks.splitlines() if line.strip())]


def _require_shared(name: str) -> None:
    from pathlib import Path

    from loopwright.api import loops, reading
    from loopwright.deliver.hosted import workflow

    for loop in loops.load(reading.checkout_of(Path.cwd()), name or None).sound:
        workflow.require_lasting(loop)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)
