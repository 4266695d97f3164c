"""The phases that call no agent. Each is safe to repeat after a crash."""

from collections.abc import Sequence
from dataclasses import replace

from loopwright import agents
from loopwright.core.records import Attempt, Gate, Outcome
from loopwright.core.text import count
from loopwright.deliver import branch
from loopwright.engine.session import Session
from loopwright.engine.start import cast
from loopwright.engine.steps import Continue, Done, Step
from loopwright.verify import baseline
from loopwright.verify.compare import compare
from loopwright.verify.judge import Judge
from loopwright.workspace import isolation
from loopwright.workspace.bench import GATE


def prepare(session: Session) -> Step:
    run, kind = session.run, session.task.kind
    if kind == "verify" and run.tree == session.repo.tree_of(run.base):
        return Done(Outcome.NOTHING_TO_DO, f"Nothing has changed since {run.base[:8]}. Name another with --base.")
    isolation.require_support(session.loop.sandbox, session.repo)
    for agent in cast(session.loop):
        agents.program(agent.program).require(agent)
    session.say("phase", "Running the checks on the unchanged code")
    measured = baseline.measure(session.bench(GATE), session.check_logs, must_fix=kind == "fix")
    session.journal.put(run.id, "baseline", measured)
    run.evidence = [compare(measured, result, result) for result in measured.results]
    if kind == "fix" and not measured.red:
        return Done(Outcome.NOTHING_TO_DO, "The checks already pass.")
    for result, gate in zip(measured.results, run.evidence, strict=True):
        if not result.is_green:
            session.say("note", gate.detail)
    return Continue("verify" if kind == "verify" else "make")


def verify(session: Session) -> Step:
    *earlier, attempt = session.attempts()
    by_a_person = session.task.kind == "verify"
    session.say("phase", "Verifying" if by_a_person else f"Attempt {attempt.number}: verifying")
    logs = session.check_logs / f"attempt-{attempt.number}"
    first = _to_try_first(session, attempt, earlier)
    attempt.evidence = Judge(session.bench(GATE), session.baseline, logs, first, by_a_person)(attempt.tree)
    session.keep(attempt)
    return refused(session, attempt.refusal) if attempt.refusal else Continue("review")


def refused(session: Session, refusal: Gate) -> Step:
    if session.task.kind == "verify":
        evidence = session.attempts()[-1].evidence
        why = f"\n{evidence.feedback}" if evidence and evidence.feedback and refusal.gate == "checks" else ""
        return Done(Outcome.FAILED, f"Refused by {refusal.gate}: {refusal.detail}.{why}")
    session.say("note", f"refused by {refusal.gate}: {refusal.detail}")
    return Continue("make")


def deliver(session: Session) -> Step:
    run, results = session.run, {gate.result for gate in session.run.evidence}
    assert run.tree and "failed" not in results
    # The one way to `verified`: the tree is one that the gates judged, and a person has allowed what they held.
    attempt = next(attempt for attempt in reversed(session.attempts()) if run.tree in _judged_trees(attempt))
    if "held" in results:
        assert session.is_approved(run.tree)
        allowed = [replace(gate, result="notice") if gate.result == "held" else gate for gate in run.evidence]
        run.evidence = [*allowed, Gate("approval", "passed", f"a person approved the tree {run.tree[:10]}")]
    if session.task.kind == "verify":
        return Done(Outcome.VERIFIED, "Every gate that applies passed.")
    run.branch = branch.deliver(session.repo, run, run.tree, attempt.summary)
    return Done(Outcome.VERIFIED, f"Every gate that applies passed, after {count(run.attempts, 'attempt')}.")


def _judged_trees(attempt: Attempt) -> list[str]:
    evidence = attempt.evidence
    return [each.tree for each in (evidence, evidence and evidence.approvable) if each and not each.refusal]


def _to_try_first(session: Session, attempt: Attempt, earlier: Sequence[Attempt]) -> list[list[str]]:
    """A test can fail alone and pass in its suite, so a "no" that could end the run comes from the whole suite."""
    is_last = len(session.attempts_since_decision()) >= session.loop.limits.attempts
    last = earlier[-1].evidence if earlier else None
    if is_last or session.task.kind == "verify" or (last and attempt.tree in (last.tree, earlier[-1].tree)):
        return []
    from_base = [
        result.failed_tests if result in session.baseline.to_fix else [] for result in session.baseline.results
    ]
    return (last and last.failing) or [[test for test in tests if "::" in test] for tests in from_base]
