import shlex
from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@click.argument("name", metavar="LOOP")
@options.as_json
def disable(name: str, as_json: bool) -> None:
    """Turn a loop off. Runs under way finish, and no other starts.

    Example: loopwright disable backlog
    """
    from loopwright.api import loops
    from loopwright.cli import views

    loops.switch(Path.cwd(), name, on=False)
    if as_json:
        views.print_json({"loop": name, "enabled": False})
    else:
        click.echo(f"{name} is disabled.")
        views.print_next(f"loopwright enable {shlex.quote(name)}")
