from pathlib import Path

import click


@click.command()
@click.option("--port", default=0, type=click.IntRange(0, 65535), metavar="N", help="On 127.0.0.1 [any that is free].")
@click.option("--open", "opens", is_flag=True, help="Open it in your browser too.")
def ui(port: int, opens: bool) -> None:
    """Serve this repository's dashboard, to this machine only.

    Example: loopwright ui --port 7777
    """
    from loopwright.core.errors import missing_extra

    try:
        from loopwright.web import server
    except ModuleNotFoundError as missing:
        raise missing_extra("ui", f"The dashboard lacks {missing.name}. It") from None

    def announce(address: str) -> None:
        click.echo(address)
        click.echo("Whoever has this address can approve runs. Ctrl-C ends the dashboard; runs go on.", err=True)
        if opens:
            click.launch(address)

    server.serve(Path.cwd(), port, announce)
