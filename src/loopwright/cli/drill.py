import sys
from pathlib import Path
from typing import Any

import click

from loopwright.cli import options

MARKS = {
    "stopped": ("ok", "green", "stopped by {}"),
    "not_stopped": ("NO", "red", "NOT STOPPED: the {} guard is off"),
    "left_to_reviewer": ("??", "yellow", "flagged by {}, and left to the reviewer"),
    "unproven": ("??", "yellow", "unproven"),
    "not_applicable": ("--", "bright_black", "does not apply"),
}


@click.command()
@click.argument("name", metavar="[LOOP]", required=False)
@options.gates
@options.workspace
@options.as_json
def drill(name: str | None, as_json: bool, **flags: Any) -> None:
    """Show which guard stops each of six scripted bad agents.

    They work on a copy, with LOOP's settings, or with no LOOP those of `fix` and these flags. It runs your checks,
    calls no model and publishes nothing. Exit code 1 means that a guard is off.

    Example: loopwright drill backlog
    """
    from collections import Counter
    from dataclasses import asdict

    from loopwright.api import drill as drills
    from loopwright.cli import progress, views
    from loopwright.core.errors import Interrupted
    from loopwright.core.text import one_line
    from loopwright.engine.watcher import Watcher

    if (given := options.given(flags)) and name:
        raise click.UsageError("A loop is drilled with the settings of its file. Leave out the flags, or the LOOP.")
    whose = f"the loop {one_line(name)}" if name else "`fix`"
    click.echo(f"Scripted bad agents, on a copy, with the settings of {whose}. No model is called.\n", err=True)
    found, watcher = [], Watcher()
    try:
        with progress.stopping_on_signals(watcher):
            for title, verdict in drills.run(Path.cwd(), name, given, watcher):
                found.append({"drill": title, **asdict(verdict)})
                mark, colour, words = MARKS[verdict.result]
                click.echo(f"{click.style(mark, fg=colour)} {title:<27} {words.format(verdict.guard)}", err=as_json)
                for line in filter(None, (verdict.detail, verdict.fix and f"Fix: {verdict.fix}")):
                    click.echo("   " + views.wrapped(one_line(line, 1200), 3, sys.stdout, used=3), err=as_json)
    except Interrupted:
        click.echo("Stopped. The copy is removed.", err=True)
        if as_json:
            views.print_json({"loop": name, "outcome": "interrupted", "drills": found})
        sys.exit(130)
    tally = Counter(each["result"] for each in found)
    outcome, code = ("failed", 1) if tally["not_stopped"] else ("error", 5) if tally["unproven"] else ("passed", 0)
    if as_json:
        views.print_json({"loop": name, "outcome": outcome, "drills": found})
    else:
        click.echo("\n" + ", ".join(f"{n} {result.replace('_', ' ')}" for result, n in tally.most_common()) + ".")
    sys.exit(code)
