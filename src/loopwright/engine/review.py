"""The last gate: fresh eyes on a disposable copy. A reviewer can veto, and never grant."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from loopwright.core.loop import Agent
from loopwright.core.records import Attempt, Evidence, Gate, Outcome, Reply
from loopwright.core.text import clip, one_line, plain
from loopwright.engine import prompts
from loopwright.engine.calls import Job, ask, side_by_side
from loopwright.engine.phases import refused
from loopwright.engine.session import Session
from loopwright.engine.steps import Continue, Step, Wait

NOT_REVIEWED = Gate("review", "not_applicable", "not reviewed")
SCHEMA = {
    "type": "object",
    "properties": {
        "verdict": {"enum": ["approve", "reject"]},
        "findings": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["verdict", "findings"],
}


def review(session: Session) -> Step:
    *earlier, attempt = session.attempts()
    assert attempt.evidence
    tree = attempt.evidence.tree
    # Asking again about a tree that was rejected would only shop for a yes.
    rejected = next((a for a in earlier if a.findings and a.evidence and a.evidence.tree == tree), None)
    if rejected:
        attempt.review, attempt.findings = rejected.review, rejected.findings
    else:
        attempt.review, attempt.findings = _ask_all(session, attempt, earlier)
    session.keep(attempt)
    if attempt.refusal:
        return refused(session, attempt.refusal)
    session.run.tree = tree
    if attempt.holds and not session.is_approved(tree):
        return Wait(Outcome.NEEDS_APPROVAL, " ".join(f"{gate.gate}: {gate.detail}." for gate in attempt.holds))
    return Continue("deliver")


def review_held(session: Session, attempt: Attempt) -> Evidence:
    """Review an attempt together with its change to the exam, before a person is asked. Each tree is reviewed once."""
    assert attempt.evidence and attempt.evidence.approvable
    held, attempts = attempt.evidence.approvable, session.attempts()
    for other in attempts:
        same = other.evidence and other.evidence.approvable
        if same and same.tree == held.tree and any(gate.gate == "review" for gate in same.gates):
            return same
    held.gates += _ask_all(session, replace(attempt, evidence=held), attempts[: attempt.number - 1])[0]
    session.journal.put(session.run.id, "attempt", attempt, attempt.number)
    return held


def _ask_all(session: Session, attempt: Attempt, earlier: Sequence[Attempt]) -> tuple[list[Gate], list[str]]:
    reviewers = session.loop.reviewers
    if not reviewers:
        return [NOT_REVIEWED], []
    verdicts = side_by_side(
        session, [partial(_ask, session, attempt, earlier, *each) for each in enumerate(reviewers, 1)]
    )
    gates, blockers = [], []
    for reviewer, (approved, findings) in zip(reviewers, verdicts, strict=True):
        name, said = one_line(reviewer.name or reviewer.agent, 60), clip("; ".join(findings), 1000)
        if approved:
            gates.append(Gate("review", "passed", f"{name} approved" + (f", noting: {said}" if said else "")))
        else:
            gates.append(Gate("review", "failed", f"{name} rejected it: {said or 'it gave no reason'}"))
            blockers += findings or [f"{name} rejected the change and gave no reason."]
    return gates, blockers


def _ask(
    session: Session, attempt: Attempt, earlier: Sequence[Attempt], number: int, reviewer: Agent
) -> tuple[bool, list[str]]:
    assert attempt.evidence
    job = Job(
        agent=reviewer,
        role="reviewer",
        attempt=attempt.number,
        name=str(number),
        tree=attempt.evidence.tree,
        prompt=lambda: prompts.for_reviewer(session, reviewer, attempt, earlier),
        schema=SCHEMA,
    )
    return ask(session, job, _verdict, "verdict")


def _verdict(reply: Reply) -> tuple[bool, list[str]] | None:
    result = reply.result or {}
    findings = result.get("findings", [])
    well_formed = isinstance(findings, list) and all(isinstance(finding, str) for finding in findings)
    if result.get("verdict") not in ("approve", "reject") or not well_formed:
        return None
    return result["verdict"] == "approve", [clip(plain(finding), 1000) for finding in findings[:20]]
