from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--all", "everything", is_flag=True, help="Every running run of this repository, and its pass.")
@options.as_json
def stop(run_id: str | None, everything: bool, as_json: bool) -> None:
    """Stop a run and keep its work.

    Example: loopwright stop k3f9
    """
    from loopwright.api import working
    from loopwright.cli import views

    if bool(run_id) == everything:
        raise click.UsageError("Give a RUN, or --all.")
    runs = working.stop([run_id] if run_id else [run.id for run in working.running(Path.cwd())], everything)
    if not runs:
        click.echo("Nothing is running here.", err=True)
    views.report(runs, as_json, listed=True)
