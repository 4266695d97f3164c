import sys
from typing import Any

import click

from loopwright.cli import options


@click.command()
@options.run_id
@click.argument("text")
@options.may_edit
@options.limits
@options.as_json
def answer(run_id: str, text: str, as_json: bool, **flags: Any) -> None:
    """Answer a run's question, and let it go on.

    Example: loopwright answer k3f9 'Round half to even.'
    """
    from loopwright.api import working
    from loopwright.cli import progress, views

    with progress.watching() as watcher:
        run = working.go_on(run_id, "answer", text, options.given(flags), watcher)
    sys.exit(views.report([run], as_json))
