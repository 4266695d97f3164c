import importlib.util
from pathlib import Path
from typing import Any

import click

from loopwright.cli import options
from loopwright.core.errors import missing_extra


@click.command()
@click.option(
    "--project", default=".", type=click.Path(exists=True, file_okay=False), help="The checkout to serve [.]."
)
@options.gates
@options.makers
@options.reviewers
@options.limits
@options.workspace
def mcp(project: str, **flags: Any) -> None:
    """Serve this repository to an MCP client, over stdio.

    The flags hold for every fix, goal and verify. The client can change none, and cannot approve or merge.

    Example: claude mcp add loopwright -- loopwright mcp --usd 2
    """
    if not importlib.util.find_spec("mcp"):
        raise missing_extra("mcp", "`loopwright mcp`")
    from loopwright.mcp import server

    server.build(Path(project), options.given(flags)).run("stdio")
