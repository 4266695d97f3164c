"""The deliver phase: the one way to `verified`, and to a branch or a pull request."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from loopwright.core.errors import ConflictError, LoopwrightError
from loopwright.core.records import Attempt, Gate, Outcome
from loopwright.core.text import count, plain
from loopwright.deliver import branch, landing
from loopwright.deliver.merge import merge
from loopwright.engine import ownership, report
from loopwright.engine.merging import is_by_first, rejected, require_leave, verify_merged
from loopwright.engine.session import Session
from loopwright.engine.steps import Done, Step, Wait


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
    run.lesson = attempt.lesson or None
    reason = f"Every gate that applies passed, after {count(run.attempts, 'attempt')}."
    if session.loop.publish == "pr":
        return _publish(session, run.tree, attempt.summary, reason)
    _leave_branch(session, run.tree, attempt.summary)
    if session.loop.autonomy != "L3" or not run.item:
        return Done(Outcome.VERIFIED, reason)
    try:
        run.merged = _land(session, run.tree, attempt.summary)
        gate = Gate("merge", "passed", f"Merged into {session.loop.base} as {run.merged[:8]}")
    except ConflictError as refusal:
        gate = Gate("merge", "notice", plain(f"Not merged: {refusal.message.rstrip('.')}"))
    run.evidence = [*run.evidence, gate]
    return Done(Outcome.VERIFIED, f"{reason} {gate.detail}.")


def _leave_branch(session: Session, tree: str, summary: str) -> None:
    run, repo, is_again = session.run, session.repo, bool(rejected(session))
    if session.luggage:
        name = branch.name_of(run, is_again)
        session.luggage.deliver(repo.commit(tree, run.base, branch.message(run, summary)), name)
        run.branch = name
    else:
        run.branch = branch.deliver(repo, run, tree, summary, is_again)


def _publish(session: Session, tree: str, summary: str, reason: str) -> Step:
    """A failure keeps the run in this phase, so that trying again calls no model."""
    from loopwright.engine import publishing  # other loops do not pay for importing the client

    run = session.run
    try:
        gate = Gate("publish", "passed", f"Published as {publishing.publish(session, tree, summary)}")
    except ConflictError as refusal:
        _leave_branch(session, tree, summary)
        gate = Gate("publish", "notice", plain(f"Not published: {refusal.message.rstrip('.')}"))
    except LoopwrightError as error:
        said = f"It is verified, but could not be published: {error} `loopwright resume {run.id}` tries only that."
        return Wait(Outcome.ERROR, said, publishing.next_try(session, error))
    run.evidence = [*run.evidence, gate]
    return Done(Outcome.VERIFIED, f"{reason} {gate.detail}{'.' * (gate.result != 'passed')}")


def _judged_trees(attempt: Attempt) -> list[str]:
    evidence = attempt.evidence
    return [each.tree for each in (evidence, evidence and evidence.approvable) if each and not each.refusal]


def _land(session: Session, tree: str, summary: str) -> str:
    """Merge into the base, after verifying the merged tree. Raises ConflictError, which leaves the branch."""
    run, repo, loop = session.run, session.repo, session.loop
    with _one_at_a_time(session):
        target = landing.RemoteBase(repo, loop.base) if session.luggage else landing.LocalBase(repo, loop.base)
        earlier, local = repo.resolve(run.ref("merged")), target.tip()
        if earlier and local and repo.is_ancestor(earlier, local):
            return earlier  # it landed just before a crash
        require_leave(session, run.base, tree, is_by_first(session))
        onto = target.start()
        if undone := landing.reverted(repo, session.journal, run.loop, onto):
            raise ConflictError(f"the merge of run {undone[0].id} was reverted")
        if not repo.is_ancestor(run.base, onto):
            raise ConflictError(f"it builds on work that is not on {loop.base}")
        merged = merge(repo, run.base, repo.tree_of(onto), tree)
        if merged == repo.tree_of(onto):
            raise ConflictError(f"{loop.base} holds this change already")
        if merged != tree:
            verify_merged(session, loop.base, onto, merged)
            require_leave(session, run.base, tree, is_by_first(session))  # the checks may have taken long
        commit = repo.commit(merged, onto, branch.message(run, summary))
        repo.keep(run.ref("merged"), commit)
        session.send()
        session.journal.database.require_fence()
        target.move(local, commit)
        return commit


@contextmanager
def _one_at_a_time(session: Session) -> Iterator[None]:
    while True:
        with ownership.claim_in(session.repo, "merge", wait=0.2) as won:
            if won:
                session.journal.database.fence_by(ownership.name_in(session.repo, "merge"))
                yield
                return
        session.site.must_end()
