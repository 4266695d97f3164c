"""The make phase: one attempt, or the decision to stop."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from loopwright.core.loop import Agent
from loopwright.core.records import Attempt, Evidence, Gate, Item, Outcome, Role
from loopwright.core.text import plain, some
from loopwright.deliver.merge import unresolved
from loopwright.discover import commits
from loopwright.engine import prompts, team, work
from loopwright.engine.phases import refused
from loopwright.engine.review import review_held
from loopwright.engine.session import Session
from loopwright.engine.steps import Continue, Done, Step, Wait
from loopwright.engine.stop_rules import Stop, next_move
from loopwright.verify.judge import SUSPICION


def make(session: Session) -> Step:
    run, history = session.run, session.attempts()
    recent = [attempt for attempt in session.attempts_since_decision() if attempt.role != "first"]
    if recent and recent[-1].blocked:  # the review of a held change was cut off
        return _blocked(session, recent[-1], recent)
    move = next_move(recent, session.loop.limits.attempts)
    if isinstance(move, Stop):
        return _stopped(session, move, history[-1], recent)
    attempt = _attempt(session, move, history)
    session.keep(attempt)
    run.attempts, run.tree = attempt.number, attempt.tree
    if attempt.note:
        session.say("note", attempt.note)
    if _finds_nothing_to_do(session, attempt):
        run.report = attempt.blocked
        return Done(Outcome.REPORTED, attempt.blocked)
    if attempt.blocked:
        return _blocked(session, attempt, recent)
    if _is_only_an_answer(session, attempt):
        return Done(Outcome.BLOCKED, f"The {attempt.role} changed nothing, and says: {attempt.summary}")
    if left := _conflicts_left(session, attempt.tree):
        gate = Gate("conflicts", "failed", plain(f"markers or copies are left in {some(left)}"))
        attempt.evidence = Evidence(attempt.tree, [gate], signature=gate.detail, restart=attempt.tree)
        session.keep(attempt)
        return refused(session, gate)
    return Continue("verify")


def _finds_nothing_to_do(session: Session, attempt: Attempt) -> bool:
    """A commit is news, and may ask for nothing. No agent's word can put a task aside in this way."""
    is_said = attempt.blocked.lower().startswith("nothing to do") and (session.run.item or "").startswith(
        commits.PREFIX
    )
    return is_said and attempt.tree == session.repo.tree_of(session.run.base)


def _is_only_an_answer(session: Session, attempt: Attempt) -> bool:
    """A comment on a pull request may be a question."""
    is_asked = any(item.asks for item in session.task.items) and attempt.role != "first" and not session.task.start
    return is_asked and bool(attempt.summary) and attempt.tree == session.repo.tree_of(session.run.base)


def _conflicts_left(session: Session, tree: str) -> list[str]:
    repo, base, marked = session.repo, session.run.base, session.task.start
    return unresolved(repo, tree, marked, [c.path for c in repo.changes(base, marked)], [base]) if marked else []


def _attempt(session: Session, role: Role, history: Sequence[Attempt]) -> Attempt:
    loop, number = session.loop, len(history) + 1
    if session.task.spec:
        return _draft(session, number, history[-1].tree if history else session.repo.tree_of(session.run.base))
    last = history[-1] if history and history[-1].role != "drafter" else None
    first_tree = session.task.start or session.repo.tree_of(session.run.base)
    start = (last.evidence.restart if last.evidence else last.tree) if last else first_tree
    if loop.first and not history and (by_command := _first(session, start)):
        return by_command
    brief = team.brief_of(session)
    if loop.team and (not last or last.role == "first"):
        brief = team.convene(session, loop.team, start)
        start = brief.tree
        if loop.team.mode == "build" and (brief.blocked or not brief.conflicts):
            summary = "\n".join(f"{name}: {said}" for name, said in brief.said.items())
            return Attempt(number, "member", start, summary, brief.blocked.strip(), brief.lesson)
    agent = loop.fixer if role == "fixer" and loop.fixer else loop.maker
    done = work.do(session, agent, role, number, start, partial(prompts.for_maker, session, role, agent, last, brief))
    return Attempt(number, role, done.tree, done.summary, done.blocked, done.lesson, done.note)


def _first(session: Session, start: str) -> Attempt | None:
    variables = _variables(session.task.items[0]) if session.task.items else {}
    done = work.do(session, Agent(f"cmd:{session.loop.first}"), "first", 1, start, lambda: "", variables=variables)
    if done.tree != start:
        return Attempt(1, "first", done.tree, "Made by the loop's `first` command, with no model.")
    session.run.tree = None
    session.say("note", f"`first` did not do it: {done.note or 'it changed nothing'}")
    return None


def _draft(session: Session, number: int, start: str) -> Attempt:
    """Nothing is built from a spec that no person has read."""
    spec, run = session.task.spec, session.run.id
    done = work.do(session, session.loop.maker, "maker", number, start, partial(prompts.for_draft, session))
    if draft := session.repo.files(done.tree).get(spec):
        blocked = (
            f"{spec} did not exist, so it was drafted. Read it with `loopwright diff {run}`. "
            f"Then `loopwright answer {run} TEXT` builds it, or `loopwright retry {run} TEXT` drafts it again."
        )
    else:
        blocked = f"{spec} does not exist, and no draft was written. {done.blocked}".strip()
    return Attempt(number, "drafter", session.repo.edited(start, {spec: draft}), blocked=blocked)


def _variables(item: Item) -> dict[str, str]:
    """As variables, never as shell text."""
    values = {"id": item.key, **item.fields, "title": item.title, "body": item.body}
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in values.items()}
    return {
        f"LOOPWRIGHT_ITEM_{re.sub(r'[^A-Z0-9]', '_', k.upper())}": re.sub("[\0\ud800-\udfff]", "", v)[:30_000]
        for k, v in texts.items()
    }


def _stopped(session: Session, stop: Stop, last: Attempt, recent: Sequence[Attempt]) -> Step:
    reason = stop.reason + (f" Last refusal, by {last.refusal.gate}: {last.refusal.detail}." if last.refusal else "")
    more = f" To go on: `loopwright resume {session.run.id} --attempts {len(recent) * 2}`."
    failed = Wait(Outcome.FAILED, reason + more) if stop.more_would_help else Done(Outcome.FAILED, reason)
    return _for_approval(session, recent, stop.reason, otherwise=failed)


def _blocked(session: Session, attempt: Attempt, recent: Sequence[Attempt]) -> Step:
    said = attempt.blocked if attempt.role == "drafter" else f"The {attempt.role} stopped: {attempt.blocked}"
    return _for_approval(session, recent, said, otherwise=Done(Outcome.BLOCKED, said))


def _for_approval(session: Session, recent: Sequence[Attempt], why: str, otherwise: Wait | Done) -> Step:
    """Where some attempt was green with a change to the exam, and no reviewer vetoes it, a person decides."""
    attempt = next((each for each in reversed(recent) if each.evidence and each.evidence.approvable), None)
    if not attempt:
        return otherwise
    held = review_held(session, attempt)
    if held.refusal:
        veto = f"Attempt {attempt.number} was green with a change to the exam, but {held.refusal.detail.rstrip('.')}."
        return replace(otherwise, reason=f"{otherwise.reason} {veto}")
    session.run.tree, session.run.evidence = held.tree, held.gates
    detail = "; ".join(g.detail for g in held.gates if g.result == "held" or g.detail.startswith(SUSPICION))
    return Wait(Outcome.NEEDS_APPROVAL, f"Attempt {attempt.number} is {detail}. {why}")
