import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NoReturn

import click

from loopwright.cli import options

if TYPE_CHECKING:
    from loopwright.api.handing import Turn


@click.group()
def claude() -> None:
    """The same guards inside an interactive Claude Code.

    Example: loopwright claude install
    """


@claude.command("next")
@click.argument("name", metavar="[LOOP]", required=False)
@options.as_json
def next_(name: str | None, as_json: bool) -> None:
    """Print a loop's next piece of work, for a conversation to do. No model is called.

    Example: loopwright claude next backlog
    """
    from loopwright.api import handing
    from loopwright.cli import progress

    with progress.watching() as watcher:
        turn = handing.next_turn(Path.cwd(), name, watcher)
    _finish(turn, as_json)


@claude.command()
@options.run_id
@click.argument("answer", metavar="[FILE]", type=click.File("rb"), default="-")
@options.as_json
def record(run_id: str, answer: BinaryIO, as_json: bool) -> None:
    """Verify and record a conversation's work, then print what is next. The answer is JSON, on stdin or in FILE.

    Example: echo '{"summary": "add subtracted"}' | loopwright claude record k3f9
    """
    from loopwright.api import handing, reading
    from loopwright.cli import progress

    text = answer.read().decode("utf-8-sig", errors="replace")
    os.chdir(reading.repo_of(reading.run(run_id)).root)  # the folder of the edits is about to go
    with progress.watching() as watcher:
        turn = handing.record(run_id, text, watcher)
    _finish(turn, as_json)


def _finish(turn: "Turn", as_json: bool) -> NoReturn:
    import json

    from loopwright.cli import views
    from loopwright.core.text import plain

    work = turn.assignment
    then = f"loopwright claude record {work.run}" if work else "loopwright status"
    if as_json:
        shown = work and vars(work) | {"schema": json.loads(work.schema), "folder": work.folder and str(work.folder)}
        runs = [views.run_json(run) for run in turn.ended]
        views.print_json({"runs": runs, "notes": list(map(plain, turn.notes)), "work": shown, "next": then})
        sys.exit(turn.exit_code)
    for run in turn.ended:
        views.print_run(run)
    for note in turn.notes:
        click.echo(plain(note))
    if not work:
        click.echo("There is no further work for this conversation.")
        views.print_next(then)
        sys.exit(turn.exit_code)
    where = f"Your disposable copy is {work.folder}: edit only there." if work.folder else "Change no file."
    click.echo(f"\n# Run {work.run}: you are the {work.role}\n\n{where}\n\n{work.prompt}\n")
    click.echo(f"When you have finished, send your answer as JSON of this schema:\n{work.schema}\n")
    views.print_next(f"{then} <<'ANSWER'\n{{...}}\nANSWER")
    sys.exit(turn.exit_code)
