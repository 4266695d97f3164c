import shlex
import time
from dataclasses import asdict
from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@click.option("--all", "everywhere", is_flag=True, help="The runs of every repository, not only this one.")
@click.option("--loops", "only_loops", is_flag=True, help="Only this repository's loops.")
@click.option("-n", "--limit", default=50, type=click.IntRange(min=1), help="How many runs to list [50].")
@options.as_json
def status(everywhere: bool, only_loops: bool, limit: int, as_json: bool) -> None:
    """List the loops, and the runs, newest first.

    Example: loopwright status -n 5
    """
    from loopwright.api import reading, standing
    from loopwright.cli import views
    from loopwright.core.errors import UsageError

    try:
        root = reading.checkout_of(Path.cwd())
    except UsageError:  # outside any repository
        if only_loops:
            raise
        root = None
    if root:
        views.refresh(root)
    loops = standing.of_loops(root) if root and (only_loops or not as_json) else []
    runs = [] if only_loops else reading.runs(None if everywhere else root, limit)
    if as_json:
        views.print_json([*map(asdict, loops), *map(views.run_json, runs)])
        return
    views.print_loops(loops, time.time())
    if runs:
        views.print_table(runs, time.time())
        views.print_next(f"loopwright show {runs[0].id}")
    elif loops:
        views.print_next(f"loopwright run {shlex.quote(loops[0].loop)} --dry-run")
    else:
        click.echo("No loops yet." if only_loops else "No runs yet.")
        views.print_next("loopwright init" if only_loops else "loopwright fix")
