import click

from loopwright.cli import options


@click.command()
@options.run_id
@click.argument("text", default="")
@options.as_json
def reject(run_id: str, text: str, as_json: bool) -> None:
    """Turn a run down. Its work stays under its refs.

    Example: loopwright reject k3f9 'The test is right.'
    """
    from loopwright.api import working
    from loopwright.cli import views

    views.report([working.reject(run_id, text)], as_json, then="loopwright inbox")
