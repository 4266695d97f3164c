"""One call of an agent that changes files: a maker, a fixer or a member of a team."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from loopwright.core.errors import LoopwrightError, OutOfTime
from loopwright.core.loop import Agent
from loopwright.core.records import Reply, Role
from loopwright.core.text import clip, dollars, plain, some
from loopwright.engine.calls import Answer, Job, call
from loopwright.engine.session import Session
from loopwright.workspace.snapshot import watch_checkout

VERIFY_SHARE = 0.2
"""Of the run's time, so that the work of a maker that overruns can still be judged."""
SCHEMA = {
    "type": "object",
    "properties": {
        "summary": {"type": "string", "description": "What you found, and what you changed."},
        "blocked": {"type": "string", "description": "Only if you give up: the reason, or your question."},
        "lesson": {"type": "string", "description": "Only if there is one: a fact that later work here needs."},
    },
}


@dataclass(frozen=True)
class Work:
    tree: str
    summary: str
    blocked: str
    lesson: str
    note: str


def do(
    session: Session,
    agent: Agent,
    role: Role,
    attempt: int,
    start: str,
    prompt: Callable[[], str],
    name: str = "",
    variables: Mapping[str, str] | None = None,
) -> Work:
    def usable(answer: Answer) -> bool:
        ending = answer.reply.ending
        has_work = ending in ("budget", "timeout", "failed") and answer.tree != start
        return has_work or ending in ("finished", "turns", "idle") or (role == "first" and ending == "failed")

    held_back = session.loop.limits.time * VERIFY_SHARE
    with watch_checkout(session.repo, enabled=session.loop.sandbox.off) as outside:
        answer = call(session, Job(agent, role, attempt, name, start, prompt, SCHEMA, held_back, variables), usable)
    reply = answer.reply
    if not usable(answer):
        raise _nothing_came_of(session, role, reply)
    notes = [reply.message] * (reply.ending != "finished")
    notes += [f"denied: {some(reply.denials, 3)}"] * bool(reply.denials)
    notes += [f"your checkout changed during the call, and was left so: {some(outside)}"] * bool(outside)
    blocked = _said(reply, "blocked")
    if reply.denials and answer.tree == start and not blocked and role != "member":
        blocked = f"it changed nothing, and was denied {some(reply.denials, 3)}. See `deny` and `tools`."
    tree = start if role == "first" and reply.ending != "finished" else answer.tree
    return Work(tree, _said(reply, "summary"), blocked, _said(reply, "lesson")[:300], plain("; ".join(notes)))


def _nothing_came_of(session: Session, role: Role, reply: Reply) -> LoopwrightError:
    """Why a call that changed nothing is not charged as an attempt."""
    if reply.ending == "timeout":
        return OutOfTime(f"The run's time ran out while the {role} was working.")
    if reply.ending == "budget":
        used = f"The {role} used its share of the money ({dollars(reply.cost_usd)}) before it changed anything."
        return session.journal.ledger.out_of_money(session.run, session.loop, used)
    return LoopwrightError(f"The {role} failed and changed nothing: {reply.message.rstrip('.')}.")


def _said(reply: Reply, key: str) -> str:
    value = (reply.result or {}).get(key) or ""
    text = "it gave no reason" if value is True else clip(plain(str(value)).strip(), 2000)
    return "" if text.lower().strip(".") in ("no", "none", "false", "null", "n/a") else text
