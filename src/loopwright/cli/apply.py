import click

from loopwright.cli import options


@click.command()
@options.run_id
@click.option("--unverified", is_flag=True, help="Take the work of a run that was not verified.")
@options.as_json
def apply(run_id: str, unverified: bool, as_json: bool) -> None:
    """Write a run's change into the checkout, uncommitted.

    Example: loopwright apply k3f9
    """
    from loopwright.api import reading, working
    from loopwright.cli import views
    from loopwright.core.text import plain, some

    run = reading.run(run_id)
    written = working.apply(run, unverified)
    if as_json:
        views.print_json(views.run_json(run) | {"applied": written})
        return
    click.echo(plain(f"Changed in {run.repo}: {some(written, 20)}") if written else "It is applied already.")
    views.print_next("git diff")
