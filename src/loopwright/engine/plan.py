"""What is in force, for a person to read before any money is spent."""

from collections.abc import Iterator

from loopwright import agents
from loopwright.core import paths
from loopwright.core.text import count, dollars, duration, one_line, some
from loopwright.engine.session import Session
from loopwright.engine.settle import cast
from loopwright.workspace import holdout, snapshot


def describe(session: Session) -> Iterator[str]:
    run, loop, repo, limits = session.run, session.loop, session.repo, session.loop.limits
    is_snapshot = repo.git("log", "-1", "--format=%s", run.base) == snapshot.SUBJECT
    yield f"run      {run.id}, from {run.base[:8]}" + ", a snapshot with your uncommitted edits" * is_snapshot
    for check in loop.checks or ():
        yield f"check    {check}" + (f" (found: {check.why})" if check.why else "")
    if loop.holdout:
        hidden = some(holdout.names(holdout.find(repo, run.base, loop), repo)) or "only the command"
        yield f"holdout  {count(len(loop.holdout), 'check')}; hidden from agents: {hidden}"
    maker, fixer, *reviewers = (
        one_line(agent.name or agent.agent, 50)
        for agent in (loop.maker, loop.fixer or loop.maker, *(loop.reviewers or ()))
    )
    makers = f"maker {maker}, fixer {fixer}, " * session.task.has_maker
    if makers or reviewers:
        payers = (agents.program(agent.program).billing(loop.billing) for agent in cast(loop))
        named = dict.fromkeys(f"{mode}: {how}" if mode else how for mode, how in payers if how)
        billing = "; ".join(named) or "unmetered, unless the agent reports a cost"
        yield f"agents   {makers}reviewer {', '.join(reviewers) or 'none'}"
        if loop.team:
            yield f"team     {some([member.name for member in loop.team.members], 10)} ({loop.team.mode})"
        yield (
            f"limits   {count(limits.attempts, 'attempt')}, {dollars(limits.usd)}, {duration(limits.time)}, "
            f"{limits.turns} turns a call; {dollars(limits.usd_per_day)} and {limits.calls_per_day} calls a day"
        )
        yield f"billing  {billing}"
    sandbox = "OFF" if loop.sandbox.off else one_line(loop.sandbox.wrapper) or "writes only in its own worktree"
    yield f"sandbox  {sandbox}"
    is_new_from_checkout = session.task.kind in ("fix", "goal") and run.phase == "prepare"
    if is_new_from_checkout and (left_out := [p for p in snapshot.uncommitted(repo) if _is_left_out(p, session)]):
        yield f"left out {some(left_out)}: denied paths stay as they were committed"
    for path in snapshot.edited_submodules(repo, run.base):
        yield f"warning  uncommitted edits inside the submodule {path} are left out: commit them there"


def _is_left_out(path: str, session: Session) -> bool:
    """Loopwright's own settings are read from the checkout, and a spec is protected only after the snapshot."""
    is_in_base = session.task.kind == "goal" and path in session.repo.files(session.run.base)
    return paths.is_denied(path, () if is_in_base else session.loop.deny) and not path.startswith(".loops/")
