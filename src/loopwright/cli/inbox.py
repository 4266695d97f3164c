from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@options.as_json
def inbox(as_json: bool) -> None:
    """List the runs that wait for your decision.

    Example: loopwright inbox
    """
    from loopwright.api import reading
    from loopwright.cli import views
    from loopwright.core.text import one_line

    views.refresh(reading.checkout_of(Path.cwd()))
    runs = reading.inbox(Path.cwd())
    if as_json:
        views.print_json([views.run_json(run) for run in runs])
        return
    for run in runs:
        click.echo(f"{views.state(run)}  {run.id}  {one_line(run.title)}")
        for line in filter(None, (run.reason, run.pull_request)):
            views.print_wrapped(one_line(line, 600), 2)
        click.echo()
    if not runs:
        click.echo("Nothing waits for you.")
    views.print_next(views.next_command(runs[0]) if runs else "loopwright status")
