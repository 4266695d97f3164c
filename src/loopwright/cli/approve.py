import sys

import click

from loopwright.cli import options


@click.command()
@options.run_id
@click.option("--tree", metavar="HASH", help="Only if this is still the tree that is held.")
@options.as_json
def approve(run_id: str, tree: str | None, as_json: bool) -> None:
    """Allow a held change, and deliver it.

    Example: loopwright approve k3f9
    """
    from loopwright.api import working
    from loopwright.cli import progress, views

    with progress.watching() as watcher:
        run = working.approve(run_id, tree, watcher)
    sys.exit(views.report([run], as_json))
