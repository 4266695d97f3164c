import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopwright.cli import options

if TYPE_CHECKING:
    from loopwright.api.digests import Digest


@click.command()
@click.option("--since", metavar="WHEN", help="A span such as 12h or 7d, or a date, in place of your last look.")
@click.option("--again", is_flag=True, help="From where the last digest began.")
@click.option("--peek", is_flag=True, help="Do not count this as a look. --since and --again never do.")
@click.option(
    "-n", "--limit", default=50, type=click.IntRange(1, 10**6), metavar="N", help="How many runs to list [50]."
)
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown.")
@options.as_json
def digest(since: str | None, again: bool, peek: bool, limit: int, as_markdown: bool, as_json: bool) -> None:
    """Tell what changed since you last looked, and what to read.

    Example: loopwright digest --since 7d --markdown
    """
    from dataclasses import asdict

    from loopwright.api import digests
    from loopwright.cli import views
    from loopwright.workspace.repo import Repo

    if as_markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    repo, start = Repo(Path.cwd()), None if since is None else _moment(since)
    # A look that lacks other machines' runs would hide them from every later digest.
    is_look = views.refresh(repo.root) and not (since or again or peek)
    found = digests.compose(repo, start, again, limit)
    if as_json:
        views.print_json(asdict(found) | {"next": found.next})
    elif as_markdown:
        click.echo(markdown(found, is_look))
    else:
        _print(found, is_look)
    if found.has_news and is_look:
        digests.mark_looked(repo, found.since, found.until)


def _moment(text: str) -> float:
    from datetime import datetime

    from loopwright.core.spans import to_seconds

    try:
        is_date = re.match(r"\d{4}-", text)
        return max(0, datetime.fromisoformat(text).timestamp() if is_date else time.time() - float(to_seconds(text)))
    except (ValueError, OverflowError):
        raise click.UsageError(
            f"--since should be a span such as 12h or 7d, or a date such as 2027-03-31 (got {text!r})."
        ) from None


def _title(found: "Digest") -> str:
    from loopwright.core.text import moment

    return "The last 7 days" if found.is_first else f"Since {moment(found.since)}"


def _footnote(found: "Digest", is_look: bool) -> str:
    if found.unlisted:
        more = "--again " * is_look + f"-n {sum(found.outcomes.values())}"
        return f"The earliest {found.unlisted:,} are counted, but neither listed nor ranked. For them, add `{more}`."
    return "" if found.has_news or found.is_first else "`loopwright digest --again` repeats the last digest."


def _print(found: "Digest", is_look: bool) -> None:
    from loopwright.cli import views
    from loopwright.core.text import one_line

    click.secho(_title(found), bold=True)
    views.print_wrapped(found.headline, 0)
    for heading, entries in found.sections.items():
        click.secho(f"\n{heading}", bold=True)
        for entry in entries:
            facts = one_line(f"{entry.loop}, {entry.facts}")
            title = one_line(entry.title, max(30, views.columns(sys.stdout) - len(facts) - 10))
            click.echo(f"  {click.style(entry.run, fg='cyan')}  {title}  {click.style(facts, dim=True)}")
            for line in filter(None, [*entry.why, entry.pull_request]):
                views.print_wrapped(one_line(line, 400), 8)
    if found.loops:
        click.secho("\nLoops that need a look", bold=True)
        views.print_loops(found.loops, found.until)
    else:
        click.echo()
    if footnote := _footnote(found, is_look):
        views.print_wrapped(footnote, 0, dim=True)
    views.print_next(found.next)


def markdown(found: "Digest", is_look: bool) -> str:
    from loopwright.api.wording import web_address

    lines = [f"# {_title(found)}", "", found.headline]
    for heading, entries in found.sections.items():
        lines += ["", f"## {heading}", ""]
        for entry in entries:
            lines.append(f"- `{entry.run}` **{_inert(entry.title)}** ({_inert(entry.loop)}, {entry.facts})")
            lines += [f"  - {_inert(line)}" for line in entry.why]
            if address := web_address(entry.pull_request):
                lines.append(f"  - <{address}>")
    lines += ["", "## Loops that need a look", ""] * bool(found.loops)
    lines += [f"- **{_inert(each.loop)}** is {each.state}. {_inert(each.note)}".rstrip() for each in found.loops]
    if footnote := _footnote(found, is_look):
        lines += ["", footnote]
    return "\n".join([*lines, "", f"Next: `{found.next}`"])


def _inert(text: str) -> str:
    """One line, which opens no list of its own."""
    from loopwright.core.markdown import inert
    from loopwright.core.text import one_line

    return re.sub(r"^([-+]|\d+[.)])", lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", inert(one_line(text, 1200)))
