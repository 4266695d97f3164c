import click


@click.command()
@click.option("--slots", type=click.IntRange(1), default=4, metavar="N", help="Runs at once on this worker [4].")
def worker(slots: int) -> None:
    """Work on the fleet's runs until stopped. SIGTERM lets those under way finish.

    Example: loopwright worker --slots 8
    """
    import asyncio

    from loopwright.core import fleet, machine

    machine.refuse_nesting()
    machine.load_env_file()
    fleet.require_workers()
    from loopwright.cli.progress import Log
    from loopwright.fleet.worker import serve
    from loopwright.journal.store import Journal

    Journal()
    asyncio.run(serve(slots, Log(), Log()))
