import sys
from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@click.argument("name", metavar="[LOOP]", required=False)
@click.option("--dry-run", is_flag=True, help="Show the items, the prompt and what fits the limits. Call no model.")
@click.option("--wait", is_flag=True, help="Sit out a usage limit or a daily limit, and go on.")
@click.option("--unattended", is_flag=True, help="As a schedule would: a halted loop rests, and failures back off.")
@options.as_json
def run(name: str | None, dry_run: bool, wait: bool, unattended: bool, as_json: bool) -> None:
    """One pass of a loop, or of every loop: discover, work, deliver.

    Example: loopwright run backlog --dry-run
    """
    from contextlib import suppress
    from dataclasses import asdict

    from loopwright.api import loops, reading
    from loopwright.cli import loop_views, progress, views
    from loopwright.core.errors import Interrupted, LoopwrightError
    from loopwright.core.records import Outcome
    from loopwright.core.text import plain

    root = reading.checkout_of(Path.cwd())
    found, previews, shifts = loops.load(root, name), [], []
    problems: dict[str, LoopwrightError] = dict(found.broken)
    with progress.watching(names_runs=True) as watcher, suppress(Interrupted):
        for loop in found.sound:
            try:
                if dry_run:
                    previews.append(loops.dry_run(root, loop, watcher))
                elif not watcher.stop.is_set():
                    shifts.append(loops.run(root, loop, watcher, by_a_person=not unattended))
            except LoopwrightError as error:
                problems[loop.name] = error
        if wait:
            shifts = loops.sit_out(root, found.sound, shifts, watcher)
    if name and problems:
        raise problems[name]
    for broken, problem in problems.items():
        click.echo(plain(f"Error in the loop {broken}: {problem}"), err=True)
    for shift in shifts:
        loop_views.print_shift(shift, err=as_json)
    if as_json:
        views.print_json([asdict(p) for p in previews] + [views.run_json(r) for shift in shifts for r in shift.runs])
    else:
        for preview in previews:
            loop_views.print_preview(preview)
        views.print_next(f"loopwright run {name or ''}".strip() if dry_run else loop_views.after_pass(shifts))
    codes = [each.exit_code for each in problems.values()] + [shift.exit_code for shift in shifts]
    sys.exit(Outcome.INTERRUPTED.exit_code if watcher.stop.is_set() else max(codes, default=0))
