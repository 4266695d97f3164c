"""Passes and previews as text."""

import sys
import time
from collections.abc import Sequence

import click

from loopwright.api import reading
from loopwright.cli import views
from loopwright.core.records import Outcome
from loopwright.core.text import count, moment, one_line, plain
from loopwright.engine.standing.preview import Preview
from loopwright.engine.standing.shift import Shift


def print_shift(shift: Shift, err: bool) -> None:
    if not err:
        views.print_table(shift.runs, time.time())
        for run in shift.runs:
            if run.report:
                click.echo(f"\n{plain(run.report)}\n")
                if sys.stdout.isatty():
                    reading.mark_seen(run, with_diff=False)
            elif run.outcome not in (None, Outcome.VERIFIED) or "Not merged" in run.reason:
                click.echo(f"{run.id}: {one_line(run.reason, 400)}")
    if shift.note:
        click.echo(plain(f"{shift.loop.name}: {shift.note}"), err=err)


def after_pass(shifts: Sequence[Shift]) -> str:
    runs = [run for shift in shifts for run in shift.runs]
    if any(run.outcome in (Outcome.NEEDS_APPROVAL, Outcome.BLOCKED) for run in runs):
        return "loopwright inbox"
    has_branches = any(run.branch and not (run.merged or run.pull_request) for run in runs)
    return "loopwright apply --all" if has_branches else "loopwright status"


def print_preview(preview: Preview) -> None:
    found = f"{count(len(preview.items), 'item')} to do, {preview.already_handled} done or tried already"
    click.secho(plain(f"{preview.loop} ({preview.autonomy}, from {preview.base[:8]}): {found}"), bold=True)
    titles = {item.key: item.title for item in preview.items}
    for item in preview.items:
        after = [titles[key] for key in item.after if key in titles]
        click.echo(f"  {one_line(item.title, 100)}" + (f"  (after {one_line(', '.join(after), 80)})" if after else ""))
    if preview.items:
        bound = f" {preview.bound_by} decides; cheaper runs fit more." if preview.bound_by else ""
        click.echo(
            f"{preview.fit} of {len(preview.items)} fit the limits now, if each run used all of its money.{bound}"
        )
    if preview.next_passes:
        click.echo(f"Next passes: {', '.join(map(moment, preview.next_passes))}")
    click.echo(f"\nThe first prompt:\n\n{plain(preview.prompt)}")
