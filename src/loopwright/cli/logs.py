import time

import click

from loopwright.cli import options


@click.command()
@options.run_id
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run ends.")
@options.as_json
def logs(run_id: str, follow: bool, as_json: bool) -> None:
    """Print a run's events, with every tool call.

    Example: loopwright logs k3f9 -f
    """
    from loopwright.api import reading
    from loopwright.cli import views
    from loopwright.core import fleet
    from loopwright.core.home import run_folder

    events = reading.events(run_id, follow)
    if as_json:
        views.print_json([vars(event) for event in events])
        return
    for event in events:
        text = event.text.replace("\n", "\n" + " " * 18)
        click.echo(f"{time.strftime('%H:%M:%S', time.localtime(event.at))} {event.kind:<8} {text}")
    is_elsewhere = fleet.database_url() and not run_folder(run_id).exists()
    where = f"runs/{run_id} in the state folder of each worker named above" if is_elsewhere else run_folder(run_id)
    click.echo(f"Prompts, transcripts and check logs: {where}")
    views.print_next(views.next_command(reading.run(run_id)))
