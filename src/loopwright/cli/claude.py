import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from loopwright.cli import options

if TYPE_CHECKING:
    from loopwright.api.handing import Turn
    from loopwright.claude_code.install import Plan

dry_run = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")


@click.group()
def claude() -> None:
    """The same guards inside an interactive Claude Code.

    Example: loopwright claude install
    """


@claude.command()
@dry_run
@options.as_json
def install(dry_run: bool, as_json: bool) -> None:
    """Add the loop protocol, hooks, subagents and skill to this repository. Your own files are merged into.

    Example: loopwright claude install --dry-run
    """
    from loopwright.api import reading
    from loopwright.claude_code.install import plan_install
    from loopwright.core import settings

    root = reading.checkout_of(Path.cwd())
    settings.load_loop(root, {})  # a mistake there is better met now than in a hook
    _carry_out(plan_install(root), dry_run, as_json, "loopwright claude install" if dry_run else "claude")


@claude.command()
@dry_run
@options.as_json
def remove(dry_run: bool, as_json: bool) -> None:
    """Take out what `install` added, and keep all that is yours.

    Example: loopwright claude remove
    """
    from loopwright.api import reading
    from loopwright.claude_code.install import plan_remove

    plan = plan_remove(reading.checkout_of(Path.cwd()))
    _carry_out(plan, dry_run, as_json, "loopwright claude remove" if dry_run else "git status")


@claude.command(hidden=True)
def link() -> None:
    """Tell the hooks of a fresh clone where Loopwright is."""
    from loopwright.claude_code.install import plan_link

    plan_link(Path.cwd()).carry_out()


@claude.command()
@click.argument("session", required=False)
@options.as_json
def log(session: str | None, as_json: bool) -> None:
    """Print the audit log of a conversation: by its session id, or this checkout's latest.

    Example: loopwright claude log --json
    """
    import json

    from loopwright.api import conversations
    from loopwright.claude_code import guard
    from loopwright.cli import views
    from loopwright.core.errors import UsageError
    from loopwright.core.text import moment, one_line

    home = str(conversations.home())
    folder = Path(guard.folder_of(home, {"session_id": session})) if session else conversations.latest(Path.cwd())
    if not folder.is_dir():
        raise UsageError(f"There is no conversation {session!r}.", "Leave the id out for this checkout's latest.")
    file = folder / guard.AUDIT
    lines = [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
    if as_json:
        views.print_json(lines)
        return
    for line in lines:
        said = one_line(f"{line['tool']} {line['detail']}", 400)
        click.echo(f"{moment(line['at'])}  {line['verdict']:<6}  {said}")
    views.print_next("loopwright status")


def _carry_out(plan: "Plan", dry_run: bool, as_json: bool, then: str) -> None:
    import difflib

    from loopwright.cli import views
    from loopwright.core.text import plain

    if not dry_run:
        plan.carry_out()
    changes = []
    for edit in plan.edits:
        action = "create" if edit.old is None else "delete" if edit.new is None else "change"
        old, new = ((text or "").splitlines() for text in (edit.old, edit.new))
        diff = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
        changes.append({"path": edit.path, "action": action, "diff": plain("\n".join(diff))})
    if as_json:
        views.print_json({"changes": changes, "notes": plan.notes, "dry_run": dry_run, "next": then})
        return
    for change in changes:
        click.secho(f"{'would ' * dry_run}{change['action']} {change['path']}", bold=True)
        if change["action"] == "change" or (dry_run and change["action"] == "create"):
            click.echo(change["diff"])
    for note in [*plan.notes, *["Nothing to change."] * (not changes)]:
        click.echo(note)
    views.print_next(then)


@claude.command("next")
@click.argument("name", metavar="[LOOP]", required=False)
@options.as_json
def next_(name: str | None, as_json: bool) -> None:
    """Print a loop's next piece of work, for a conversation to do. No model is called.

    Example: loopwright claude next backlog
    """
    from loopwright.api import handing
    from loopwright.cli import progress

    with progress.watching() as watcher:
        turn = handing.next_turn(Path.cwd(), name, watcher)
    _finish(turn, as_json)


@claude.command()
@options.run_id
@click.argument("answer", metavar="[JSON|FILE]", default="-")
@options.as_json
def record(run_id: str, answer: str, as_json: bool) -> None:
    """Verify and record a conversation's work, then print what is next.

    The answer is JSON: given, in FILE, or on stdin.

    Example: loopwright claude record k3f9 '{"summary": "add subtracted"}'
    """
    from loopwright.api import handing, reading
    from loopwright.cli import progress

    if not answer.lstrip().startswith("{"):
        answer = click.File(encoding="utf-8-sig", errors="replace")(answer).read()
    os.chdir(reading.repo_of(reading.run(run_id)).root)  # the folder of the edits is about to go
    with progress.watching() as watcher:
        turn = handing.record(run_id, answer, watcher)
    _finish(turn, as_json)


def _finish(turn: "Turn", as_json: bool) -> NoReturn:
    import json

    from loopwright.cli import views
    from loopwright.core.text import plain

    work = turn.assignment
    then = f"loopwright claude record {work.run}" if work else "loopwright status"
    if as_json:
        shown = work and vars(work) | {"schema": json.loads(work.schema), "folder": work.folder and str(work.folder)}
        runs = [views.run_json(run) for run in turn.ended]
        views.print_json({"runs": runs, "notes": list(map(plain, turn.notes)), "work": shown, "next": then})
        sys.exit(turn.exit_code)
    for run in turn.ended:
        views.print_run(run)
    for note in turn.notes:
        click.echo(plain(note))
    if not work:
        click.echo("There is no further work for this conversation.")
        views.print_next(then)
        sys.exit(turn.exit_code)
    where = f"Your disposable copy is {work.folder}: edit only there." if work.folder else "Change no file."
    click.echo(f"\n# Run {work.run}: you are the {work.role}\n\n{where}\n\n{work.prompt}\n")
    click.echo(
        f"When you have finished, send your answer as JSON of this schema, writing ' as \\u0027:\n{work.schema}\n"
    )
    views.print_next(f"{then} '{{...}}'")  # Claude Code would ask the user about each here-document that holds JSON
    sys.exit(turn.exit_code)
