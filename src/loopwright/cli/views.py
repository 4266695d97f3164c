"""Runs and loops as text and as JSON."""

import json
import os
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

import click

from loopwright.api import refreshing
from loopwright.api.standing import Standing
from loopwright.api.wording import after_reading as after_reading
from loopwright.api.wording import age, cost
from loopwright.api.wording import next_command as next_command
from loopwright.core.records import Gate, Run
from loopwright.core.text import count, duration, moment, one_line, plain

COLOURS = {0: "green", 1: "red", 5: "red"}
MARKS = {"passed": ("ok", "green"), "failed": ("NO", "red"), "held": ("??", "yellow")}


def run_json(run: Run) -> dict[str, Any]:
    fields = asdict(run)
    return {"run": fields.pop("id"), **fields, "cost_usd": round(run.cost_usd, 6), "next": next_command(run)}


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def state(run: Run, width: int = 0) -> str:
    colour = COLOURS.get(run.outcome.exit_code, "yellow") if run.outcome else "cyan"
    return click.style(f"{run.outcome or run.phase + '...':<{width}}", fg=colour, bold=True)


def columns(stream: TextIO) -> int:
    """A pipe or a file has no edge."""
    return max(os.get_terminal_size(stream.fileno()).columns or 80, 60) if stream.isatty() else sys.maxsize


def wrapped(text: str, indent: int, stream: TextIO, used: int = 0) -> str:
    """Break between words, and indent the further lines. The first has `used` columns taken already."""
    wrapper = textwrap.TextWrapper(
        columns(stream), " " * used, " " * indent, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(text)[used:]


def print_wrapped(text: str, indent: int, dim: bool = False) -> None:
    click.secho(" " * indent + wrapped(text, indent, sys.stdout, used=indent), dim=dim or None)


def print_gates(gates: Sequence[Gate]) -> None:
    for gate in gates:
        mark, colour = MARKS.get(gate.result, ("--", "bright_black"))
        detail = wrapped(one_line(gate.detail, 1200), 15, sys.stdout, used=15)
        click.echo(f"  {click.style(mark, fg=colour)} {gate.gate:<9} {detail}")


def print_run(run: Run) -> None:
    click.echo(f"{state(run)}  {run.id}  {one_line(run.title)}")
    if run.report:
        click.echo(plain(run.report))
    elif run.reason:  # it may quote an agent, whose lines must not pass for the gates' below
        click.echo(plain(run.reason).replace("\n", "\n  | "))
    print_gates(run.evidence)
    if run.pull_request:
        click.echo(f"Pull request: {one_line(run.pull_request, 300)}")
    facts = [f"branch {run.branch}"] * bool(run.branch)
    click.echo(", ".join([*facts, count(run.attempts, "attempt"), cost(run), duration(run.seconds)]))


def print_next(command: str, err: bool = False) -> None:
    click.echo(f"Next: {click.style(command, bold=True)}", err=err)


def refresh(checkout: Path) -> bool:
    """Take in other machines' runs. False, after a warning, where some may be missing."""
    if warning := refreshing.refresh(checkout):
        click.secho(wrapped(warning, 0, sys.stderr), fg="yellow", err=True)
    return not warning


def print_table(runs: Sequence[Run], now: float) -> None:
    room = min(70, columns(sys.stdout) - 44)
    for run in runs:
        ago = age(now - run.created)
        click.echo(f"{run.id}  {state(run, 14)}  {ago:>4} ago  {cost(run):>9}  {one_line(run.title, room)}")
        if run.pull_request:
            click.secho(f"      {one_line(run.pull_request, 300)}", dim=True)


def print_loops(loops: Sequence[Standing], now: float) -> None:
    width = max((len(each.loop) for each in loops), default=0)
    for each in loops:
        word = click.style(f"{each.state:<8}", fg="green" if each.state == "on" else "yellow", bold=True)
        facts = f"last success {age(now - each.last_success)} ago" if each.last_success else "no success yet"
        if each.next_pass:
            facts += f", next {moment(each.next_pass)}" if each.next_pass > now else ", due now"
        click.echo(f"{one_line(each.loop):<{width}}  {each.level or '--'}  {word}  {facts}")
        if each.note:
            print_wrapped(one_line(each.note, 1200), 2)
    if loops:
        click.echo()


def report(runs: Sequence[Run], as_json: bool, listed: bool = False, then: str | None = None) -> int:
    """Print the runs that a command worked on, and return its exit code."""
    if as_json:
        print_json([run_json(run) for run in runs] if listed else run_json(runs[0]))
    else:
        for run in runs:
            click.echo()
            print_run(run)
            print_next(then or next_command(run))
    return max((run.outcome.exit_code for run in runs if run.outcome), default=0)
