"""The make phase: one attempt, or the decision to stop."""

import json
import re
from collections.abc import Sequence
from functools import partial

from loopwright.core.loop import Agent
from loopwright.core.records import Attempt, Item, Outcome, Role
from loopwright.engine import prompts, team, work
from loopwright.engine.review import NOT_REVIEWED
from loopwright.engine.session import Session
from loopwright.engine.steps import Continue, Done, Step, Wait
from loopwright.engine.stop_rules import Stop, next_move


def make(session: Session) -> Step:
    run, history = session.run, session.attempts()
    recent = [attempt for attempt in session.attempts_since_decision() if attempt.role != "first"]
    move = next_move(recent, session.loop.limits.attempts)
    if isinstance(move, Stop):
        refusal = history[-1].refusal
        reason = move.reason + (f" Last refusal, by {refusal.gate}: {refusal.detail}." if refusal else "")
        more = f" To go on: `loopwright resume {run.id} --attempts {len(recent) * 2}`."
        failed = Wait(Outcome.FAILED, reason + more) if move.more_would_help else Done(Outcome.FAILED, reason)
        return _for_approval(session, recent, move.reason) or failed
    attempt = _attempt(session, move, history)
    session.keep(attempt)
    run.attempts, run.tree = attempt.number, attempt.tree
    if attempt.note:
        session.say("note", attempt.note)
    if attempt.blocked:
        said = f"The {attempt.role} stopped: {attempt.blocked}"
        return _for_approval(session, recent, said) or Done(Outcome.BLOCKED, said)
    return Continue("verify")


def _attempt(session: Session, role: Role, history: Sequence[Attempt]) -> Attempt:
    loop, task, number = session.loop, session.task, len(history) + 1
    last = history[-1] if history else None
    start = (last.evidence.restart if last.evidence else last.tree) if last else session.repo.tree_of(session.run.base)
    if task.spec:
        return _draft(session, number, start)
    if loop.first and not history:
        variables = _variables(task.items[0]) if task.items else {}
        done = work.do(session, Agent(f"cmd:{loop.first}"), "first", number, start, lambda: "", variables=variables)
        if done.tree != start:
            return Attempt(number, "first", done.tree, "Made by the loop's `first` command, with no model.")
    brief = None
    if loop.team and all(attempt.role in ("first", "drafter") for attempt in history):
        brief = team.convene(session, loop.team, start)
        start = brief.tree
        if loop.team.mode == "build" and (brief.blocked or not brief.conflicts):
            summary = "\n".join(f"{name}: {said}" for name, said in brief.said.items())
            return Attempt(number, "member", brief.tree, summary, brief.blocked.strip())
    agent = loop.fixer if role == "fixer" and loop.fixer else loop.maker
    prompt = partial(
        prompts.for_maker, session, role, history, brief.said if brief else {}, brief.conflicts if brief else []
    )
    done = work.do(session, agent, role, number, start, prompt)
    return Attempt(number, role, done.tree, done.summary, done.blocked, done.lesson, done.note)


def _draft(session: Session, number: int, start: str) -> Attempt:
    """Nothing is built from a spec that no person has read."""
    spec, run = session.task.spec, session.run.id
    done = work.do(session, session.loop.maker, "maker", number, start, partial(prompts.for_draft, session.task))
    draft = session.repo.files(done.tree).get(spec)
    read = f"Read it with `loopwright diff {run}`. Then `loopwright answer {run} TEXT` builds it, with your changes."
    blocked = f"{spec} did not exist, so it was drafted. {read}" if draft else f"{spec} does not exist. {done.blocked}"
    return Attempt(number, "drafter", session.repo.edited(start, {spec: draft}), blocked=blocked.strip())


def _variables(item: Item) -> dict[str, str]:
    """As variables, never as shell text."""
    values = {"id": item.key, **item.fields, "title": item.title, "body": item.body}
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}
    return {
        f"LOOPWRIGHT_ITEM_{re.sub(r'[^A-Z0-9]', '_', k.upper())}": v.replace("\0", "")[:30_000]
        for k, v in texts.items()
    }


def _for_approval(session: Session, history: Sequence[Attempt], why: str) -> Wait | None:
    """Where some attempt was green with a change to the exam, the last word is a person's."""
    for attempt in reversed(history):
        if attempt.evidence and (held := attempt.evidence.approvable):
            session.run.tree, session.run.evidence = held.tree, [*held.gates, NOT_REVIEWED]
            detail = next(gate.detail for gate in held.gates if gate.result == "held")
            return Wait(Outcome.NEEDS_APPROVAL, f"Attempt {attempt.number} is {detail}. {why}")
    return None
