import os
from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@click.argument("pattern", required=False)
@click.option("--check", "checks", multiple=True, metavar="CMD", help="A check. Repeatable, or `none` [detected].")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of loop files, for an editor.")
@options.as_json
def init(pattern: str | None, checks: tuple[str, ...], schema: bool, as_json: bool) -> None:
    """Write .loops/PATTERN.md, filled in for this repository. With no PATTERN, list them.

    Example: loopwright init backlog
    """
    from dataclasses import asdict

    from loopwright.api import patterns
    from loopwright.cli import views
    from loopwright.core.schema import SHIPPED
    from loopwright.core.text import plain

    if schema:
        click.echo(SHIPPED.read_text("utf-8"), nl=False)
    elif pattern:
        written = patterns.write(Path.cwd(), pattern, checks)
        if as_json:
            views.print_json(asdict(written))
        else:
            click.echo(plain("\n".join([f"Wrote {os.path.relpath(written.path)}.", *written.notes])))
            views.print_next(f"loopwright run {pattern} --dry-run")
    elif as_json:
        views.print_json([{"pattern": name, "about": about} for name, about in patterns.available().items()])
    else:
        for name, about in patterns.available().items():
            click.echo(f"{name:<20}{about}")
        views.print_next("loopwright init PATTERN")
