import sys
from pathlib import Path
from typing import Any

import click

from loopwright.cli import options


@click.command()
@options.gates
@options.agents
@options.limits
@options.workspace
@click.option("--apply", "then_apply", is_flag=True, help="Write a verified change into the checkout.")
@options.as_json
def fix(then_apply: bool, as_json: bool, **flags: Any) -> None:
    """Make the red checks pass, on a new branch.

    Example: loopwright fix --check 'pytest -q' --usd 2
    """
    from loopwright.api import working
    from loopwright.cli import progress, views
    from loopwright.core.errors import LoopwrightError

    with progress.watching() as watcher:
        run = working.fix(Path.cwd(), options.given(flags), watcher)
    then, code = None, 0
    if then_apply and run.branch:
        try:
            click.echo(f"Applied to your checkout: {len(working.apply(run))} changed.", err=True)
            then = "git diff"
        except LoopwrightError as error:
            click.echo(str(error), err=True)
            code = 1
    sys.exit(views.report([run], as_json, then=then) or code)
