"""Find a loop's work. A read is complete or it raises: nothing is ever concluded from a part."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Loop
from loopwright.core.records import Item
from loopwright.core.sources import Source
from loopwright.core.text import clip, one_line, plain
from loopwright.discover import commands, commits, tasks
from loopwright.engine.watcher import Watcher
from loopwright.journal.loops import LoopState
from loopwright.workspace.repo import Repo

if TYPE_CHECKING:
    from loopwright.verify.baseline import Baseline

RED, INSTRUCTION = "red", "instruction"
MOST_ITEMS = 5000
LONGEST_CONTEXT = 30_000


@dataclass
class Found:
    items: list[Item] = field(default_factory=list)
    context: str = ""
    context_fingerprint: str = ""
    red: "Baseline | None" = None
    """Measured for the run whose id was set aside, so that a flake need not show itself twice."""


def discover(repo: Repo, loop: Loop, base: str, state: LoopState, spare_id: str, watcher: Watcher) -> Found:
    outputs = (commands.output_of(command, repo, loop.name, base, watcher.stop.is_set) for command in loop.context)
    printed = [f"$ {command}\n{output.strip()}" for command, output in zip(loop.context, outputs, strict=True)]
    found = Found(context="\n\n".join(clip(plain(text), LONGEST_CONTEXT // len(printed)) for text in printed))
    found.context_fingerprint = hashlib.sha256(ascii([loop.instruction, printed]).encode()).hexdigest()[:16]
    for source in loop.discover:
        if source.red:
            from loopwright.engine.standing import red  # other loops do not pay for importing the runners

            found.red = red.measure(repo, for_red(loop), base, spare_id, watcher)
            found.items += red.items(RED, found.red)
        elif source.outdated:
            from loopwright.engine.standing import outdated

            found.items += outdated.items(repo, loop, base, source.outdated, spare_id, watcher)
        elif source.issues or source.pulls or source.ci:
            from loopwright.engine.standing import on_github

            found.items += on_github.items(repo, loop, source, watcher)
        else:
            found.items += _read(source, repo, loop, base, state, watcher)
    if not loop.discover:
        # With no context, each pass is new work. One that a crash cut short is still the same pass.
        version = found.context_fingerprint if loop.context else f"after {state.last_pass}"
        found.items = [Item(INSTRUCTION, one_line(loop.instruction.partition("\n")[0], 80), version=version)]
    if len(found.items) > MOST_ITEMS:
        raise LoopwrightError(f"Discovery found {len(found.items):,} items, over the limit of {MOST_ITEMS:,}.")
    if len({item.key for item in found.items}) < len(found.items):
        raise LoopwrightError("Two sources gave an item the same id.", "Make the ids differ.")
    return found


def for_red(loop: Loop) -> Loop:
    """A fix must pass as many times in a row as were spent on finding the failure."""
    return replace(loop, confirm=max([loop.confirm, *(source.red.repeat for source in loop.discover if source.red)]))


def _read(source: Source, repo: Repo, loop: Loop, base: str, state: LoopState, watcher: Watcher) -> list[Item]:
    if source.commits:
        return commits.items(repo, base, state.seen_commit)
    if source.command:
        printed = commands.output_of(source.command, repo, loop.name, base, watcher.stop.is_set)
        return commands.items(source.command, printed)
    path = repo.root / source.tasks  # the checkout's, so that a list need not be committed
    if not path.is_file() and source.tasks not in repo.files(base):
        raise UsageError(f"The task list {source.tasks} does not exist.", "Write it, with a line `- [ ] ...` a task.")
    content = path.read_bytes() if path.is_file() else repo.read([repo.files(base)[source.tasks]])[0]
    if not (listed := tasks.items(source.tasks, content)):
        watcher.say("note", f"{source.tasks} holds no task. A task is a list item that starts with `[ ]`.")
    return listed
