"""The phases that call no agent. Each is safe to repeat after a crash."""

from loopwright import agents
from loopwright.core.records import Outcome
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
    isolation.require_support(session.loop.sandbox)
    for agent in cast(session.loop):
        agents.program(agent.program).require(agent)
    session.say("phase", "Running the checks on the unchanged code")
    measured = baseline.measure(session.bench(GATE), session.check_logs)
    session.journal.put(session.run.id, "baseline", measured)
    session.run.evidence = [compare(measured, result, result) for result in measured.results]
    if not measured.red:
        return Done(Outcome.NOTHING_TO_DO, "The checks already pass.")
    for gate in session.run.evidence:
        if gate.result != "passed":
            session.say("note", gate.detail)
    return Continue("make")


def verify(session: Session) -> Step:
    attempt = session.attempts()[-1]
    session.say("phase", f"Attempt {attempt.number}: verifying")
    logs = session.check_logs / f"attempt-{attempt.number}"
    attempt.evidence = Judge(session.bench(GATE), session.baseline, logs)(attempt.tree)
    session.keep(attempt)
    if refusal := attempt.refusal:
        session.say("note", f"refused by {refusal.gate}: {refusal.detail}")
        return Continue("make")
    return Continue("review")


def deliver(session: Session) -> Step:
    run, attempt = session.run, session.attempts()[-1]
    assert attempt.evidence and attempt.review and not attempt.refusal
    run.tree = attempt.evidence.tree
    run.branch = branch.deliver(session.repo, run, run.tree, attempt.summary)
    return Done(Outcome.VERIFIED, f"Every gate that applies passed, after {count(run.attempts, 'attempt')}.")
