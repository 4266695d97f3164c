import sys

import click

from loopwright.cli import options


@click.command()
@options.run_id
@click.option("--attempt", type=int, metavar="N", help="That attempt, exactly as its agent left it.")
@click.option("--stat", is_flag=True, help="Only the files and their counts of lines.")
@options.as_json
def diff(run_id: str, attempt: int | None, stat: bool, as_json: bool) -> None:
    """Print a run's change as a patch.

    Example: loopwright diff k3f9 --attempt 1
    """
    from loopwright.api import reading
    from loopwright.cli import views
    from loopwright.core.text import visible

    run = reading.run(run_id)
    patch = reading.diff(run, attempt, stat)
    reading.mark_seen(run, with_diff=attempt is None)
    if as_json:
        views.print_json({"run": run.id, "base": run.base, "diff": patch})
        return
    if sys.stdout.isatty():
        for line in visible(patch).split("\n")[:-1]:  # `splitlines` would let U+2028 forge a line of the patch
            click.secho(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    else:
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
        sys.stdout.flush()
    if not patch:
        click.echo("No change.", err=True)
    views.print_next(views.after_reading(run), err=True)
