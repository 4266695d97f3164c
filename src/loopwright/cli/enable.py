import shlex
from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@click.argument("name", metavar="LOOP")
@options.as_json
def enable(name: str, as_json: bool) -> None:
    """Turn a loop on. This also lifts a stop after a failed login, a drop to L2, and a pause for unread results.

    Example: loopwright enable backlog
    """
    from loopwright.api import loops
    from loopwright.cli import views

    lifted = loops.switch(Path.cwd(), name, on=True)
    if as_json:
        views.print_json({"loop": name, "enabled": True})
    else:
        click.echo(" ".join([f"{name} is enabled.", *lifted]))
        views.print_next(f"loopwright run {shlex.quote(name)}")
