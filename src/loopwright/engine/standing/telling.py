"""After a pass: the digest, the alert and STATE.md.

What is new is measured against what was told, not against the pass before, so a crash loses no news.
"""

import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Loop
from loopwright.core.records import Outcome
from loopwright.deliver import notify, state_file
from loopwright.engine import ownership
from loopwright.engine.standing import board, news, pruning, state_page
from loopwright.engine.standing.board import Card
from loopwright.engine.standing.shift import Shift
from loopwright.journal.loops import LoopBook
from loopwright.journal.outbox import MOST_TRIES, Message, Outbox, Told
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

ALERT, DIGEST = "alert", "digest"
LOCK_WAIT = 120


def tell(shift: Shift, since: float) -> None:
    """`since` is when the pass began."""
    journal, repo, loop, outbox = shift.journal, shift.repo, shift.loop, Outbox(shift.book)
    with journal.database.transaction():
        told, cards = outbox.told(), board.cards(journal, shift.book)
        _queue_alert(outbox, repo, loop, told, _needs(shift, told, cards, since))
        _queue_digest(shift, outbox, told, cards)
        outbox.remember(told)
    with _said_if_it_fails(shift, f"{state_file.PATH} was not written"):
        state_page.write(journal, repo)
    for problem in _send(journal, repo, loop, shift.by_a_person, LOCK_WAIT):
        shift.watcher.say("note", problem)
    with _said_if_it_fails(shift, "Old runs were not pruned"):
        pruning.prune(journal, repo)


def flush(journal: Journal, repo: Repo, loop: Loop, other_needs: Mapping[str, str]) -> list[str]:
    """Send what is due, with no pass. Returns what went wrong, for a person to read."""
    book = LoopBook(journal.database, repo.key, loop.name)
    outbox = Outbox(book)
    needs = {**news.of_the_loop(book.state()), **other_needs}
    if needs.keys() - outbox.told().alerts.keys():  # a halted or broken loop has no pass to say so
        with journal.database.transaction():
            told = outbox.told()
            _queue_alert(outbox, repo, loop, told, needs)
            outbox.remember(told)
    is_due = any(message.tries < MOST_TRIES and message.is_due for message in outbox.unsent())
    return _send(journal, repo, loop, at_once=False, wait=0) if is_due else []


def _needs(shift: Shift, told: Told, cards: list[Card], since: float) -> dict[str, str]:
    """Why a person is needed. Those that are over leave `told`, so that they are told if they come back."""
    failure = news.failure_of(shift, cards)
    needs = news.of_the_loop(shift.book.state()) | news.of_the_pass(shift, failure) | news.of_the_runs(shift)
    was_cut_short = bool(shift.skipped) or shift.watcher.stop.is_set()
    unknown = (news.FAILED, news.UNREAD) if was_cut_short else (news.UNREAD,) * bool(failure)
    told.alerts = {key: at for key, at in told.alerts.items() if key in needs or key in unknown}
    if not was_cut_short:
        told.failure = failure
        # A schedule starts no pass of a halted loop, so someone has enabled it since.
        if not shift.by_a_person and told.alerts.get(news.HALTED, since) < since:
            del told.alerts[news.HALTED]
    return needs


def _queue_alert(outbox: Outbox, repo: Repo, loop: Loop, told: Told, needs: Mapping[str, str]) -> None:
    if fresh := {key: text for key, text in needs.items() if key not in told.alerts}:
        title = f"{repo.root.name}: {loop.name} needs you"
        outbox.add(f"{ALERT} {uuid.uuid4().hex}", len(loop.notify), title, "\n\n".join(fresh.values()))
        told.alerts |= dict.fromkeys(fresh, time.time())


def _queue_digest(shift: Shift, outbox: Outbox, told: Told, cards: list[Card]) -> None:
    loop, before = shift.loop, told.marks
    unread = [run for run in shift.journal.unread(shift.book.repo, loop.name) if run.outcome == Outcome.REPORTED]
    reports = [run for run in unread if run.id not in told.reports]
    # What was ticked before the loop ever saw it is no news.
    known = [card for card in cards if card.key in before or card.run or card.state != "done"]
    changed = [card for card in known if card.mark != before.get(card.key)]
    told.new = [card.key for card in changed if card.key not in before]
    told.resolved = [c.key for c in changed if c.state == "done" and not before.get(c.key, "").startswith("done")]
    told.marks, told.reports = {card.key: card.mark for card in cards}, [run.id for run in unread]
    if told.alerts.keys() & {news.HALTED, news.FAILED, news.UNREAD}:  # the alert has said why the rest waits
        changed = [card for card in changed if card.run and card.run.outcome != Outcome.ERROR]
    if changed or reports:
        tags = dict.fromkeys((card.key for card in changed), "") | dict.fromkeys(told.new, " (new)")
        counts, parts = news.digest(shift, cards, tags | dict.fromkeys(told.resolved, " (resolved)"), reports)
        parts = [f"This may be out of date. {told.failure}"] * bool(told.failure) + parts
        key = " ".join([DIGEST, uuid.uuid4().hex, *(run.id for run in reports)])
        outbox.add(key, len(loop.notify), f"{shift.repo.root.name}: {loop.name}: {counts}", "\n\n".join(parts))


def _send(journal: Journal, repo: Repo, loop: Loop, at_once: bool, wait: float) -> list[str]:
    outbox, problems = Outbox(LoopBook(journal.database, repo.key, loop.name)), []
    with _turn_to_send(repo, loop, wait) as won:
        if not won:
            return []
        outbox.keep_targets(len(loop.notify))
        due = [each for each in outbox.unsent() if each.tries < MOST_TRIES and (at_once or each.is_due)]
        for position, entry in enumerate(loop.notify):
            try:
                _send_to(journal, outbox, entry, [each for each in due if each.target == str(position)])
            except LoopwrightError as error:
                problems.append(f"{loop.name} cannot notify {notify.name_of(entry, position)}: {error}")
        with journal.database.transaction():
            told = outbox.told()
            told.send_failure = " ".join(problems) or (told.send_failure if outbox.unsent() else "")
            outbox.remember(told)
    return problems


def _send_to(journal: Journal, outbox: Outbox, entry: str, messages: list[Message]) -> None:
    """It stops at the first failure, which counts as a try for all that wait."""
    for message in messages:
        outbox.count_try(message)
    notify.address_of(entry)  # an unset variable is said before there is news to miss
    for message in messages:
        kind, _, *reports = message.key.split()
        notify.send(entry, message.title, message.body, is_alert=kind == ALERT)
        with journal.database.transaction():
            outbox.mark_sent(message)
            for report in reports:
                journal.mark_read(journal.run(report))


def _turn_to_send(repo: Repo, loop: Loop, wait: float) -> AbstractContextManager[bool]:
    return ownership.claim_in(repo, f"outbox/{loop.name}", wait)


@contextmanager
def _said_if_it_fails(shift: Shift, what: str) -> Iterator[None]:
    """The pass's work is done, and a chore must not make it look failed."""
    try:
        yield
    except (LoopwrightError, OSError) as error:
        shift.watcher.say("note", f"{what}: {error}")
