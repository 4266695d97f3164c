import click

from loopwright.cli import options


@click.group()
def journal() -> None:
    """Move the journal.

    Example: loopwright journal copy
    """


@journal.command()
@options.as_json
def copy(as_json: bool) -> None:
    """Copy this machine's SQLite journal, whole, into the empty database at LOOPWRIGHT_DATABASE_URL.

    Example: loopwright journal copy
    """
    from loopwright.api.moving import copy_journal
    from loopwright.cli import views

    copied = copy_journal()
    if as_json:
        views.print_json(copied)
    else:
        counts = ", ".join(f"{table} {rows:,}" for table, rows in copied.items() if rows)
        click.echo(f"Rows copied: {counts or 'none'}.")
        views.print_next("loopwright status")
