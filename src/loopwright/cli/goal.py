from pathlib import Path
from typing import Any

import click

from loopwright.cli import options


@click.command()
@click.argument("text", metavar="TEXT|FILE")
@options.gates
@options.makers
@options.reviewers
@options.limits
@options.workspace
@options.then_apply
@options.publish
@options.as_json
def goal(text: str, then_apply: bool, as_json: bool, **flags: Any) -> None:
    """Work until a sentence, or a spec file, is met.

    Example: loopwright goal 'The CLI takes --version'
    """
    from loopwright.api import working
    from loopwright.cli import finish, progress

    with progress.watching() as watcher:
        run = working.goal(Path.cwd(), text, options.given(flags), watcher)
    finish.finish(run, then_apply, as_json)
