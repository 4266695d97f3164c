import time
from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@click.option("--all", "everywhere", is_flag=True, help="Every repository, not only this one.")
@click.option("-n", "--limit", default=50, type=click.IntRange(min=1), help="How many runs to list [50].")
@options.as_json
def status(everywhere: bool, limit: int, as_json: bool) -> None:
    """List the runs, newest first.

    Example: loopwright status -n 5
    """
    from loopwright.api import reading
    from loopwright.cli import views
    from loopwright.core.errors import UsageError

    try:
        runs = reading.runs(None if everywhere else Path.cwd(), limit)
    except UsageError:  # outside any repository
        runs = reading.runs(None, limit)
    if as_json:
        views.print_json([views.run_json(run) for run in runs])
    elif runs:
        views.print_table(runs, time.time())
        views.print_next(f"loopwright show {runs[0].id}")
    else:
        click.echo("No runs yet.")
        views.print_next("loopwright fix")
