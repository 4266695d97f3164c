import sys
from pathlib import Path
from typing import Any

import click

from loopwright.cli import options


@click.command()
@options.gates
@options.makers
@options.reviewers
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
    from loopwright.core.text import plain, some

    with progress.watching() as watcher:
        run = working.fix(Path.cwd(), options.given(flags), watcher)
    if not (then_apply and run.branch):
        sys.exit(views.report([run], as_json))
    try:
        written = working.apply(run).written
        said, then, code = f"Applied to your checkout: {some(written, 20)}", "git diff", 0
    except LoopwrightError as error:
        written, said, then, code = None, str(error), f"loopwright diff {run.id}", 1
    if as_json:
        views.print_json(views.run_json(run) | {"applied": written, "next": then})
    else:
        click.echo()
        views.print_run(run)
    click.echo(plain(said), err=True)
    if not as_json:
        views.print_next(then)
    sys.exit(code)
