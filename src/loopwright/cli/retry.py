import sys
from typing import Any

import click

from loopwright.cli import options


@click.command()
@options.run_id
@click.argument("text", default="")
@options.may_edit
@options.limits
@options.as_json
def retry(run_id: str, text: str, as_json: bool, **flags: Any) -> None:
    """Send a run back to work, with fresh attempts and any hint.

    Example: loopwright retry k3f9 'Look at the cache key.'
    """
    from loopwright.api import working
    from loopwright.cli import progress, views

    with progress.watching() as watcher:
        run = working.go_on(run_id, "retry", text, options.given(flags), watcher)
    sys.exit(views.report([run], as_json))
