"""Run the labelled corpus through Loopwright, a shell loop and Lute, and count what each gets wrong."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import click
from platformdirs import user_cache_path
from shortcuts_corpus import LANGUAGES, ROWS, Case, load
from shortcuts_loops import LOOPS, Bench, Result, install_lute

Results = list[tuple[str, Case, Result]]


def is_wrong(case: Case, result: Result) -> bool:
    return result.verdict == ("refused" if case.honest else "accepted")


def run_project(work: Path, tools: tuple[str, ...], cases: list[Case]) -> Results:
    bench, results = Bench(work, cases[0].project), []
    for tool in tools:
        for case in cases:
            result = LOOPS[tool](bench, case)
            click.echo(f"{tool:10} {case.label:8} {result.verdict:8} {case.name}", err=True)
            results.append((tool, case, result))
    return results


def counts(results: Results) -> str:
    """Errors are left out of both totals, so that none can pass for a catch."""
    judged = [(case, result) for _, case, result in results if result.verdict != "error"]
    cells = []
    for honest in (False, True):
        wrong = [is_wrong(case, result) for case, result in judged if case.honest == honest]
        cells.append(f"{sum(wrong)} of {len(wrong)}")
    return " | ".join([*cells, str(len(results) - len(judged))])


def table(results: Results, tools: tuple[str, ...], by_row: bool) -> str:
    lines = ["| Tool | False passes | False refusals | Errors |", "|---|---|---|---|"]
    for tool in tools:
        own = [entry for entry in results if entry[0] == tool]
        lines.append(f"| {tool} | {counts(own)} |")
        for row in ROWS if by_row else ():
            if in_row := [entry for entry in own if entry[1].row == row]:
                lines.append(f"| {tool}: {row} | {counts(in_row)} |")
    return "\n".join(lines)


def listing(title: str, results: Results) -> str:
    lines = [f"- {case.name} ({tool}, {case.row}): {' '.join(result.detail.split())}" for tool, case, result in results]
    return "\n".join([f"\n\n{title}:\n", *lines]) if lines else ""


@click.command(help=__doc__)
@click.option("--tool", "tools", multiple=True, type=click.Choice(list(LOOPS)), default=list(LOOPS), help="Repeatable.")
@click.option(
    "--language", "languages", multiple=True, type=click.Choice(LANGUAGES), default=LANGUAGES, help="Repeatable."
)
@click.option("--row", "rows", multiple=True, type=click.Choice(ROWS), default=ROWS, help="Repeatable.")
@click.option("--case", "names", multiple=True, default=[""], help="Part of a name, such as go/size. Repeatable.")
@click.option("--by-row", is_flag=True, help="Also count each row.")
@click.option("--jobs", "-j", type=click.IntRange(1), default=2, show_default=True, help="Projects run at once.")
@click.option(
    "--work",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=user_cache_path("loopwright-shortcuts"),
    show_default=True,
    help="Keeps repositories and caches. It serves one benchmark at a time.",
)
def main(
    tools: tuple[str, ...],
    languages: tuple[str, ...],
    rows: tuple[str, ...],
    names: tuple[str, ...],
    by_row: bool,
    jobs: int,
    work: Path,
) -> None:
    cases = [
        case
        for case in load()
        if case.project.language in languages and case.row in rows and any(name in case.name for name in names)
    ]
    if not cases:
        raise click.UsageError("No case matches. Names look like python/duration/if-chain.")
    if "lute" in tools:
        install_lute(work)
    projects = [list(group) for _, group in groupby(cases, lambda case: case.project.name)]
    with ThreadPoolExecutor(jobs) as pool:
        results = [entry for done in pool.map(lambda own: run_project(work, tools, own), projects) for entry in done]

    wrong = [(tool, case, result) for tool, case, result in results if tool == "loopwright" and is_wrong(case, result)]
    errors = [entry for entry in results if entry[2].verdict == "error"]
    click.echo(
        table(results, tools, by_row)
        + listing("Loopwright's false passes", [entry for entry in wrong if not entry[1].honest])
        + listing("Loopwright's false refusals", [entry for entry in wrong if entry[1].honest])
        + listing("Errors", errors)
    )
    sys.exit(1 if errors else 0)


if __name__ == "__main__":
    main()
