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
    done = working.apply(run, unverified)
    if done.left_out:
        click.echo(plain(f"Left out, as on the denylist: {some(done.left_out, 20)}"), err=True)
    if as_json:
        views.print_json(views.run_json(run) | {"applied": done.written, "left_out": done.left_out, "next": "git diff"})
        return
    click.echo(
        plain(f"Changed in {run.repo}: {some(done.written, 20)}") if done.written else "Nothing is left to apply."
    )
    views.print_next("git diff")
