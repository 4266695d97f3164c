import json
import sys
from pathlib import Path
from typing import Literal

import click

from loopwright.cli import options
from loopwright.core import fleet
from loopwright.core.errors import UsageError

Target = Literal["system", "github", "routine", "temporal"]
TICK_SLACK = 20
"""A pass begins a little after its tick. With no slack, `5m` would come to mean six minutes."""


def _needing_fleet(ctx: click.Context, param: click.Parameter, target: str) -> str:
    if target == "temporal":
        fleet.require_workers()
    return target


loop_name = click.argument("name", metavar="[LOOP]", required=False)
target = click.option(
    "--to",
    type=click.Choice(["system", "github", "routine", "temporal"]),
    default="system",
    callback=_needing_fleet,
    help="This machine's scheduler, GitHub Actions, a routine in Claude's cloud, or a fleet's Temporal [system].",
)


@click.group()
def schedule() -> None:
    """Keep loops going with no terminal open.

    Example: loopwright schedule install
    """


@schedule.command()
@loop_name
@target
@click.option("--using", type=click.Choice(["systemd", "launchd", "cron"]), help="[whichever this machine has]")
@click.option("--source", metavar="URL|./PATH", help="Where GitHub or a routine gets Loopwright [where you did].")
@click.option("--print", "only_print", is_flag=True, help="Print what would be written, and install nothing.")
@options.as_json
def install(
    name: str | None, to: Target, using: str | None, source: str | None, only_print: bool, as_json: bool
) -> None:
    """Schedule one loop, or all of them, once they prove able to run without this shell.

    Example: loopwright schedule install backlog --to github
    """
    from loopwright.cli import views

    for flag, is_stray in (
        ("--source", source and to in ("system", "temporal")),
        ("--using", using and to != "system"),
    ):
        if is_stray:
            raise UsageError(f"{flag} does not apply to `--to {to}`.", "Leave it out.")
    if to == "system":
        from loopwright.api import scheduling

        done = scheduling.install(Path.cwd(), name, using, only_print)
    elif to == "temporal":
        from loopwright.fleet import schedules

        done = schedules.install(Path.cwd(), name, only_print)
    else:
        from loopwright.api import hosting

        done = hosting.install(Path.cwd(), to, name, source, only_print)
    if as_json:
        views.print_json(done)
    elif only_print:
        click.echo("\n".join(f"==> {place} <==\n{text}" for place, text in done["files"].items()))
    elif to == "temporal":
        click.echo(f"Scheduled with Temporal: {', '.join(done['loops'])}")
        views.print_next("loopwright schedule list --to temporal")
    elif to != "system":
        click.echo("\n".join([*(f"Wrote {path}" for path in done["files"]), *done["notes"]]))
        views.print_next(f"loopwright schedule list --to {to}")
    else:
        click.echo(f"Scheduled with {done['scheduler']}: {', '.join(done['loops'])}")
        click.echo("\n".join([*done["notes"], f"Log: {done['log']}"]))
        views.print_next("loopwright schedule list")


@schedule.command()
@loop_name
@target
@options.as_json
def remove(name: str | None, to: Target, as_json: bool) -> None:
    """Take one loop, or all of them, off a scheduler.

    Example: loopwright schedule remove backlog
    """
    if to == "system":
        from loopwright.api import scheduling

        done = scheduling.remove(Path.cwd(), name)
    elif to == "temporal":
        from loopwright.fleet import schedules

        done = schedules.remove(Path.cwd(), name)
    else:
        from loopwright.api import hosting

        done = hosting.remove(Path.cwd(), to, name)
    said = f"Removed {name}. Still scheduled: {', '.join(done['loops'])}" if done["loops"] else "Removed the schedule."
    said = "\n".join([said, *done.get("notes", ())])
    click.echo(json.dumps(done) if as_json else said if done["removed"] else "Nothing was scheduled here.")


@schedule.command("list")
@loop_name
@target
@options.as_json
def list_(name: str | None, to: Target, as_json: bool) -> None:
    """The scheduled loops of this repository, each with its next pass and its last success.

    Example: loopwright schedule list
    """
    from loopwright.cli import views
    from loopwright.core.text import count, moment

    def when(at: float | None) -> str:
        return moment(at) if at else "none"

    if to == "system":
        from loopwright.api import scheduling

        rows = scheduling.listing(Path.cwd(), name)
    elif to == "temporal":
        from loopwright.fleet import schedules

        rows = schedules.listing(Path.cwd(), name)
    else:
        from loopwright.api import hosting

        rows = hosting.listing(Path.cwd(), to, name)
    if as_json:
        views.print_json(rows)
        return
    for row in rows:
        click.secho(f"{row['loop']}  {row['schedule'] or ''} {row['timezone'] or ''}".strip(), bold=True)
        missed = f", {count(row['missed'], 'missed slot')}" if row.get("missed") else ""
        first = f"next pass: {when(row['next_pass'])}" if "next_pass" in row else row["file"]
        click.echo(f"  {first}, last success: {when(row['last_success'])}{missed}")
        if row["note"]:
            click.echo(f"  {row['note']}")
    if not rows and to == "system" and fleet.has_workers():
        click.echo("Nothing is scheduled on this machine.")
        views.print_next("loopwright schedule list --to temporal")
        return
    if not (job := next(iter(rows), None)):
        click.echo("Nothing is scheduled here.")
    elif to == "system":
        state = "active" if job["active"] else "NOT ACTIVE"
        click.echo(f"{job['scheduler']}: {state}, last tick: {when(job['last_tick'])}\nLog: {job['log']}")
    again = "loopwright schedule install" + f" --to {to}" * (to != "system")
    views.print_next("loopwright status" if job and job.get("active", True) else again)


@schedule.command()
@loop_name
@options.as_json
def sync(name: str | None, as_json: bool) -> None:
    """Take in other machines' results from the state branch, and send what you have read here.

    Example: loopwright schedule sync backlog
    """
    from loopwright.api import syncing
    from loopwright.cli import views

    if not (synced := syncing.sync(Path.cwd(), name)):
        whose = f"No sound loop named {name}" if name else "No loop here"
        raise UsageError(f"{whose} says `state: branch`.", "Add that line to a loop's file.")
    if as_json:
        views.print_json({"loops": synced})
    else:
        click.echo(f"In step with the state branch: {', '.join(synced)}")
        views.print_next("loopwright status")


@schedule.command("job", hidden=True)
@click.argument("command", type=click.Choice(["run", "verify"]))
@click.option("--loop", default="")
@click.option("--base", default="")
@click.option("--checks", default="")
@click.option("--args", "more", default="")
def job_(command: str, loop: str, base: str, checks: str, more: str) -> None:
    """What a workflow and the action run."""
    from loopwright.cli import job

    sys.exit(job.work(command, loop, base, checks, more))


@schedule.command(hidden=True)
@click.argument("root", type=Path)
@click.argument("log", type=Path)
def tick(root: Path, log: Path) -> None:
    """What the scheduler runs. While one pass works, it stays and starts the others as they fall due."""
    from loopwright.api import scheduling
    from loopwright.api.timetable import Timetable
    from loopwright.core.text import plain

    scheduling.mark_tick(log)
    table = Timetable(root, slack=TICK_SLACK)

    def follow() -> None:
        scheduling.mark_tick(log)
        table.names = scheduling.Job(table.repo).names()

    follow()
    for name in table.reload():
        if table.note_breakage(name) and name in table.broken:
            click.echo(plain(f"Error in the loop {name}: {table.broken[name]}"), err=True)
    if table.due() or table.with_news():
        from loopwright.cli.keeping import keep

        keep(table, until_idle=True, each_round=follow)


@schedule.command(hidden=True)
@click.option("--routed", multiple=True)
@click.argument("root", type=Path)
@click.argument("names", nargs=-1)
def rehearse(routed: tuple[str, ...], root: Path, names: tuple[str, ...]) -> None:
    """What `install` runs in the scheduler's environment."""
    from loopwright.api import rehearsal

    click.echo(json.dumps(rehearsal.rehearse(root, names, routed)))
