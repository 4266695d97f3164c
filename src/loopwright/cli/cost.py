import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loopwright.cli import options

if TYPE_CHECKING:
    from loopwright.api.costs import Costs

GROUPS = ("day", "loop", "role", "model")
BAR = 16


@click.command()
@click.option("--days", default=30, type=click.IntRange(1, 3660), metavar="N", help="Today and the days before [30].")
@click.option("--loop", default="", metavar="LOOP", help="Only this loop.")
@click.option("--by", "groups", multiple=True, type=click.Choice(GROUPS), help="Only this table. Repeatable.")
@click.option("--csv", "as_csv", is_flag=True, help="A row for each day, loop, role, model and basis.")
@options.as_json
def cost(days: int, loop: str, groups: Sequence[str], as_csv: bool, as_json: bool) -> None:
    """Show what was spent, what it bought, and a forecast.

    Example: loopwright cost --days 7 --by loop
    """
    from loopwright.api import costs
    from loopwright.cli import views
    from loopwright.core.text import count, one_line
    from loopwright.workspace.repo import Repo

    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    repo = Repo(Path.cwd())
    views.refresh(repo.root)
    report = costs.report(repo, days, loop)
    then = "loopwright digest" if report.lines else "loopwright status"
    if as_json:
        views.print_json(_json(report, groups or GROUPS) | {"next": then})
        return
    period = f"the last {count(days, 'day')}" if days > 1 else "the last day"
    if as_csv:
        click.echo(costs.as_csv(report.lines), nl=False)
    elif report.lines:
        _print(report, groups or GROUPS, period)
    else:
        click.echo(f"No agent was called{f' by `{one_line(loop)}`' * bool(loop)} in {period}.")
    views.print_next(then, err=as_csv)


def _json(report: "Costs", groups: Sequence[str]) -> dict[str, Any]:
    tables = {f"by_{by}": [{by: name, **vars(spent)} for name, spent in report.by(by).items()] for by in groups}
    for row in tables.get("by_loop", ()):
        row |= vars(report.worth[row["loop"]])
    span = {"from": report.days[0], "to": report.days[-1]}
    return {**span, "total": vars(report.total), **tables, "forecast": [vars(each) for each in report.forecasts]}


def _print(report: "Costs", groups: Sequence[str], period: str) -> None:
    from loopwright.cli import views
    from loopwright.core.text import count, one_line

    total = report.total
    click.secho(f"{total.amount} in {period}, for {count(total.calls, 'agent call')}", bold=True)
    if total.remarks:
        views.print_wrapped(", ".join(total.remarks), 0, dim=True)
    tables = {group: report.by(group) for group in groups}
    names = [*report.worth, *(each.loop for each in report.forecasts), *(name for t in tables.values() for name in t)]
    width = max(len(one_line(name, 28)) for name in names)

    def row(name: str, amount: str, rest: str, remark: str = "") -> None:
        start = f"  {one_line(name, 28):<{width}}  {amount:>9}  {rest}".rstrip()
        is_inline = len(click.unstyle(start)) + 2 + len(remark) <= views.columns(sys.stdout)
        click.echo(f"{start}  {click.style(remark, dim=True)}" if remark and is_inline else start)
        if remark and not is_inline:
            views.print_wrapped(remark, width + 15, dim=True)

    for group, table in tables.items():
        click.secho(f"\nBy {group}", bold=True)
        most = max(spent.usd for spent in table.values()) or 1
        for name, spent in table.items():
            bar = click.style(f"{'━' * round(spent.usd / most * BAR):<{BAR}}", fg="blue")
            row(name, spent.amount, f"{bar} {count(spent.calls, 'call'):>11}", ", ".join(spent.remarks))
    if worths := {name: worth for name, worth in report.worth.items() if worth.delivered}:
        click.secho("\nFor each accepted result", bold=True)
        for name, worth in worths.items():
            row(name, worth.amount, worth.account)
    if report.forecasts:
        click.secho("\nThe next 30 days, estimated", bold=True)
    for each in report.forecasts:
        row(each.loop, each.amount, each.range, each.note)
    click.echo()
    for term, meaning in total.glossary.items():
        views.print_wrapped(f"{term}: {meaning}", 0, dim=True)
