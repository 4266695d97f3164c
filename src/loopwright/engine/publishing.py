"""`publish: pr`: push a verified tree and open its pull request. Each step is safe to repeat."""

import time
from contextlib import suppress
from dataclasses import replace

from loopwright.core import loop_file, loop_outline
from loopwright.core.errors import ConflictError, LoopwrightError, UsageError
from loopwright.core.loop import Loop
from loopwright.core.markdown import unlinked
from loopwright.core.records import Item, Outcome
from loopwright.deliver import branch, pull_request, pull_text
from loopwright.deliver.merge import merge
from loopwright.engine import merging, threads
from loopwright.engine.session import Session
from loopwright.github import comments, issues, pulls
from loopwright.github.client import GitHub, GitHubError
from loopwright.github.pulls import Pull
from loopwright.journal.loops import Thread
from loopwright.workspace import clones, privacy
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

FIRST_PAUSE, LONGEST_PAUSE = 60, 6 * 3600


def for_checkout(repo: Repo, loop: Loop, head: str, is_dirty: bool) -> Loop:
    """For `--pr`, before any model call: a pull request must hold the run's change and nothing else of yours."""
    if is_dirty:
        raise UsageError("A pull request would publish your uncommitted edits.", "Commit and push them, or stash them.")
    if not (name := repo.git.optional("symbolic-ref", "--quiet", "--short", "HEAD")):
        raise UsageError("A pull request needs a branch to go into, and none is checked out.", "Switch to one.")
    if not (tip := Remote(repo).tip(name)) or not repo.is_ancestor(head, tip):
        raise UsageError("A pull request would publish commits that you have not pushed.", f"Push `{name}` first.")
    threads.record_ends_of_single_runs(repo, hub := pull_request.hub_of(repo))
    pull_request.on_branch(hub, name)  # a missing or refused token shows now
    return replace(loop, base=name)


def publish(session: Session, tree: str, summary: str) -> str:
    """Returns the pull request's address. Raises ConflictError where it is no longer wanted or no longer fits."""
    run, repo, hub = session.run, session.repo, pull_request.hub_of(session.repo)
    scrub = privacy.scrubber(repo)
    tracked = next(iter(session.book.items(run.item)), None) if run.item else None
    item = session.task.items[0] if session.task.items else tracked.item if tracked else None
    thread = tracked.thread if tracked and tracked.thread.branch else Thread(branch.name_of(run))
    name = item.head.branch if item and item.head else thread.branch
    pull = pulls.read_known(hub, item.pull, thread.url) if item and item.pull else pull_request.on_branch(hub, name)
    tip, ref = Remote(repo).tip(name), run.ref(f"published-{tree[:12]}")
    commit = repo.resolve(ref)
    is_pushed = commit and ((pull and pull.head_commit == commit) or (tip and repo.is_ancestor(commit, tip)))
    if not is_pushed or not pull:
        _require_wanted(session, hub, item, pull)
    if not commit or not is_pushed:
        commit = _commit(session, item, pull, name, tip, tree, unlinked(scrub(branch.message(run, summary))))
        repo.keep(ref, commit)
        repo.keep(run.ref("delivered"), commit)
        session.send()  # a worker that takes over must find this very commit
        if not Remote(repo).push(commit, name):
            raise LoopwrightError(f"Someone pushed to {name} at the same moment.")
    session.save()  # with its approval, if it had one
    title, body = pull_text.title(run, scrub), pull_text.body(session.journal.run(run.id), session.task, summary, scrub)
    pull = pull or pull_request.open_once(hub, name, session.loop.base, title, body)
    if item and thread.is_own and threads.ask_of_change(item) and pull.title != title:
        hub.send("PATCH", f"pulls/{pull.number}", {"title": title})
    if item and item.issue and thread.told and not thread.number:
        with suppress(GitHubError):  # a locked issue must not hold up its pull request
            comments.upsert(hub, item.issue, threads.status_key(run), f"**Loopwright:** the work goes on in {pull.url}")
    run.branch, run.pull_request = name, pull.url
    thread = threads.after_push(repo, thread, pull, commit, item, merging.is_by_first(session))
    session.save()
    if run.item:
        session.book.keep_thread(run.item, thread)
    latest = replace(session.journal.run(run.id), outcome=Outcome.VERIFIED)
    threads.tell(session.journal, repo, hub, latest, thread, pull.number)
    return pull.url


def next_try(session: Session, error: LoopwrightError) -> float:
    failures = sum(event.text.startswith("error:") for event in session.journal.events(session.run.id))
    asked_for = error.retry_at if isinstance(error, GitHubError) else None
    return asked_for or time.time() + min(FIRST_PAUSE * 2.0 ** min(failures, 20), LONGEST_PAUSE)


def _require_wanted(session: Session, hub: GitHub, item: Item | None, pull: Pull | None) -> None:
    """People go on while an agent works."""
    run, root = session.run, session.repo.root
    if pull and pull.state != "open":
        raise ConflictError(f"its pull request was {pull.state}")
    clones.refresh(session.repo)
    if run.item and run.loop in loop_outline.names(root) and loop_file.load(root, run.loop).publish != "pr":
        raise ConflictError("the loop no longer has `publish: pr`")
    if item and item.issue and (change := _withdrawal(session.loop, hub, item.issue)):
        session.book.update(item.key, handled="")  # to ask for it again is to ask for new work
        raise ConflictError(f"issue #{item.issue} {change}")


def _withdrawal(loop: Loop, hub: GitHub, number: int) -> str:
    try:
        issue = issues.read(hub, number)
    except GitHubError as error:
        if not error.is_gone:
            raise
        return "was deleted"
    sources = [source.issues for source in loop.discover if source.issues]
    if all(each.label and not each.mention and not issues.shared_labels(issue.labels, each.label) for each in sources):
        return "has lost its label"
    return "" if issue.is_open else "was closed"


def _commit(
    session: Session, item: Item | None, pull: Pull | None, name: str, tip: str | None, tree: str, message: str
) -> str:
    """It descends from the branch's tip, so that no push can lose a commit."""
    run, repo = session.run, session.repo
    started = item.head.commit if item and item.head else None
    if not tip and started:
        raise ConflictError(f"{name} was deleted")
    if not tip:
        return repo.commit(tree, run.base, message)
    author = threads.author_of(repo, tip)
    if author == run.id and repo.tree_of(tip) == tree:  # pushed by a runner that did not live to say so
        return tip
    if pull or not session.journal.exists(author):  # else it is what an earlier run left behind
        if not (fork := _published_before(session) or started):
            raise ConflictError(f"{name} holds other work")
        if repo.tree_of(tip) != repo.tree_of(fork):
            tree = merge(repo, fork, repo.tree_of(tip), tree)
            merging.verify_merged(session, name, tip, tree)
    # A run that mends a conflict also brings in the base.
    brought = repo.resolve(f"{run.base}^2") if session.task.start else run.base
    is_new = brought and brought != started and not repo.is_ancestor(brought, tip)
    return repo.commit(tree, tip, message, also=brought if is_new else None)


def _published_before(session: Session) -> str | None:
    """For a run that a person sent back: its work as it was then. All that differs from this is someone else's."""
    run, repo = session.run, session.repo
    for decision in reversed(session.decisions()):
        if decision.tree and repo.resolve(run.ref(f"published-{decision.tree[:12]}")):
            return repo.commit(decision.tree, run.base, "As it was published\n")
    return None
