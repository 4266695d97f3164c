"""What a pass would do, with no model call and nothing stored."""

import time
from dataclasses import dataclass, replace

from loopwright.core import timing
from loopwright.core.home import run_folder
from loopwright.core.loop import Loop
from loopwright.core.records import Item, Task
from loopwright.discover import commits
from loopwright.engine import start
from loopwright.engine.standing import brakes, reporting
from loopwright.engine.standing.discovery import INSTRUCTION, RED
from loopwright.engine.standing.passes import find_work
from loopwright.engine.standing.shift import Shift
from loopwright.engine.watcher import Watcher
from loopwright.journal.store import Journal
from loopwright.workspace import files
from loopwright.workspace.repo import Repo


@dataclass
class Preview:
    loop: str
    autonomy: str
    base: str
    items: list[Item]
    """Those that are new or changed."""
    already_handled: int
    fit: int
    """How many of them the limits allow now, if each run used all of its money."""
    bound_by: str
    next_passes: list[float]
    prompt: str


def look_ahead(journal: Journal, repo: Repo, loop: Loop, watcher: Watcher) -> Preview:
    from loopwright.engine import prompts  # slow to import, and every `run` imports this module

    shift = Shift(journal, repo, loop, watcher, True, start.new_id(journal))
    try:
        base, found = find_work(shift, is_preview=True)
    finally:
        files.remove(run_folder(shift.spare_id))
    loop, tracked = shift.loop, {each.item.key: each for each in shift.book.items()}
    known = {key: each.item for key, each in tracked.items() if each.is_pending and key.startswith(commits.PREFIX)}
    listed = list((known | {item.key: item for item in found.items}).values())
    handled = {key: each.handled for key, each in tracked.items() if loop.autonomy == "L1" or not each.is_only_reported}
    items = [item for item in listed if not item.is_done and handled.get(item.key) != item.fingerprint]
    fit, bound_by = brakes.runs_that_fit(journal, repo, loop)
    if brake := brakes.on_any_call(journal, loop, replace(shift.book.state(), halted="", stop_by=None)):
        fit, bound_by = 0, f"{brake.reason} That"
    slots = [time.time()]
    for _ in range(3 if loop.schedule else 0):
        slots.append(timing.next_slot(loop.schedule, loop.timezone, slots[-1]))
    if loop.autonomy == "L1":
        task = start.remembering(journal, repo, reporting.task_for(loop, items, list(tracked.values()), found))
        fit, bound_by = (len(task.items), "The size of one report") if fit else (0, bound_by)
        prompt = prompts.for_reporter(task)
    else:
        is_red, shown = bool(items) and items[0].key == RED, [i for i in items[:1] if i.key not in (RED, INSTRUCTION)]
        task = Task("fix" if is_red else "item", loop.instruction, items=shown, context=found.context)
        prompt = prompts.first_for_maker(loop, start.remembering(journal, repo, task), items[0].body if is_red else "")
    fit = min(fit, len(items))
    bound_by = bound_by if fit < len(items) else ""
    return Preview(loop.name, loop.autonomy, base, items, len(listed) - len(items), fit, bound_by, slots[1:], prompt)
