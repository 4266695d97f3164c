import sys
from pathlib import Path

import click

from loopwright.cli import options


@click.command()
@click.argument("run_ids", metavar="[RUN]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every verified run that is not applied or merged.")
@click.option("--unverified", is_flag=True, help="Take the work of one run that was not verified.")
@options.as_json
def apply(run_ids: tuple[str, ...], everything: bool, unverified: bool, as_json: bool) -> None:
    """Write changes into the checkout, uncommitted. Several are verified together first.

    Example: loopwright apply --all
    """
    from loopwright.api import applying, reading
    from loopwright.cli import progress, views
    from loopwright.core.text import plain, some

    if bool(run_ids) == everything:
        raise click.UsageError("Give one RUN or more, or --all.")
    runs = applying.waiting(Path.cwd()) if everything else [reading.run(each) for each in dict.fromkeys(run_ids)]
    with progress.watching() as watcher:
        done = applying.apply_all(runs, unverified, watcher)
    if brought := [run.id for run in done.runs if run not in runs]:
        click.echo(f"Also applied, as what it comes after: {some(brought, 20)}", err=True)
    if done.left_out:
        click.echo(plain(f"Left out, as on the denylist: {some(done.left_out, 20)}"), err=True)
    for run_id, why in done.conflicts.items():
        click.echo(plain(f"Left out {run_id}: {why}. Its branch is kept."), err=True)
    if as_json:
        more = {"applied": done.written, "left_out": done.left_out, "next": "git diff"}
        refused = {run_id: {"applied": None, "conflict": why} for run_id, why in done.conflicts.items()}
        shown = [{**views.run_json(run), **refused.get(run.id, more)} for run in runs]
        views.print_json(shown[0] if len(run_ids) == 1 else shown)
    else:
        nothing = "Nothing was applied." if done.conflicts else "Nothing is left to apply."
        changed = done.written and f"Changed in {reading.repo_of(runs[0]).root}: {some(done.written, 20)}"
        click.echo(plain(changed or nothing))
        views.print_next("git diff")
    sys.exit(bool(done.conflicts))
