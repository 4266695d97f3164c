"""L3 on GitHub: merge a loop's own pull request once the named checks are green on the very commit it verified."""

import time
from collections.abc import Sequence
from dataclasses import replace

from loopwright.core.errors import ConflictError, LoopwrightError
from loopwright.core.records import Gate, Outcome, Run
from loopwright.core.text import one_line, some
from loopwright.deliver import pull_request
from loopwright.deliver.merge import merge
from loopwright.engine import merging, ownership, threads
from loopwright.engine.session import Session
from loopwright.engine.standing import following
from loopwright.engine.standing.shift import Shift
from loopwright.github import checks, pulls, reviews
from loopwright.github.client import GitHub
from loopwright.github.pulls import Pull
from loopwright.journal.loops import Thread, Tracked
from loopwright.workspace.remote import Remote

LOOK_AGAIN_AFTER, WATCHED_FOR = 120, 3 * 3600
"""A weekly loop should not wait a week for CI. Past that time, its own schedule will do."""


class NotYet(ConflictError):
    """Time alone may lift this refusal."""


def merge_ready(shift: Shift) -> None:
    hub = pull_request.hub_of(shift.repo)
    for tracked in shift.book.items():
        thread, run = tracked.thread, following.last_run(shift, tracked)
        if not run or thread.state != "open" or not thread.is_own or shift.watcher.stop.is_set():
            continue
        try:
            _merge(shift, hub, tracked, run)
        except LoopwrightError as refusal:
            note = one_line(f"Not merged: {refusal.message.rstrip('.')}.", 400)
            if run.outcome == Outcome.VERIFIED and not tracked.item.asks:
                shift.book.keep_thread(tracked.item.key, replace(thread, note=note))
            may_lift = isinstance(refusal, NotYet) or not isinstance(refusal, ConflictError)
            if may_lift and (age := time.time() - run.created - run.seconds) < WATCHED_FOR:
                shift.wake(time.time() + max(LOOK_AGAIN_AFTER, age / 2))
            shift.watcher.say("note", f"{thread.url}: {note}")


def _merge(shift: Shift, hub: GitHub, tracked: Tracked, run: Run) -> None:
    repo, thread, name = shift.repo, tracked.thread, shift.loop.base
    if tracked.gone_at or tracked.item.is_done:
        raise ConflictError("its item is no longer listed")
    if tracked.is_pending:
        raise ConflictError("it has yet to be brought in line with what was asked")
    for each in shift.journal.of_pull_request(thread.url):
        if each.branch and threads.is_rejected(shift.journal, each):
            raise ConflictError(f"a person rejected run {each.id}")
    with ownership.claim(run.id) as won, Session(shift.journal, repo, run, shift.watcher) as session:
        if not won or run.outcome != Outcome.VERIFIED or not run.tree:
            raise ConflictError(f"its last run, {run.id}, is not verified")
        session.loop = replace(
            session.loop, limits=replace(session.loop.limits, time=run.seconds + shift.loop.limits.time)
        )
        onto = Remote(repo).tip(name)
        if not onto or Remote(repo).tip(thread.branch) != thread.head:
            raise ConflictError("its head is not the commit that was verified")
        fork, tree = repo.git("merge-base", thread.head, onto), repo.tree_of(thread.head)

        def allowed() -> Pull:
            rules = merging.require_leave(session, fork, tree, thread.by_first)
            return _require_ready(hub, thread, name, [check for each in rules for check in each.require_ci])

        pull = allowed()
        if fork != onto:
            _verify_together(session, onto, fork, tree)
            pull = allowed()  # the checks may have taken long
            if Remote(repo).tip(name) != onto:
                raise NotYet(f"{name} moved while the merge was being verified")
        shift.journal.database.require_fence()
        pull_request.merge(hub, pull)
        run.evidence = [*run.evidence, Gate("merge", "passed", f"CI was green on {thread.head[:8]}, which was merged")]
        shift.journal.save(run)
    following.take_in(shift, tracked.item.key, thread, pulls.read(hub, thread.number))
    shift.runs = [each for each in shift.runs if each.id != run.id]
    shift.ended(shift.journal.run(run.id))


def _verify_together(session: Session, onto: str, fork: str, tree: str) -> None:
    """A refusal stands until either side moves, and is not worked out again at each pass."""
    repo, run = session.repo, session.run
    try:
        merged = merge(repo, fork, repo.tree_of(onto), tree)
    except ConflictError as conflict:
        raise NotYet(f"it conflicts with {session.loop.base} in {some(conflict.paths)}") from None
    for stored in session.journal.get(run.id, "red together", dict):
        if stored["tree"] == merged:
            raise ConflictError(stored["reason"])
    try:
        merging.verify_merged(session, session.loop.base, onto, merged)
    except ConflictError as refusal:
        session.journal.put(run.id, "red together", {"tree": merged, "reason": refusal.message})
        raise


def _require_ready(hub: GitHub, thread: Thread, base: str, required: Sequence[str]) -> Pull:
    if not required:
        raise ConflictError("the loop names no check in `auto_merge.require_ci`")
    results = checks.of_commit(hub, thread.head)
    if red := [result.name for result in results if result.state == "red"]:
        raise ConflictError(f"CI is red: {some(red)}")
    for name in dict.fromkeys(required):
        if (states := {result.state for result in results if result.name == name}) != {"green"}:
            raise NotYet(f"the check `{name}` is {some(sorted(states - {'green'})) or 'missing'}")
    if following.open_asks(hub, thread, pulls.read(hub, thread.number)):
        raise NotYet("a comment or a conflict on it is not dealt with")
    if objectors := reviews.objectors(hub, thread.number):
        raise ConflictError(f"{some(objectors)} asked for changes, and has not approved since")
    pull = pulls.read(hub, thread.number)  # last of all, so that a late hold counts
    if pull.state != "open" or pull.head_commit != thread.head or pull.base_branch != base:
        raise ConflictError("it has changed since it was verified")
    if held := [label for label in pull.labels if pull_request.HOLD.search(label)] + ["draft"] * pull.is_draft:
        raise ConflictError(f"it is marked {some(held)}")
    return pull
