"""Where a run for GitHub starts: on its pull request's branch, if the item has one."""

from dataclasses import replace

from loopwright.core.errors import LoopwrightError
from loopwright.core.records import Head, Item, Task
from loopwright.core.text import some
from loopwright.deliver import pull_request
from loopwright.deliver.merge import merge_leaving_conflicts, merge_with_markers
from loopwright.engine import threads
from loopwright.engine.standing.shift import Shift
from loopwright.engine.start import Start
from loopwright.journal.loops import Thread, Tracked
from loopwright.workspace.remote import Remote

RULES = (
    "This work has a pull request, and your copy is its branch. Answer what is asked below, and keep the rest as it "
    "is. If that takes no change, change nothing and give your answer as the summary."
)


def placed(shift: Shift, tracked: Tracked, planned: Start) -> Start | None:
    """None if there is nothing to start now."""
    item, thread = tracked.item, tracked.thread
    if item.head:
        return _on_branch(shift, item, item.head, thread, planned)
    if shift.loop.publish != "pr":
        return planned
    if thread.state == "open":  # an event such as a commit is found only once, and has had its run
        return None
    name, pull = thread.branch, None
    if thread.number or not name:
        name, pull = pull_request.find(pull_request.hub_of(shift.repo), shift.loop.name, item, thread.number)
    if not pull:
        shift.book.keep_thread(item.key, Thread(name, told=thread.told))
        return planned
    # Made from another journal.
    adopted = Thread(name, pull.number, pull.url, pull.state, done=[threads.CHANGE + item.fingerprint])
    with shift.journal.database.transaction():
        shift.book.keep_thread(item.key, adopted)
        shift.book.update(item.key, handled=item.fingerprint)
    return None


def _on_branch(shift: Shift, item: Item, head: Head, thread: Thread, planned: Start) -> Start | None:
    repo, remote = shift.repo, Remote(shift.repo)
    if remote.tip(head.branch) != head.commit:
        return None  # it has moved since it was read, and the next pass reads it again
    base, start, loop = head.commit, "", replace(planned.loop, first="", team=None)
    asked = list(item.asks.values())
    is_stale = _asks_for(item, "conflict:", threads.CHANGE)
    if is_stale and not (target := remote.tip(head.base)):
        raise LoopwrightError(f"The branch {head.base} is gone from the remote.")
    if is_stale and target and threads.is_untouched(thread, head.commit) and not _asks_for(item, "comment:"):
        # `first` does it afresh on the base as it now is, which mends a lockfile with no model.
        base, loop, asked = target, planned.loop, []
    elif is_stale and target and (head.has_conflict or _asks_for(item, "conflict:")):
        fork = repo.git("merge-base", head.commit, target)
        sides = (repo, fork, repo.tree_of(head.commit), repo.tree_of(target))
        start, conflicts = merge_with_markers(*sides, head.base)
        base = repo.commit(merge_leaving_conflicts(*sides)[0], head.commit, f"Merge {head.base}\n", also=target)
        repo.keep(planned.run.ref("start"), repo.commit(start, base, "The merge, with its conflicts\n"))
        asked += [
            f"{head.base} is merged in. Resolve the conflicts in {some(conflicts, 50)}, keeping both sides' intent."
        ]
    shown = replace(item, body="\n\n---\n\n".join(filter(None, [item.body, *asked])))
    text = "\n\n".join(filter(None, [planned.task.text, RULES * bool(asked)]))
    is_red = planned.task.holds_fix or _asks_for(item, "ci:")
    task = Task("item", text, items=[shown], context=planned.task.context, start=start, holds_fix=is_red)
    return Start(replace(planned.run, base=base, pull_request=thread.url or None), loop, task)


def _asks_for(item: Item, *kinds: str) -> bool:
    return any(ask.startswith(kinds) for ask in item.asks)
