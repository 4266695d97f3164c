import sys

import click

from loopwright.cli import options


@click.command()
@options.workspace
@options.as_json
def demo(as_json: bool, **flags: tuple[str, ...]) -> None:
    """Watch the real loop with a scripted agent. No key, no network.

    Example: loopwright demo
    """
    from loopwright.api import working
    from loopwright.cli import progress, views
    from loopwright.demo import generate

    root, settings = generate()
    click.echo("This demo's agent is scripted, not a model. The engine and its gates are real.", err=True)
    click.echo(f"A repository with one failing test is at\n{root}\n", err=True)
    with progress.watching() as watcher:
        run = working.fix(root, settings | options.given(flags), watcher)
    sys.exit(views.report([run], as_json, then=f"loopwright show {run.id}" if run.branch else None))
