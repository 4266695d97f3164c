import sys
from pathlib import Path

import click

from loopwright.cli import options

MARKS = {"ok": ("ok", "green"), "note": ("--", "bright_black"), "warning": ("??", "yellow"), "fault": ("NO", "red")}
INDENT = 13


@click.command()
@click.option("--strict", is_flag=True, help="Exit with 1 for a warning too.")
@options.as_json
def doctor(strict: bool, as_json: bool) -> None:
    """Check this machine, the loops and the Claude hooks.

    It calls no model and changes nothing. Exit code 1 means a fault.

    Example: loopwright doctor
    """
    from dataclasses import asdict

    from loopwright.api.doctor import examine
    from loopwright.cli import views
    from loopwright.core.text import count

    found = examine(Path.cwd())
    faults, warnings = (sum(each.level == level for each in found) for level in ("fault", "warning"))
    if as_json:
        views.print_json({"faults": faults, "warnings": warnings, "findings": [*map(asdict, found)]})
    else:
        for each in found:
            mark, colour = MARKS[each.level]
            label = "Fix" if each.level in ("fault", "warning") else "Next"
            said = [*each.detail.splitlines(), *[f"{label}: {each.fix}"] * bool(each.fix)]
            lines = [views.wrapped(line, INDENT, sys.stdout, used=INDENT) for line in said]
            lines += [click.style(each.command, bold=True)] * bool(each.command)  # unbroken, to be copied
            click.echo(f"{click.style(mark, fg=colour)} {each.topic:<10}" + f"\n{'':{INDENT}}".join(lines))
        click.echo(f"\n{count(faults, 'fault')}, {count(warnings, 'warning')}.")
        is_outside = any(each.topic == "checkout" and each.level == "note" for each in found)
        views.print_next(f"loopwright {'doctor' if faults else 'demo' if is_outside else 'drill'}")
    sys.exit(1 if faults or (strict and warnings) else 0)
