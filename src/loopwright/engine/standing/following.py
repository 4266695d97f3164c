"""Follow the items' pull requests: notice how they end, and turn what they wait for into the item's next run."""

from dataclasses import replace

from loopwright.core.records import Head, Item, Outcome, Run, Task
from loopwright.deliver import pull_request
from loopwright.deliver.branch import TRAILER
from loopwright.discover import commits
from loopwright.discover import pulls as waiting
from loopwright.engine import threads
from loopwright.engine.standing import rivals
from loopwright.engine.standing.shift import Shift
from loopwright.github import pulls
from loopwright.github.client import GitHub, GitHubError
from loopwright.github.pulls import Pull
from loopwright.github.text import digest
from loopwright.journal.loops import Thread, Tracked
from loopwright.workspace.remote import Remote

NEEDS = ("ci", "comments", "conflicts")
MOST_ROUNDS = 3
"""Of pushes in a row that only CI or a conflict asked for. Each makes new CI runs, so nothing else would end them."""


def follow(shift: Shift, found: list[Item], is_preview: bool = False) -> list[Item]:
    """The items as the dispatcher should see them: changed only where there is something new to answer."""
    hub, listed = pull_request.hub_of(shift.repo), {item.key: item for item in found}
    known = {each.item.key: each for each in shift.book.items()}
    if not is_preview:
        threads.record_ends_of_single_runs(shift.repo, hub)
    for key, tracked in known.items():
        item, thread = listed.get(key), tracked.thread
        if not item and thread.state == "open" and key.startswith(commits.PREFIX):  # which is found only once
            item = replace(tracked.item, head=None, asks={}, version=_answered(thread))
        if thread.state == "open" or (thread.state == "closed" and item):
            pull = pulls.read_known(hub, thread.number, thread.url)
            thread = replace(thread, state=pull.state) if is_preview else take_in(shift, key, thread, pull)
            if item and not item.head and pull.state == "open":
                listed[key] = _with_asks(hub, item, thread, pull)
        if item and item.issue and thread.state in ("closed", "merged"):
            listed[key] = replace(item, version=shift.book.items(key)[0].handled)
        is_dealt_with = tracked.item.issue and (item.fingerprint != tracked.handled if item else not tracked.gone_at)
        if is_dealt_with and not thread.number and not is_preview and (run := last_run(shift, tracked)):
            shift.journal.mark_read(run)  # on its issue, so that `limits.open` does not hold up the answer
    for key, item in list(listed.items()):
        if key in known and _is_half_published(shift, known[key]):
            listed[key] = replace(item, version=known[key].handled)
        elif item.head and key in known and known[key].handled and not known[key].is_only_reported:
            listed[key] = _with_what_is_new(shift, item, shift.book.items(key)[0], is_preview)
        elif item.head:
            others = rivals.on(shift, item)
            listed[key] = replace(item, asks={ask: text for ask, text in item.asks.items() if ask not in others.held})
            if others.taken.issuperset(item.asks):
                del listed[key]
    return list(listed.values())


def take_in(shift: Shift, key: str, thread: Thread, pull: Pull) -> Thread:
    if pull.state == thread.state:
        return thread
    thread = replace(thread, state=pull.state, note="")
    with shift.journal.database.transaction():
        threads.record_state(shift.journal, pull)
        shift.book.keep_thread(key, thread)
        # From here on the item is new work only if it differs from what the pull request answered.
        if answered := _answered(thread):
            shift.book.update(key, handled=answered)
    return thread


def retire_questions(shift: Shift) -> None:
    """A question that was answered on GitHub has had its next run, and leaves the inbox."""
    for run in shift.runs:
        for old in shift.journal.of_item(run.repo, run.loop, run.item or ""):
            if old.created < run.created and old.outcome == Outcome.BLOCKED:
                old.outcome, old.reason = Outcome.INTERRUPTED, f"{old.reason} Run {run.id} took over."
                shift.journal.save(old)


def tell(shift: Shift) -> None:
    """What fails here is told by the next pass."""
    hub = pull_request.hub_of(shift.repo)
    for tracked in shift.book.items():
        thread, run = tracked.thread, last_run(shift, tracked)
        place = thread.number or (not tracked.gone_at and (tracked.item.pull or tracked.item.issue))
        if place and thread.state in ("", "open") and run and run.outcome not in (None, Outcome.INTERRUPTED):
            try:
                threads.tell(shift.journal, shift.repo, hub, run, thread, place)
            except GitHubError as error:
                shift.watcher.say("note", f"The status comment on #{place} is out of date: {error}")
                if error.is_transient:
                    return


def last_run(shift: Shift, tracked: Tracked) -> Run | None:
    return shift.journal.run(tracked.run) if tracked.run and shift.journal.exists(tracked.run) else None


def open_asks(hub: GitHub, thread: Thread, pull: Pull) -> dict[str, str]:
    return {ask: text for ask, text in waiting.asks(hub, pull, NEEDS).items() if ask not in thread.done}


def _answered(thread: Thread) -> str:
    """The fingerprint of the item that the branch was last written for."""
    changes = (ask for ask in reversed(thread.done) if ask.startswith(threads.CHANGE))
    return next(changes, "").removeprefix(threads.CHANGE)


def _is_half_published(shift: Shift, tracked: Tracked) -> bool:
    """Its last run has pushed, and was cut off. A new run would pay again for what that one has yet to record."""
    run, name = last_run(shift, tracked), tracked.item.head.branch if tracked.item.head else tracked.thread.branch
    if not (run and run.phase == "deliver" and name) or shift.journal.stop_requested(run.id):
        return False
    tip = Remote(shift.repo).tip(name)
    return bool(tip and shift.repo.git("rev-list", "-n1", "-F", f"--grep={TRAILER}{run.id}", tip, f"^{run.base}"))


def _with_asks(hub: GitHub, item: Item, thread: Thread, pull: Pull) -> Item:
    asks = open_asks(hub, thread, pull)
    if (change := threads.CHANGE + item.fingerprint) not in thread.done:
        asks[change] = "The item has changed since this branch was written. Bring the branch in line with it."
    head = Head(pull.head_branch, pull.head_commit, pull.base_branch, bool(pull.has_conflict))
    return replace(item, pull=pull.number, head=head, asks=asks)


def _with_what_is_new(shift: Shift, item: Item, tracked: Tracked, is_preview: bool) -> Item:
    """An ask stays until a push answers it, so that a run also sees the question that the last one stopped at."""
    assert item.head
    thread, run, others = tracked.thread, last_run(shift, tracked), rivals.on(shift, item)
    asks = {ask: text for ask, text in item.asks.items() if ask not in thread.done and ask not in others.held}
    tried = next(iter(shift.journal.get(run.id, "task", Task)[0].items), None) if run else None
    new = asks.keys() - (tried.asks if tried and tried.head and tried.head.commit == item.head.commit else ())
    new -= others.taken
    if new and not any(map(threads.is_by_a_person, new)) and (note := _why_it_rests(shift, item.head, thread, run)):
        if not is_preview:
            shift.book.keep_thread(item.key, replace(thread, note=note))
        new = set()
    if not new:
        return replace(item, asks=asks, version=tracked.handled)
    if run and not is_preview:
        shift.journal.mark_read(run)  # the next run takes its place among the open results
    version = digest(item.head.commit, sorted(asks))
    return replace(item, asks=asks, version=version)


def _why_it_rests(shift: Shift, head: Head, thread: Thread, run: Run | None) -> str:
    """Why red CI or a conflict alone starts no further run."""
    if run and threads.is_rejected(shift.journal, run):
        return "It was rejected. Comment to go on."
    if thread.rounds < MOST_ROUNDS:
        return ""
    if threads.is_unattended(shift.repo, thread, Remote(shift.repo).tip(head.branch) or thread.head):
        return f"It is still not green after {MOST_ROUNDS} more pushes. Comment or push to go on."
    return ""
