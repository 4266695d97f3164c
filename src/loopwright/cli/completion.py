"""Shell completion. It runs on each press of Tab, so it imports no engine and never fails aloud."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import click

VARIABLE = "_LOOPWRIGHT_COMPLETE"
MOST_RUNS = 50
PATIENCE = 3
"""Seconds. A run waits minutes for a shared journal that is down, and a prompt must not."""
AGENTS = ("claude", "claude:sonnet", "claude:opus", "claude:haiku", "codex", "gemini", "opencode")
Choices = Iterable[tuple[str, str]]
"""Each with a few words about it."""


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a shell's script for completion with Tab.

    Load it from your shell's start-up file, as with `eval "$(loopwright completion bash)"`.

    Example: loopwright completion zsh
    """
    from click.shell_completion import get_completion_class

    writer = get_completion_class(shell)
    assert writer
    click.echo(writer(click.get_current_context().find_root().command, {}, "loopwright", VARIABLE).source())


def teach(command: click.Command) -> None:
    """What a parameter takes is told by the name that `--help` shows for it, so a new command needs no code here."""
    for parameter in command.params:
        name = (parameter.metavar or parameter.name or "").strip("[].").upper()
        if name.endswith(("FILE", "PATH", "GLOB")):  # the script turns the shell's own completion of files off
            parameter.shell_complete = _files  # type: ignore[method-assign, assignment]
        elif source := SOURCES.get(name):
            parameter.shell_complete = _completer(source)  # type: ignore[method-assign, assignment]
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        teach(inner)


def _files(context: click.Context, typed: str) -> list[object]:
    from click.shell_completion import CompletionItem

    return [CompletionItem(typed, type="file")]


def _completer(source: Callable[[], Choices]) -> Callable[[click.Context, str], list[object]]:
    def complete(context: click.Context, typed: str) -> list[object]:
        from click.shell_completion import CompletionItem

        from loopwright.core.errors import LoopwrightError

        found: list[tuple[str, str]] = []

        def look() -> None:
            with suppress(LoopwrightError, OSError):
                found.extend(source())

        looking = threading.Thread(target=look, daemon=True)
        looking.start()
        looking.join(PATIENCE)
        return [CompletionItem(word, help=about or None) for word, about in found if word.startswith(typed)]

    return complete


def _checkout() -> Path:
    return next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), Path.cwd())


def _runs() -> Choices:
    from loopwright.core import fleet
    from loopwright.core.home import state_home
    from loopwright.core.text import one_line
    from loopwright.journal.store import Journal
    from loopwright.workspace.repo import Repo

    if not fleet.database_url() and not (state_home() / "journal.db").exists():
        return []
    runs = Journal().latest(Repo(Path.cwd()).key, MOST_RUNS)
    return ((run.id, one_line(f"{run.outcome or 'running'}: {run.title}", 70)) for run in runs)


def _loops() -> Choices:
    from loopwright.core.loop_outline import names

    return ((name, "") for name in names(_checkout()) if name.isprintable())


def _patterns() -> Choices:
    return ((path.stem, "") for path in sorted(Path(__file__).parents[1].glob("patterns/*.md")))


SOURCES: dict[str, Callable[[], Choices]] = {
    "RUN": _runs,
    "LOOP": _loops,
    "LOOP | PROMPT": _loops,
    "PATTERN": _patterns,
    "AGENT": lambda: ((agent, "") for agent in AGENTS),
}
