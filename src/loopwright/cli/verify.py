import sys
from pathlib import Path
from typing import Any

import click

from loopwright.cli import options


@click.command()
@click.option("--base", metavar="REF", envvar="PRE_COMMIT_FROM_REF", help="[where HEAD left the default branch]")
@options.gates
@options.reviewers
@options.limits
@options.workspace
@options.as_json
def verify(base: str | None, as_json: bool, **flags: Any) -> None:
    """Judge the working tree against a base, whoever changed it.

    Example: loopwright verify --base origin/main
    """
    from loopwright.api import working
    from loopwright.cli import progress, views

    with progress.watching() as watcher:
        run = working.verify(Path.cwd(), options.given(flags), base, watcher)
    sys.exit(views.report([run], as_json))
