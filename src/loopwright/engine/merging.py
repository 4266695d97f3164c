"""What every merge must pass, here or on GitHub: the loop's leave, and the checks on the merged tree."""

from dataclasses import replace

from loopwright.core import loop_file
from loopwright.core.errors import ConflictError, UsageError
from loopwright.core.loop import AutoMerge
from loopwright.deliver import landing
from loopwright.engine.phases import judge_merge
from loopwright.engine.session import Session
from loopwright.verify import baseline
from loopwright.workspace import clones
from loopwright.workspace.bench import GATE, Bench


def rejected(session: Session) -> list[str | None]:
    return [decision.tree for decision in session.decisions() if decision.kind == "reject"]


def is_by_first(session: Session) -> bool:
    return all(attempt.role == "first" for attempt in session.attempts())


def require_leave(session: Session, base: str, tree: str, by_first: bool) -> list[AutoMerge]:
    """The loop must allow this merge both as it was when the run began, and as it is now. Returns both rules."""
    run, state = session.run, session.book.state()
    if tree in rejected(session):
        raise ConflictError("a person rejected this very change")
    if state.is_disabled:
        raise ConflictError("the loop is disabled")
    if state.demoted:
        raise ConflictError(f"the loop only proposes, since {state.demoted}; `loopwright enable {run.loop}` raises it")
    clones.refresh(session.repo)
    try:
        now = loop_file.load(session.repo.root, run.loop)
    except UsageError:
        raise ConflictError("its loop file is gone or has a mistake") from None
    if now.autonomy != "L3" or session.loop.autonomy != "L3":
        raise ConflictError(f"the loop is now {now.autonomy}" if now.autonomy != "L3" else "it was made before L3")
    if now.publish != session.loop.publish:
        raise ConflictError("the loop's `publish` has changed")
    if landing.base_branch(session.repo, now.base or session.loop.base) != session.loop.base:
        raise ConflictError(f"the loop's base is now {now.base}")
    if not session.loop.auto_merge or not now.auto_merge:
        raise ConflictError("the loop has no `auto_merge`")
    fields = session.task.items[0].fields if session.task.items else {}
    for rules in (session.loop.auto_merge, now.auto_merge):
        if objection := landing.objection(session.repo, rules, base, tree, fields):
            raise ConflictError(objection)
        if not rules.mended and not by_first:
            raise ConflictError("`first` did not do it alone (`auto_merge.mended`)")
    return [session.loop.auto_merge, now.auto_merge]


def verify_merged(session: Session, name: str, onto: str, merged: str) -> None:
    """Green alone can be red together. `onto` is where the branch `name` has moved to."""
    if not session.loop.checks:
        raise ConflictError(f"{name} has moved on, and no check can judge the merged tree")
    session.say("phase", f"Verifying it together with what {name} has gained")
    bench, logs = Bench(replace(session.site, base=onto), GATE), session.folder / "merge" / onto[:8]
    evidence = judge_merge(bench, baseline.measure(bench, logs, must_fix=session.task.must_fix), merged, logs)
    if evidence.refusal:
        raise ConflictError(f"it is red together with {name}: {evidence.refusal.detail}")
