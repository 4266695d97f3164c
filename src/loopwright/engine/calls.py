"""The one way to call an agent: reserve, launch, snapshot, settle. Re-entry returns what was stored."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from loopwright import agents
from loopwright.agents.base import Request, Transcript, scratch_of
from loopwright.core import codec
from loopwright.core.errors import Interrupted, LimitReached, LoopwrightError, OutOfTime
from loopwright.core.loop import Agent
from loopwright.core.records import Event, Reply, Role
from loopwright.core.redact import redact_within
from loopwright.core.text import clip, moment, plain
from loopwright.engine import ownership, prompts
from loopwright.engine.session import Session
from loopwright.journal.ledger import Call
from loopwright.process.launch import Output
from loopwright.workspace import files, holdout, isolation, pool
from loopwright.workspace.bench import Bench
from loopwright.workspace.git import GitError

PRICE_AFTER = 1.0
TRIES = 3
READERS = ("reviewer", "reporter")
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
        stored = _answer(session, row, tree, codec.load(Reply, row.reply) if row.reply else _recover(session, row))
        if usable(stored):
            return stored
        tree = stored.tree  # go on from the work of a call that was cut off
    answer = _launch(session, replace(job, tree=tree), len(earlier) + 1)
    reply = answer.reply
    if reply.ending == "stopped":
        raise Interrupted
    if reply.ending == "usage_limit":
        raise _paused(session, job.agent, reply.message)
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


def provider_of(agent: Agent) -> str:
    """Whose usage limit it runs into. Each command is a provider of its own."""
    return agent.agent if agent.program == "cmd" else agent.program


def _paused(session: Session, agent: Agent, said: str = "") -> LimitReached:
    until = session.journal.providers.get(provider_of(agent)).paused_until
    reached = "The provider's usage limit was reached" + (f": {said}." if said else ".")
    return LimitReached(reached, f"Work can go on at {moment(until)}.", until)


def recover(session: Session) -> None:
    """After a crash: end what the run left running, keep its work and charge what it spent."""
    pool.recover_idle_slots(session.repo)
    for row in _wind_up(session, session.run.id):
        session.run.tree = _saved_tree(session, row) or session.run.tree


def _settle_orphans(session: Session) -> None:
    """Release what crashed runs still hold of the daily budget, and charge what they spent."""
    for run in session.journal.ledger.unsettled_runs(session.run.repo) - {session.run.id}:
        with ownership.claim(run) as won:
            if won:
                with suppress(GitError):  # work that cannot be saved is an error for its own run only
                    _wind_up(session, run)


def _wind_up(session: Session, run: str) -> list[Call]:
    ledger = session.journal.ledger
    cut_off = [row for row in ledger.calls(run) if row.reply is None]
    for row in cut_off:
        _recover(session, row)
    ledger.release(run)
    return cut_off


def _launch(session: Session, job: Job, number: int) -> Answer:
    run, loop, ledger = session.run, session.loop, session.journal.ledger
    session.require_time(job.time_held_back)
    _settle_orphans(session)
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
        _audit(session, row, transcript)
        if time.monotonic() - began > PRICE_AFTER:  # the price list is slow to load
            session.watcher.on_spend(run.id, spent_before + transcript.spent_usd())
        return transcript.is_over()

    try:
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
        if job.role not in READERS:
            session.site.slot.promise(bench.purpose, _ref(row), run.base)
        who = {"member": job.agent.name, "first": "the `first` command"}.get(job.role, f"the {job.role}")
        session.say("phase", f"Attempt {job.attempt}: {who} is working")
        bench.run(command, Output(row.folder), seconds=seconds, idle=loop.limits.idle, should_stop=follow)
    finally:
        session.site.slot.save(bench.purpose)
        reply = _settle(session, row, transcript)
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
        project_notes=prompts.project_notes(session.repo, session.run.base),
    )


def _recover(session: Session, row: Call) -> Reply:
    """Close a call whose runner died, from what its guardian left on disk."""
    pool.rescue(session.repo, _ref(row))
    return _settle(session, row, agents.program(Agent(row.agent).program).transcript(row.folder))


def _settle(session: Session, row: Call, transcript: Transcript) -> Reply:
    ledger, output = session.journal.ledger, Output(row.folder)
    _audit(session, row, transcript)
    if output.log.exists():
        reply = transcript.reply(output.exit())
        reply = replace(reply, **{key: redact_within(getattr(reply, key)) for key in ("message", "result", "denials")})
    else:
        reply = Reply("stopped", "it never started", cost_basis="reported")
    # An agent that usually says what it spent, and died before it could, did not work for free.
    if reply.cost_basis == "unmetered" and reply.ending != "finished" and ledger.has_reported_cost(row):
        reply.cost_basis = "reservation"
    if reply.cost_basis == "reservation":
        reply.cost_usd = row.reserved_usd
    session.journal.providers.hear(provider_of(Agent(row.agent)), reply)
    ledger.settle(row, reply)
    files.remove(scratch_of(row.folder))  # it holds the lent login
    if row.run == session.run.id:
        session.watcher.on_spend(row.run, session.journal.run(row.run).cost_usd)
    return reply


def _audit(session: Session, row: Call, transcript: Transcript) -> None:
    for action in transcript.poll():
        event = Event(row.run, time.time(), "tool", clip(plain(f"{action.tool} {action.detail}"), 10_000))
        if session.journal.log(event, f"{row.label}/{action.id}") and row.run == session.run.id:
            session.watcher.on_event(event)


def _answer(session: Session, row: Call, started_from: str, reply: Reply) -> Answer:
    saved = _saved_tree(session, row)
    if saved and saved != started_from:
        session.run.tree = saved
    return Answer(reply, saved or started_from)


def _saved_tree(session: Session, row: Call) -> str | None:
    repo = session.repo
    saved = repo.resolve(f"{_ref(row)}^{{tree}}") if row.role not in READERS else None
    # The held-out files were missing from its worktree, not deleted.
    return saved and repo.edited(saved, holdout.find(repo, session.run.base, session.loop).tracked)


def _ref(row: Call) -> str:
    return f"refs/loopwright/{row.run}/{row.label}"
