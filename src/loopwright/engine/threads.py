"""The journal's side of a pull request: what it answers, how it ended, and what its status comment has said."""

import hashlib
from dataclasses import replace
from pathlib import Path

from loopwright.core.home import state_home, work_home
from loopwright.core.records import Attempt, Item, Outcome, Run
from loopwright.deliver import pull_text
from loopwright.engine import ownership
from loopwright.github import comments, pulls
from loopwright.github.client import GitHub
from loopwright.github.pulls import Pull
from loopwright.journal.loops import LoopBook, Thread
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

CHANGE = "item:"
"""Starts the id of the ask that an item makes by changing. Its fingerprint follows."""
CLOSED = "Its pull request was closed without merging."


def ask_of_change(item: Item) -> str | None:
    return next((ask for ask in item.asks if ask.startswith(CHANGE)), None)


def is_by_a_person(ask: str) -> bool:
    return not ask.startswith(("ci:", "conflict:"))


def is_untouched(thread: Thread, head: str) -> bool:
    """Running `first` again gives all that the branch holds."""
    return thread.by_first and thread.head == head


def after_push(thread: Thread, pull: Pull, commit: str, item: Item | None, by_first: bool) -> Thread:
    if thread.head == commit:
        return thread
    head = item.head if item else None
    asks = [] if not item else list(item.asks) if head else [CHANGE + item.fingerprint]
    is_unasked = head and head.commit == thread.head and not any(map(is_by_a_person, asks))
    return replace(
        thread,
        branch=pull.head_branch,
        number=pull.number,
        url=pull.url,
        state="open",
        is_own=thread.is_own and (bool(thread.number) or not head),
        head=commit,
        done=[*filter(is_by_a_person, thread.done), *asks],
        rounds=thread.rounds + 1 if is_unasked else 0,
        by_first=by_first and (not head or is_untouched(thread, head.commit)),
        note="",
    )


def record_state(journal: Journal, pull: Pull) -> None:
    """Its last verified run stands for it. Those that still wait have nothing left to wait for."""
    runs = journal.of_pull_request(pull.url)
    last = next((run for run in reversed(runs) if run.outcome == Outcome.VERIFIED or _was_closed(run)), None)
    for run in runs:
        with ownership.claim(run.id) as won:
            if run is last and pull.state == "closed":
                run.outcome, run.reason = Outcome.FAILED, CLOSED
            elif run is last:
                run.outcome, run.reason = Outcome.VERIFIED, f"Its pull request was {_news(pull)}."
                run.merged = pull.merge_commit if pull.state == "merged" else None
            elif won and pull.state != "open" and (run.phase != "done" or run.outcome == Outcome.BLOCKED):
                run.phase, run.outcome, run.reason = (
                    "done",
                    Outcome.FAILED,
                    f"It was too late: the pull request was {pull.state}.",
                )
            else:
                continue
            journal.save(run)
            journal.mark_read(run)


def record_ends_of_single_runs(repo: Repo, hub: GitHub) -> None:
    journal = Journal()
    for run in journal.published_alone(str(repo.root)):
        home, _, number = (run.pull_request or "").rpartition("/pull/")
        if home.endswith(f"/{hub.owner}/{hub.name}") and (pull := pulls.read(hub, int(number))).state != "open":
            record_state(journal, pull)


def tell(journal: Journal, hub: GitHub, run: Run, thread: Thread, number: int) -> None:
    """Bring the one status comment up to date. It goes on the issue for as long as there is no pull request."""
    told = hashlib.sha256(ascii([number, run.id, run.outcome, run.attempts, thread.note]).encode()).hexdigest()[:16]
    if told == thread.told:
        return
    earlier = journal.of_item(run.repo, run.loop, run.item) if run.item else []
    runs = [each for each in earlier if each.id != run.id and each.pull_request in (None, run.pull_request)]
    attempts = journal.get(run.id, "attempt", Attempt)
    text = pull_text.status([*runs, _public(run)], attempts[-1].summary if attempts else "", thread.note)
    comments.upsert(hub, number, status_key(run), text)
    if run.item:
        LoopBook(journal.database, run.repo, run.loop).keep_thread(run.item, replace(thread, told=told))


def status_key(run: Run) -> str:
    return f"status {run.loop}"


def _public(run: Run) -> Run:
    reason = run.reason
    for folder, name in ((state_home(), "STATE"), (work_home(), "STATE"), (run.repo, "."), (Path.home(), "~")):
        reason = reason.replace(f"{folder}/", f"{name}/")
    return replace(run, reason=reason)


def _was_closed(run: Run) -> bool:
    return run.outcome == Outcome.FAILED and run.reason == CLOSED


def _news(pull: Pull) -> str:
    return f"merged as {(pull.merge_commit or '')[:8]}" if pull.state == "merged" else "reopened"
