"""What a person can say of a run that waits for them."""

from dataclasses import replace
from typing import Literal

from loopwright.core.errors import UsageError
from loopwright.core.records import Decision, Outcome, Phase
from loopwright.core.text import plain
from loopwright.engine.session import Session
from loopwright.engine.settle import protecting, read_spec
from loopwright.verify.baseline import Baseline

WAITING = (Outcome.NEEDS_APPROVAL, Outcome.BLOCKED)


def approve(session: Session, tree: str | None) -> None:
    run = session.run
    _require(session, "approved", run.outcome == Outcome.NEEDS_APPROVAL)
    seen = tree or next(iter(session.journal.get(run.id, "seen", str)), run.tree)
    if not run.tree or not seen or len(seen) < 4 or not run.tree.startswith(seen):
        raise UsageError(
            f"Run {run.id} holds another change than the one you saw ({seen}), so nothing was approved.",
            f"Read `loopwright diff {run.id}` first.",
        )
    _record(session, Decision("approve", run.attempts, run.tree), "deliver", None)


def reject(session: Session, text: str) -> None:
    run = session.run
    _require(session, "rejected", run.outcome != Outcome.NOTHING_TO_DO)
    run.reason = plain(f"Rejected by a person{': ' + text if text else '.'}")
    _record(session, Decision("reject", run.attempts, run.tree, plain(text)), "done", Outcome.FAILED)


def go_on(session: Session, kind: Literal["answer", "retry"], text: str) -> None:
    run = session.run
    if not session.task.has_maker or session.task.kind == "report":
        raise UsageError(f"Run {run.id} has no agent to send back to work.", "Run its command again.")
    if kind == "answer":
        _require(session, "answered", run.outcome in WAITING)
    is_delivered = run.merged or (run.branch and run.outcome != Outcome.FAILED)  # a rejected branch may be redone
    _require(session, "retried", run.outcome not in (Outcome.VERIFIED, Outcome.NOTHING_TO_DO) and not is_delivered)
    if run.branch:
        run.branch = None
        session.journal.mark_unapplied(run)
    if session.task.spec and kind == "answer":
        _adopt_spec(session)
    has_baseline = bool(session.journal.get(run.id, "baseline", Baseline))
    # An attempt that was cut off before its verdict is still judged first.
    phase: Phase = run.phase if run.phase != "done" and run.outcome not in WAITING else "make"
    judged = run.attempts - (phase in ("verify", "review"))
    _record(session, Decision(kind, judged, run.tree, plain(text)), phase if has_baseline else "prepare", None)


def _adopt_spec(session: Session) -> None:
    """The person's own version, or else the draft that they read, joins the base, where no agent may edit it."""
    repo, run, spec = session.repo, session.run, session.task.spec
    entry = repo.files(session.attempts()[-1].tree).get(spec)
    if (theirs := repo.root / spec).is_file():
        text, entry = read_spec(theirs, spec), repo.store(theirs.read_bytes(), "100644")
    elif not (text := repo.read([entry])[0].decode("utf-8-sig", errors="replace")):
        return
    run.tree = repo.edited(repo.tree_of(run.base), {spec: entry})
    run.base = repo.commit(run.tree, run.base, f"Add {spec}\n")
    repo.keep(run.ref("spec"), run.base)
    session.task = replace(session.task, text=plain(text), spec="")
    session.loop = protecting(session.loop, repo.root, theirs)


def _require(session: Session, done: str, is_possible: bool) -> None:
    run = session.run
    if not is_possible:
        state = run.outcome or Outcome.INTERRUPTED
        raise UsageError(f"Run {run.id} is {state}, so it cannot be {done}.", "See `loopwright inbox`.")


def _record(session: Session, decision: Decision, phase: Phase, outcome: Outcome | None) -> None:
    run = session.run
    run.phase, run.outcome = phase, outcome
    session.send()  # a push in the transaction would hold up every writer of a fleet
    with session.journal.database.transaction():
        session.journal.put(run.id, "decision", decision, len(session.decisions()) + 1)
        session.journal.put(run.id, "task", session.task)
        session.journal.put(run.id, "loop", session.loop)
        session.journal.mark_read(run)
        session.journal.save(run)
    session.say("note", f"a person said {decision.kind}" + (f": {decision.text}" if decision.text else ""))
