"""The journal's side of a pull request: what it answers, how it ended, and what its status comment has said."""

import hashlib
from dataclasses import replace

from loopwright.core.records import Attempt, Decision, Item, Outcome, Run
from loopwright.deliver import branch, pull_text
from loopwright.engine import ownership
from loopwright.github import comments, pulls
from loopwright.github.client import GitHub
from loopwright.github.pulls import Pull
from loopwright.journal.loops import LoopBook, Thread
from loopwright.journal.store import Journal
from loopwright.workspace import privacy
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


def author_of(repo: Repo, commit: str) -> str:
    """The run that the commit's message names. A person who amends or rebases it leaves that as it is."""
    _, trailer, run = repo.git("log", "-1", "--format=%B", commit).rpartition(f"\n{branch.TRAILER}")
    return run.strip() if trailer else ""


def is_unattended(repo: Repo, thread: Thread, head: str) -> bool:
    """This loop pushed the head, or another did. Two loops must not each take the other's push for a person's."""
    if head == thread.head or not (thread.head and repo.resolve(f"{thread.head}^{{commit}}")):
        return head == thread.head
    return author_of(repo, head) not in ("", author_of(repo, thread.head))


def is_rejected(journal: Journal, run: Run) -> bool:
    return [decision.kind for decision in journal.get(run.id, "decision", Decision)][-1:] == ["reject"]


def after_push(repo: Repo, thread: Thread, pull: Pull, commit: str, item: Item | None, by_first: bool) -> Thread:
    if thread.head == commit:
        return thread
    head = item.head if item else None
    asks = [] if not item else list(item.asks) if head else [CHANGE + item.fingerprint]
    is_unasked = head and not any(map(is_by_a_person, asks)) and is_unattended(repo, thread, head.commit)
    return replace(
        thread,
        branch=pull.head_branch,
        number=pull.number,
        url=pull.url,
        state="open",
        is_own=thread.is_own and (bool(thread.number) or not head),
        head=commit,
        done=[*filter(is_by_a_person, thread.done), *asks],
        # Each merged bump makes the others conflict, and to redo one with `first` costs nothing.
        rounds=thread.rounds + (not by_first) if is_unasked else 0,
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
    for run in journal.published_alone(repo.key):
        home, _, number = (run.pull_request or "").rpartition("/pull/")
        if not home.endswith(f"/{hub.owner}/{hub.name}"):
            continue
        if (pull := pulls.read_known(hub, int(number), f"{home}/pull/{number}")).state != "open":
            record_state(journal, pull)


def tell(journal: Journal, repo: Repo, hub: GitHub, run: Run, thread: Thread, number: int) -> None:
    """Bring the one status comment up to date. It goes on the issue for as long as there is no pull request."""
    told = hashlib.sha256(ascii([number, run.id, run.outcome, run.attempts, thread.note]).encode()).hexdigest()[:16]
    if told == thread.told:
        return
    earlier = journal.of_item(run.repo, run.loop, run.item) if run.item else []
    runs = [each for each in earlier if each.id != run.id and each.pull_request in (None, run.pull_request)]
    attempts = journal.get(run.id, "attempt", Attempt)
    text = pull_text.status([*runs, run], attempts[-1].summary if attempts else "", thread.note, privacy.scrubber(repo))
    comments.upsert(hub, number, status_key(run), text)
    if run.item:
        LoopBook(journal.database, run.repo, run.loop).keep_thread(run.item, replace(thread, told=told))


def status_key(run: Run) -> str:
    return f"status {run.loop}"


def _was_closed(run: Run) -> bool:
    return run.outcome == Outcome.FAILED and run.reason == CLOSED


def _news(pull: Pull) -> str:
    return f"merged as {(pull.merge_commit or '')[:8]}" if pull.state == "merged" else "reopened"
