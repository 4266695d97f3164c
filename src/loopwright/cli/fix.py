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
@options.then_apply
@options.publish
@options.as_json
def fix(then_apply: bool, as_json: bool, **flags: Any) -> None:
    """Make the red checks pass, on a new branch.

    Example: loopwright fix --check 'pytest -q' --usd 2
    """
    from loopwright.api import working
    from loopwright.cli import finish, progress

    with progress.watching() as watcher:
        run = working.fix(Path.cwd(), options.given(flags), watcher)
    finish.finish(run, then_apply, as_json)
