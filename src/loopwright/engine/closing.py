"""Close a call, as it ends or after a crash: charge it, log its actions and find the work that it left."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from loopwright import agents
from loopwright.agents.base import Transcript, scratch_of
from loopwright.core.loop import Agent
from loopwright.core.records import CostBasis, Event, Reply
from loopwright.core.redact import redact_within
from loopwright.core.text import clip, plain
from loopwright.engine import ownership, travel
from loopwright.engine.session import Session
from loopwright.engine.sharing import runs as sharing
from loopwright.journal.ledger import Call
from loopwright.journal.providers import provider_of
from loopwright.journal.shared import SharedBook
from loopwright.process.launch import Output
from loopwright.workspace import files, holdout, pool
from loopwright.workspace.git import GitError

READERS = ("reviewer", "reporter")
ANSWERED = ("finished", "usage_limit", "unable")


def recover(session: Session) -> None:
    """After a crash: end what the run left running, keep its work and charge what it spent."""
    pool.recover_idle_slots(session.repo)
    if session.loop.name:
        sharing.take(session)
    for row in _wind_up(session, session.run.id):
        session.run.tree = saved_tree(session, row) or session.run.tree


def settle_orphans(session: Session) -> None:
    """Release what crashed runs still hold of the daily budget, and charge what they spent."""
    unsettled = session.journal.ledger.unsettled_runs(session.run.repo) - {session.run.id}
    for run in unsettled - ownership.live(unsettled) if session.journal.database.is_shared else unsettled:
        other = session.journal.run(run)
        if SharedBook(session.journal.database, other.repo, other.loop).held_elsewhere_until() is not None:
            continue  # another machine's, which only the state branch can declare gone
        with ownership.claim(run) as won:
            if won:
                session.journal.database.fence_by(run)
                with suppress(GitError):  # work that cannot be saved is an error for its own run only
                    _wind_up(session, run)


def _wind_up(session: Session, run: str) -> list[Call]:
    ledger = session.journal.ledger
    cut_off = [row for row in ledger.calls(run) if row.reply is None]
    for row in cut_off:
        close(session, row)
    ledger.release(run)
    return cut_off


def close(session: Session, row: Call) -> Reply:
    """Close a call whose runner died, from what its guardian left on disk."""
    pool.rescue(session.repo, ref_of(row))
    return settle(session, row, agents.program(Agent(row.agent).program).transcript(row.folder))


def settle(session: Session, row: Call, transcript: Transcript) -> Reply:
    ledger, output = session.journal.ledger, Output(row.folder)
    audit(session, row, transcript)
    session.errands.wait()
    if output.log.exists():
        reply = transcript.reply(output.exit())
        reply = replace(reply, **{key: redact_within(getattr(reply, key)) for key in ("message", "result", "denials")})
    elif session.journal.database.is_shared and not row.folder.exists():
        basis: CostBasis = "unmetered" if ledger.is_unmetered(row) else "reservation"
        reply = Reply("stopped", "its machine went silent", cost_basis=basis)
    else:
        reply = Reply("stopped", "it never started", cost_basis="reported")
    # An agent that usually says what it spent, and died before it could, did not work for free.
    if reply.cost_basis == "unmetered" and reply.ending not in ANSWERED and ledger.has_reported_cost(row):
        reply.cost_basis = "reservation"
    if reply.cost_basis == "reservation":
        reply.cost_usd = row.reserved_usd
    session.journal.providers.hear(provider_of(Agent(row.agent)), reply)
    with suppress(GitError):  # the end of the phase insists
        _send(session, row)
    ledger.settle(row, reply)
    files.remove(scratch_of(row.folder))  # it holds the lent login
    if row.run == session.run.id:
        session.watcher.on_spend(row.run, session.journal.run(row.run).cost_usd)
    return reply


def _send(session: Session, row: Call) -> None:
    """Whoever reads that a call has ended looks for its work, and may be on another machine."""
    if row.run == session.run.id:
        session.send()
    elif row.folder.exists() and travel.travels(session.journal, orphan := session.journal.run(row.run)):
        travel.Luggage(session.journal, session.repo, orphan).send()


def audit(session: Session, row: Call, transcript: Transcript) -> None:
    def log(event: Event, source: str) -> None:
        if session.journal.log(event, source) and row.run == session.run.id:
            session.watcher.on_event(event)

    for action in transcript.poll():
        event = Event(row.run, time.time(), "tool", clip(plain(f"{action.tool} {action.detail}"), 10_000))
        session.errands.add(partial(log, event, f"{row.label}/{action.id}"))


def saved_tree(session: Session, row: Call) -> str | None:
    repo = session.repo
    saved = repo.resolve(f"{ref_of(row)}^{{tree}}") if row.role not in READERS else None
    # The held-out files were missing from its worktree, not deleted.
    return saved and repo.edited(saved, holdout.find(repo, session.run.base, session.loop).tracked)


def ref_of(row: Call) -> str:
    return f"refs/loopwright/{row.run}/{row.label}"
