"""Run Loopwright, a plain shell loop and Lute on the same work, one after the other, and print a table."""

import compileall
import tempfile
from collections import defaultdict
from pathlib import Path

import click
from platformdirs import user_cache_path
from rivals_loops import LUTE, TOOLS, Arena, install_pytest
from rivals_rows import ROWS
from shortcuts_loops import install_lute

import loopwright

HEADINGS = {"shell": "A shell loop", "lute": "Lute 0.2.1", "loopwright": "Loopwright"}


@click.command(epilog="\n\n".join(f"{name}: {row.__doc__}" for name, row in ROWS.items()))
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--tool", "tools", multiple=True, default=TOOLS, type=click.Choice(TOOLS), help="Only this loop.")
@click.option("--scale", default=1.0, help="Multiply the sleeps and sizes, for a quick trial.")
@click.option(
    "--work", type=Path, default=user_cache_path("loopwright-rivals"), help="Where Lute and pytest are installed."
)
def main(rows: tuple[str, ...], tools: tuple[str, ...], scale: float, work: Path) -> None:
    """Compare the loops on these ROWS, or on all. Run it on an idle machine."""
    work = work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    install_pytest(work)
    if LUTE in tools:
        install_lute(work)
    for code in (work / "lute/lib", Path(loopwright.__file__).parent):  # as an installer would
        compileall.compile_dir(code, quiet=2)
    click.echo(f"| Work | {' | '.join(HEADINGS[tool] for tool in tools)} |\n|---|{'---|' * len(tools)}")
    for name in rows or ROWS:
        table: dict[str, dict[str, str]] = defaultdict(dict)
        with tempfile.TemporaryDirectory(dir=work) as folder:
            for tool in tools:
                for label, figure in ROWS[name](Arena(Path(folder), work, scale), tool).items():
                    table[label][tool] = figure
        for label, figures in table.items():
            click.echo(f"| {label} | {' | '.join(figures.get(tool, '') for tool in tools)} |")
    if scale != 1:
        click.echo(f"\nSleeps and sizes were {scale} times those that the labels give.")


if __name__ == "__main__":
    main()
