"""The one way to call an agent: reserve, launch, snapshot, settle. Re-entry returns what was stored."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from loopwright import agents
from loopwright.agents.base import Request, scratch_of
from loopwright.core import codec, tracing
from loopwright.core.errors import Interrupted, LimitReached, LoopwrightError, OutOfTime
from loopwright.core.loop import Agent
from loopwright.core.records import Reply, Role
from loopwright.core.text import moment, plain
from loopwright.engine import closing, ownership, prompts
from loopwright.engine.session import Session
from loopwright.engine.sharing import runs as sharing
from loopwright.journal.ledger import Call
from loopwright.journal.providers import provider_of
from loopwright.process.launch import Output
from loopwright.workspace import isolation
from loopwright.workspace.bench import Bench

PRICE_AFTER = 1.0
TRIES = 3
T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    agent: Agent
    role: Role
    attempt: int
    name: str
    tree: str
    prompt: Callable[[], str]
    schema: Mapping[str, Any]
    time_held_back: float = 0
    variables: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Answer:
    reply: Reply
    tree: str
    """The worktree as the agent left it. A reviewer's edits are dropped."""


def call(session: Session, job: Job, usable: Callable[[Answer], bool]) -> Answer:
    """A stored answer that is `usable` settles the job. Raises where the agent could not work at all."""
    key = (job.attempt, job.role, job.name)
    earlier = [c for c in session.journal.ledger.calls(session.run.id) if (c.attempt, c.role, c.name) == key]
    tree = job.tree
    for row in earlier:
        stored = _answer(session, row, tree, codec.load(Reply, row.reply) if row.reply else closing.close(session, row))
        if usable(stored):
            return stored
        tree = stored.tree  # go on from the work of a call that was cut off
    with tracing.span(f"call {job.role}", session.run.id, is_leaf=True) as traced:
        answer = _launch(session, replace(job, tree=tree), len(earlier) + 1)
        reply = answer.reply
        traced |= {"agent": provider_of(job.agent).partition(":")[0], "attempt": job.attempt}
        traced |= {"ending": reply.ending, "cost_usd": reply.cost_usd, "cost_basis": reply.cost_basis}
    if reply.ending == "stopped":
        raise Interrupted
    if reply.ending == "usage_limit":
        raise _paused(session, job.agent, reply.message, is_a_guess=not reply.resets_at)
    if reply.ending == "unable":
        error = LoopwrightError(f"The {job.role} could not run: {reply.message.rstrip('.')}.", reply.remedy)
        if reply.is_login and session.loop.name:
            session.book.set(halted=plain(str(error)))
        raise error
    return answer


def ask(session: Session, job: Job, read: Callable[[Reply], T | None], wanted: str) -> T:
    """For an agent whose work is its answer: only a valid one, from a call that ended well, will do."""

    def valid(answer: Answer) -> T | None:
        return read(answer.reply) if answer.reply.ending == "finished" else None

    for _ in range(TRIES):
        answer = call(session, job, lambda stored: valid(stored) is not None)
        if (found := valid(answer)) is not None:
            return found
        if answer.reply.ending == "timeout":
            raise OutOfTime(f"The run's time ran out while the {job.role} was working.")
        if answer.reply.ending == "budget":
            raise session.journal.ledger.out_of_money(
                session.run, session.loop, f"The {job.role} used its share of the money."
            )
        session.say("note", f"the {job.role} gave no valid {wanted}")
    last = f" Last time: {answer.reply.message.rstrip('.')}." if answer.reply.message else ""
    raise LoopwrightError(f"The {job.role} gave no valid {wanted} in {TRIES} tries.{last}")


def side_by_side(session: Session, jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Each finishes and is stored, even if another raises."""
    session.site  # noqa: B018 (take the slot once, before the threads ask for it)
    with ThreadPoolExecutor(len(jobs)) as threads:
        futures = [threads.submit(job) for job in jobs]
    return [future.result() for future in futures]


def _paused(session: Session, agent: Agent, said: str = "", is_a_guess: bool = False) -> LimitReached:
    until = session.journal.providers.get(provider_of(agent)).paused_until
    reached = "The provider's usage limit was reached" + (f": {said}." if said else ".")
    when = "It gave no reset time, so the next try is" if is_a_guess else "Work can go on"
    return LimitReached(reached, f"{when} at {moment(until)}.", until)


def _launch(session: Session, job: Job, number: int) -> Answer:
    run, loop, ledger = session.run, session.loop, session.journal.ledger
    session.require_time(job.time_held_back)
    closing.settle_orphans(session)
    provider = session.journal.providers.get(provider_of(job.agent))
    if provider.is_paused:
        raise _paused(session, job.agent)
    bench = session.bench(
        {"reviewer": "review", "member": "member", "reporter": "review"}.get(job.role, "work") + job.name
    )
    bench.load(job.tree, granted=job.agent.read)
    seconds, prompt = session.require_time(job.time_held_back), job.prompt()
    is_notional = bool(loop.name) and loop.billing == "subscription" and provider.window is not None
    wanted = Call(run.id, job.attempt, job.role, job.name, number, job.agent.agent, is_notional)
    row = ledger.reserve(wanted, run, loop, ownership.is_live)
    program, scratch = agents.program(job.agent.program), scratch_of(row.folder)
    transcript, began = program.transcript(row.folder), time.monotonic()
    spent_before = session.journal.run(run.id).cost_usd

    def follow() -> bool:
        closing.audit(session, row, transcript)
        if time.monotonic() - began > PRICE_AFTER:  # the price list is slow to load
            session.watcher.on_spend(run.id, spent_before + transcript.spent_usd())
        return transcript.is_over()

    try:
        sharing.publish(session)
        scratch.mkdir(parents=True, exist_ok=True)
        (row.folder / "prompt.md").write_text(plain(f"{prompt}\n{program.how_to_answer(job.schema)}\n"), "utf-8")
        command = program.launch(_request(session, job, row, bench))
        granted = isolation.granted_paths(session.repo, job.agent.read)
        command = replace(
            command,
            env={**command.env, **(job.variables or {})},
            stdin=row.folder / "prompt.md",
            read=[*command.read, *granted, session.check_logs],
            write=[*command.write, scratch],
        )
        if job.role not in closing.READERS:
            session.site.slot.promise(bench.purpose, closing.ref_of(row), run.base)
        if not session.watcher.admits(row):
            raise Interrupted
        who = {"member": job.agent.name, "first": "the `first` command"}.get(job.role, f"the {job.role}")
        session.say("phase", f"Attempt {job.attempt}: {who} is working")
        session.journal.database.require_fence()
        bench.run(command, Output(row.folder), seconds=seconds, idle=loop.limits.idle, should_stop=follow)
    finally:
        session.site.slot.save(bench.purpose)
        reply = closing.settle(session, row, transcript)
    sharing.save(session)
    return _answer(session, row, job.tree, reply)


def _request(session: Session, job: Job, row: Call, bench: Bench) -> Request:
    loop = session.loop
    return Request(
        agent=job.agent,
        role=job.role,
        attempt=job.attempt,
        folder=row.folder,
        worktree=bench.path,
        usd=row.reserved_usd,
        turns=job.agent.turns or loop.limits.turns,
        billing=loop.billing,
        deny=loop.deny,
        schema=job.schema,
        skills=[session.repo.root / os.path.expanduser(folder) for folder in loop.skills],
        mcp=loop.mcp,
        after_edit=loop.after_edit,
        project_notes=prompts.project_notes(session.repo, session.run.base),
    )


def _answer(session: Session, row: Call, started_from: str, reply: Reply) -> Answer:
    saved = closing.saved_tree(session, row)
    if saved and saved != started_from:
        session.run.tree = saved
    return Answer(reply, saved or started_from)
