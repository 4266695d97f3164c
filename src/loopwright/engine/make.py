"""The make phase: one attempt by the maker or the fixer, or the decision to stop."""

from collections.abc import Sequence

from loopwright.core.errors import LimitReached, LoopwrightError, OutOfTime
from loopwright.core.records import Attempt, Outcome, Reply, Role
from loopwright.core.text import clip, dollars, plain, some
from loopwright.engine import prompts
from loopwright.engine.calls import Answer, Job, call
from loopwright.engine.review import NOT_REVIEWED
from loopwright.engine.session import Session
from loopwright.engine.steps import Continue, Done, Step, Wait
from loopwright.engine.stop_rules import Stop, next_move
from loopwright.workspace.snapshot import watch_checkout

VERIFY_SHARE = 0.2
"""Of the run's time, so that the work of a maker that overruns can still be judged."""
SCHEMA = {
    "type": "object",
    "properties": {
        "summary": {"type": "string", "description": "The root cause, and what you changed."},
        "blocked": {"type": "string", "description": "Only if you give up: the reason, or your question."},
    },
}


def make(session: Session) -> Step:
    run, history, recent = session.run, session.attempts(), session.attempts_since_decision()
    move = next_move(recent, session.loop.limits.attempts)
    if isinstance(move, Stop):
        refusal = history[-1].refusal
        reason = move.reason + (f" Last refusal, by {refusal.gate}: {refusal.detail}." if refusal else "")
        more = f" To go on: `loopwright resume {run.id} --attempts {len(recent) * 2}`."
        failed = Wait(Outcome.FAILED, reason + more) if move.more_would_help else Done(Outcome.FAILED, reason)
        return _for_approval(session, recent, move.reason) or failed
    last = history[-1] if history else None
    start = (last.evidence.restart if last.evidence else last.tree) if last else session.repo.tree_of(run.base)
    attempt = _attempt(session, move, history, start)
    session.keep(attempt)
    run.attempts, run.tree = attempt.number, attempt.tree
    if attempt.note:
        session.say("note", attempt.note)
    if attempt.blocked:
        said = f"The {move} stopped: {attempt.blocked}"
        return _for_approval(session, recent, said) or Done(Outcome.BLOCKED, said)
    return Continue("verify")


def _attempt(session: Session, role: Role, history: Sequence[Attempt], start: str) -> Attempt:
    loop, number = session.loop, len(history) + 1

    def usable(answer: Answer) -> bool:
        ending = answer.reply.ending
        has_work = ending in ("budget", "timeout", "failed") and answer.tree != start
        return has_work or ending in ("finished", "turns", "idle")

    job = Job(
        agent=loop.fixer if role == "fixer" and loop.fixer else loop.maker,
        role=role,
        attempt=number,
        name="",
        tree=start,
        prompt=lambda: prompts.for_maker(session, role, history),
        schema=SCHEMA,
        usable=usable,
        time_held_back=loop.limits.time * VERIFY_SHARE,
    )
    with watch_checkout(session.repo, enabled=loop.sandbox.off) as outside:
        answer = call(session, job)
    reply = answer.reply
    if not usable(answer):
        raise _nothing_came_of(session, role, reply)
    attempt = Attempt(number, role, answer.tree, _said(reply, "summary"), _said(reply, "blocked"))
    notes = [reply.message] * (reply.ending != "finished")
    notes += [f"denied: {some(reply.denials, 3)}"] * bool(reply.denials)
    notes += [f"your checkout changed during the call, and was left so: {some(outside)}"] * bool(outside)
    attempt.note = plain("; ".join(notes))
    if reply.denials and answer.tree == start and not attempt.blocked:
        attempt.blocked = f"it changed nothing, and was denied {some(reply.denials, 3)}. See `deny` and `tools`."
    return attempt


def _nothing_came_of(session: Session, role: Role, reply: Reply) -> LoopwrightError:
    """Why a call that changed nothing is not charged as an attempt."""
    if reply.ending == "timeout":
        return OutOfTime(f"The run's time ran out while the {role} was working.")
    if reply.ending == "budget":
        return LimitReached(
            f"The {role} used its share of the money ({dollars(reply.cost_usd)}) before it changed anything.",
            f"Raise the limit with {session.journal.ledger.how_to_raise(session.run, session.loop.limits)}.",
        )
    return LoopwrightError(f"The {role} failed and changed nothing: {reply.message.rstrip('.')}.")


def _said(reply: Reply, key: str) -> str:
    value = (reply.result or {}).get(key) or ""
    text = "it gave no reason" if value is True else clip(plain(str(value)).strip(), 2000)
    return "" if text.lower().strip(".") in ("no", "none", "false", "null", "n/a") else text


def _for_approval(session: Session, history: Sequence[Attempt], why: str) -> Wait | None:
    """Where some attempt was green with a change to the exam, the last word is a person's."""
    for attempt in reversed(history):
        if attempt.evidence and (held := attempt.evidence.approvable):
            session.run.tree, session.run.evidence = held.tree, [*held.gates, NOT_REVIEWED]
            detail = next(gate.detail for gate in held.gates if gate.result == "held")
            return Wait(Outcome.NEEDS_APPROVAL, f"Attempt {attempt.number} is {detail}. {why}")
    return None
