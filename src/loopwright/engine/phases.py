"""The phases that call no agent. Each is safe to repeat after a crash."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from loopwright import agents
from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Loop
from loopwright.core.records import Attempt, Evidence, Gate, Outcome
from loopwright.engine import team
from loopwright.engine.session import Session
from loopwright.engine.settle import cast
from loopwright.engine.steps import Continue, Done, Step
from loopwright.verify import baseline
from loopwright.verify.compare import compare
from loopwright.verify.judge import Judge, judge_together
from loopwright.workspace import isolation
from loopwright.workspace.bench import GATE, Bench


def prepare(session: Session) -> Step:
    run, kind = session.run, session.task.kind
    if kind == "verify" and run.tree == session.repo.tree_of(run.base):
        return Done(Outcome.NOTHING_TO_DO, f"Nothing has changed since {run.base[:8]}. Name another with --base.")
    isolation.require_support(session.loop.sandbox, session.repo)
    for agent in cast(session.loop):
        agents.program(agent.program).require(agent)
    if kind == "report":
        return Continue("report")
    # Discovery may have measured it already.
    if not (measured := next(iter(session.journal.get(run.id, "baseline", baseline.Baseline)), None)) or kind != "fix":
        if session.loop.checks:
            session.say("phase", "Running the checks on the unchanged code")
        may_cut = kind == "fix" and _may_cut(session.loop)
        measured = baseline.measure(session.bench(GATE), session.check_logs, session.task.must_fix, may_cut)
        session.journal.put(run.id, "baseline", measured)
    can_judge = not measured.results or any(r.is_green or (r.report and r.report.complete) for r in measured.results)
    if kind == "item" and not measured.must_fix and not can_judge:
        if not any(item.head for item in session.task.items):
            raise LoopwrightError(
                f"{measured.red[0].check} is red on the base and names no test, so it could judge no item.",
                "Mend the base first, as with `loopwright fix`.",
            )
        measured.must_fix = True  # a pull request's own branch is the maker's to mend
        session.journal.put(run.id, "baseline", measured)
    run.evidence = [compare(measured, result, result) for result in measured.results]
    if kind == "fix" and not measured.red:
        return Done(Outcome.NOTHING_TO_DO, "The checks already pass.")
    for result, gate in zip(measured.results, run.evidence, strict=True):
        if not result.is_green:
            session.say("note", gate.detail)
    return Continue("make" if session.task.has_maker else "verify")


def _may_cut(loop: Loop) -> bool:
    """A maker with one attempt must hear of every failure, and `confirm` compares whole runs.

    Services are shared with the maker, so a base that ran after it could skip what it would have passed.
    """
    return loop.limits.attempts > 1 and loop.confirm == 1 and not loop.services


def verify(session: Session) -> Step:
    *earlier, attempt = session.attempts()
    by_a_person = not session.task.has_maker
    session.say("phase", "Verifying" if by_a_person else f"Attempt {attempt.number}: verifying")
    logs = session.check_logs / f"attempt-{attempt.number}"
    bench, first = session.bench(GATE), _to_try_first(session, attempt, earlier)
    of_team = team.account(session, attempt.tree)
    if session.task.kind == "together":
        attempt.evidence = judge_merge(bench, session.baseline, attempt.tree, logs)
    elif of_team and of_team.result == "failed":
        attempt.evidence = Evidence(attempt.tree, [of_team], signature=of_team.detail, restart=attempt.tree)
    else:
        attempt.evidence = _judge(session, Judge(bench, session.baseline, logs, first, by_a_person), attempt.tree)
        attempt.evidence.gates += [of_team] if of_team else []
    session.keep(attempt)
    return refused(session, attempt.refusal) if attempt.refusal else Continue("review")


def _judge(session: Session, judge: Judge, tree: str) -> Evidence:
    with suppress(baseline.WholeBaseNeededError):
        return judge(tree)
    session.say("note", "running the rest of the checks on the unchanged code")
    baseline.complete(judge.bench, session.baseline, session.check_logs)
    session.journal.put(session.run.id, "baseline", session.baseline)
    return judge(tree)


def judge_merge(bench: Bench, measured: baseline.Baseline, tree: str, logs: Path) -> Evidence:
    """Being as red as the base is not green together."""
    evidence = judge_together(bench, measured, tree, logs)
    if measured.results and not evidence.refusal and all(gate.result != "passed" for gate in evidence.gates):
        evidence.gates.append(Gate("checks", "failed", "every check is red, as it is without the change"))
    return evidence


def refused(session: Session, refusal: Gate) -> Step:
    if not session.task.has_maker:
        evidence = session.attempts()[-1].evidence
        why = f"\n{evidence.feedback}" if evidence and evidence.feedback and refusal.gate == "checks" else ""
        return Done(Outcome.FAILED, f"Refused by {refusal.gate}: {refusal.detail}.{why}")
    session.say("note", f"refused by {refusal.gate}: {refusal.detail}")
    return Continue("make")


def _to_try_first(session: Session, attempt: Attempt, earlier: Sequence[Attempt]) -> list[list[str]]:
    """A test can fail alone and pass in its suite, so a "no" that could end the run comes from the whole suite."""
    is_last = len(session.attempts_since_decision()) >= session.loop.limits.attempts
    last = earlier[-1].evidence if earlier else None
    if is_last or not session.task.has_maker or (last and attempt.tree in (last.tree, earlier[-1].tree)):
        return []
    from_base = [
        result.failed_tests if result in session.baseline.to_fix else [] for result in session.baseline.results
    ]
    return (last and last.failing) or [[test for test in tests if "::" in test] for tests in from_base]
