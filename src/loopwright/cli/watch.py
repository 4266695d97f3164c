import sys
from pathlib import Path
from typing import Any

import click

from loopwright.cli import options


@click.command()
@click.argument("subject", metavar="[LOOP | PROMPT]", required=False)
@click.option("--every", metavar="SPAN", help="Report on PROMPT this often, such as 5m, with no loop file.")
@click.option("--context", multiple=True, metavar="CMD", help="Its output joins PROMPT. Unchanged, no model is called.")
@click.option("--maker", metavar="AGENT", help="claude, claude:MODEL or cmd:COMMAND [claude:sonnet].")
@options.limits
def watch(subject: str | None, every: str | None, context: tuple[str, ...], **flags: Any) -> None:
    """Keep loops on their schedules in this terminal, until Ctrl-C.

    Example: loopwright watch --every 5m --context "gh pr checks" "Tell me what broke"
    """
    from loopwright.api import keeping, loops, opening
    from loopwright.api.timetable import Timetable
    from loopwright.cli.keeping import keep
    from loopwright.core.errors import UsageError
    from loopwright.core.records import Outcome

    given = options.given(flags)
    if every is None and (given or context):
        raise UsageError("These flags go with --every.", "A loop file holds its own settings.")
    if every is not None and not (subject or "").strip():
        raise UsageError("--every needs a prompt.", 'For example: loopwright watch --every 5m "Tell me what broke".')
    root = opening.open_for_work(Path.cwd())[1].root
    if every is not None and subject:
        table = keeping.without_a_file(root, every, subject, context, given)
    else:
        if (found := loops.load(root, subject)).broken and subject:
            raise found.broken[subject]
        table = Timetable(root, [subject] if subject else [])
        table.reload()
    keep(table)
    sys.exit(Outcome.INTERRUPTED.exit_code)
