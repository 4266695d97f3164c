import sys
from pathlib import Path
from typing import Any

import click

from loopwright.cli import options


@click.command()
@click.argument("run_id", metavar="[RUN]", required=False)
@options.limits
@options.as_json
def resume(run_id: str | None, as_json: bool, **flags: Any) -> None:
    """Go on with a run, or with every interrupted run here.

    Example: loopwright resume k3f9 --usd 10
    """
    from loopwright.api import working
    from loopwright.cli import progress, views

    runs = []
    with progress.watching() as watcher:
        for each in [run_id] if run_id else [run.id for run in working.interrupted(Path.cwd())]:
            if not watcher.stop.is_set():
                runs.append(working.resume(each, options.given_limits(flags), watcher))
    if not runs:
        click.echo("No run of this repository was interrupted. See `loopwright status`.", err=True)
    sys.exit(views.report(runs, as_json, listed=True))
