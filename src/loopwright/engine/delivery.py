"""The deliver phase: the one way to `verified`, and the one place where a loop's autonomy is enforced."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from loopwright.core import loop_file
from loopwright.core.errors import ConflictError, UsageError
from loopwright.core.locks import try_lock
from loopwright.core.records import Attempt, Gate, Outcome
from loopwright.core.text import count, plain
from loopwright.deliver import branch, landing
from loopwright.deliver.merge import merge
from loopwright.engine import report
from loopwright.engine.phases import judge_merge
from loopwright.engine.session import Session
from loopwright.engine.steps import Done, Step
from loopwright.verify import baseline
from loopwright.workspace.bench import GATE, Bench


def deliver(session: Session) -> Step:
    if session.task.kind == "report":
        return report.file_report(session)
    run, results = session.run, {gate.result for gate in session.run.evidence}
    assert run.tree and "failed" not in results
    attempt = next(attempt for attempt in reversed(session.attempts()) if run.tree in _judged_trees(attempt))
    if "held" in results:
        assert session.is_approved(run.tree)
        allowed = [replace(gate, result="notice") if gate.result == "held" else gate for gate in run.evidence]
        run.evidence = [*allowed, Gate("approval", "passed", f"a person approved the tree {run.tree[:10]}")]
    if not session.task.has_maker:
        return Done(Outcome.VERIFIED, "Every gate that applies passed.")
    run.branch = branch.deliver(session.repo, run, run.tree, attempt.summary, is_again=bool(_rejected(session)))
    run.lesson = attempt.lesson or None
    reason = f"Every gate that applies passed, after {count(run.attempts, 'attempt')}."
    if session.loop.autonomy != "L3" or not run.item:
        return Done(Outcome.VERIFIED, reason)
    try:
        run.merged = _land(session, run.tree, attempt.summary)
        gate = Gate("merge", "passed", f"Merged into {session.loop.base} as {run.merged[:8]}")
    except ConflictError as refusal:
        gate = Gate("merge", "notice", plain(f"Not merged: {refusal.message.rstrip('.')}"))
    run.evidence = [*run.evidence, gate]
    return Done(Outcome.VERIFIED, f"{reason} {gate.detail}.")


def _judged_trees(attempt: Attempt) -> list[str]:
    evidence = attempt.evidence
    return [each.tree for each in (evidence, evidence and evidence.approvable) if each and not each.refusal]


def _rejected(session: Session) -> list[str | None]:
    return [decision.tree for decision in session.decisions() if decision.kind == "reject"]


def _land(session: Session, tree: str, summary: str) -> str:
    """Merge into the base, after verifying the merged tree. Raises ConflictError, which leaves the branch."""
    run, repo, loop = session.run, session.repo, session.loop
    with _one_at_a_time(session):
        earlier, local = repo.resolve(run.ref("merged")), repo.resolve(f"refs/heads/{loop.base}")
        if earlier and local and repo.is_ancestor(earlier, local):
            return earlier  # it landed just before a crash
        _require_leave(session, tree)
        local, onto = landing.merge_target(repo, loop.base)
        if undone := landing.reverted(repo, session.journal, run.loop, onto):
            raise ConflictError(f"the merge of run {undone[0].id} was reverted")
        if not repo.is_ancestor(run.base, onto):
            raise ConflictError(f"it builds on work that is not on {loop.base}")
        merged = merge(repo, run.base, repo.tree_of(onto), tree)
        if merged == repo.tree_of(onto):
            raise ConflictError(f"{loop.base} holds this change already")
        if merged != tree:
            _verify_merged(session, onto, merged)
            _require_leave(session, tree)  # the checks may have taken long
        commit = repo.commit(merged, onto, branch.message(run, summary))
        repo.keep(run.ref("merged"), commit)
        landing.fast_forward(repo, loop.base, local, commit)
        return commit


def _require_leave(session: Session, tree: str) -> None:
    """The loop must allow this merge both as it was when the run began, and as it is now."""
    run, state = session.run, session.book.state()
    if tree in _rejected(session):
        raise ConflictError("a person rejected this very change")
    if state.is_disabled:
        raise ConflictError("the loop is disabled")
    if state.demoted:
        raise ConflictError(f"the loop only proposes, since {state.demoted}; `loopwright enable {run.loop}` raises it")
    try:
        now = loop_file.load(session.repo.root, run.loop)
    except UsageError:
        raise ConflictError("its loop file is gone or has a mistake") from None
    if now.autonomy != "L3":
        raise ConflictError(f"the loop is now {now.autonomy}")
    if landing.base_branch(session.repo, now.base or session.loop.base) != session.loop.base:
        raise ConflictError(f"the loop's base is now {now.base}")
    fields = session.task.items[0].fields if session.task.items else {}
    for rules in (session.loop.auto_merge, now.auto_merge):
        if not rules:
            raise ConflictError("the loop has no `auto_merge`")
        if objection := landing.objection(session.repo, rules, run.base, tree, fields):
            raise ConflictError(objection)


def _verify_merged(session: Session, onto: str, merged: str) -> None:
    """Green alone can be red together."""
    name = session.loop.base
    if not session.loop.checks:
        raise ConflictError(f"{name} has moved on, and no check can judge the merged tree")
    session.say("phase", f"Verifying it together with what {name} has gained")
    bench, logs = Bench(replace(session.site, base=onto), GATE), session.folder / "merge" / onto[:8]
    evidence = judge_merge(bench, baseline.measure(bench, logs, must_fix=session.task.kind == "fix"), merged, logs)
    if evidence.refusal:
        raise ConflictError(f"it is red together with {name}: {evidence.refusal.detail}")


@contextmanager
def _one_at_a_time(session: Session) -> Iterator[None]:
    while True:
        with try_lock(session.repo.state / "merge.lock", wait=0.2) as won:
            if won:
                yield
                return
        session.site.must_end()
