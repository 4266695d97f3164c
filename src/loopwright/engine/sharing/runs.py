"""What a run of a shared loop does beyond what any run does."""

from contextlib import suppress
from pathlib import Path

from loopwright.core.errors import Interrupted, LoopwrightError
from loopwright.core.home import state_home
from loopwright.engine import start
from loopwright.engine.session import Session
from loopwright.engine.sharing import hold
from loopwright.verify import baseline
from loopwright.workspace.bench import GATE


def take(session: Session) -> None:
    """Before any work on it."""
    run = session.run
    held = hold.current(run.repo, run.loop)
    if not held and session.loop.state == "branch" and session.loop.name:
        held = session.enter_context(hold.holding(session.repo, session.loop))
    if held:
        held.take(run.id)
        session.callback(save, session)
    elif not session.luggage or session.should_stop():  # `stop` must set up no project where it is typed
        return
    elif session.journal.get(run.id, "baseline", baseline.Baseline) and not _has_logs(session):
        session.journal.forget(run.id, "baseline")
    if run.phase != "done" and not session.repo.resolve(f"{run.base}^{{commit}}"):
        raise LoopwrightError(
            f"Run {run.id} builds on commits that were never pushed, so its work stayed on its machine.",
            "Go on with it there, or push them and run `loopwright schedule sync` there.",
        )
    if run.phase in ("make", "verify", "review") and not session.journal.get(run.id, "baseline", baseline.Baseline):
        session.say("phase", "It began on another machine. Running the checks on the unchanged code")
        session.task = start.remembering(session.journal, session.repo, session.task)
        with suppress(Interrupted):  # the first phase meets the same request to stop
            measured = baseline.measure(session.bench(GATE), session.check_logs, must_fix=session.task.must_fix)
            session.journal.put(run.id, "baseline", measured)


def _has_logs(session: Session) -> bool:
    measured = session.journal.get(session.run.id, "baseline", baseline.Baseline)[0]
    return all(
        Path(result.log).is_relative_to(state_home()) and Path(result.log).exists() for result in measured.results
    )


def publish(session: Session) -> None:
    """Before an agent starts. Raises unless its reservation is on the remote."""
    if held := hold.current(session.run.repo, session.run.loop):
        held.publish()


def save(session: Session) -> None:
    """So that a job that is killed later loses no paid work. What fails here is tried again as the pass ends."""
    with suppress(LoopwrightError):
        publish(session)
