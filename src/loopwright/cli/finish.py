"""The end of `fix` and `goal`."""

import sys
from typing import NoReturn

import click

from loopwright.api import applying
from loopwright.cli import views
from loopwright.core.errors import LoopwrightError
from loopwright.core.records import Run
from loopwright.core.text import plain, some


def finish(run: Run, then_apply: bool, as_json: bool) -> NoReturn:
    if not (then_apply and run.branch):
        sys.exit(views.report([run], as_json))
    try:
        written = applying.apply(run).written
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
