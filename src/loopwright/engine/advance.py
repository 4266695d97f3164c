"""All loop logic is `advance`: read the stored phase, do it, store the next.

prepare -> make -> verify -> review -> deliver        L1: prepare -> report -> deliver
            ^--------+---------+      a "no" goes back to make, with the reason
"""

import errno
import time
from collections.abc import Callable

from loopwright.core import tracing
from loopwright.core.errors import Interrupted, LimitReached, LoopwrightError, OutOfTime
from loopwright.core.records import Outcome, Phase, Run
from loopwright.core.text import duration, plain
from loopwright.engine import closing, phases
from loopwright.engine.delivery import deliver
from loopwright.engine.make import make
from loopwright.engine.report import write_report
from loopwright.engine.review import review
from loopwright.engine.session import Session
from loopwright.engine.steps import Continue, Done, Step, Wait
from loopwright.journal.ledger import BudgetBusy

PHASES: dict[Phase, Callable[[Session], Step]] = {
    "prepare": phases.prepare,
    "make": make,
    "verify": phases.verify,
    "review": review,
    "report": write_report,
    "deliver": deliver,
}
STOPPED = Wait(Outcome.INTERRUPTED, "Stopped on request. The work so far is kept.")
SIGNALLED = Wait(Outcome.INTERRUPTED, "A signal ended the guardian of an agent or a check. The work so far is kept.")


def advance(session: Session) -> Step:
    run = session.run
    with tracing.span(run.phase, run.id):
        step = _do_phase(session)
    if isinstance(step, Continue):
        run.phase = step.phase
    else:
        run.outcome, run.reason = step.outcome, plain(step.reason)
        run.phase, run.resets_at = ("done", None) if isinstance(step, Done) else (run.phase, step.until)
    session.save()
    return step


def drive(session: Session) -> Run:
    """On a laptop as on a worker: advance until the run ends or needs a person."""
    run = session.run
    with session, tracing.span("run", run.id) as traced:
        closing.recover(session)
        run.outcome, run.reason, run.resets_at = None, "", None
        session.save()
        previous = None
        while not run.outcome:
            step = advance(session)
            if isinstance(step, Wait) and not step.outcome and step.until:
                if not isinstance(previous, Wait):
                    session.say("phase", step.reason)
                session.watcher.stop.wait(step.until - time.time())
            previous = step
        traced |= {"loop": run.loop, "outcome": str(run.outcome), "attempts": run.attempts}
        session.journal.ledger.release(run.id)
        session.say("outcome", f"{run.outcome}: {run.reason}")
    return session.journal.run(run.id)


def _do_phase(session: Session) -> Step:
    run, limits = session.run, session.loop.limits
    try:
        return STOPPED if session.should_stop() else PHASES[run.phase](session)
    except Interrupted:
        return STOPPED if session.should_stop() else SIGNALLED
    except BudgetBusy:
        return Wait(None, "Waiting for other runs to settle their share of today's budget", time.time() + 0.5)
    except OutOfTime as limit:
        more = f"`loopwright resume {run.id} --time {duration(limits.time * 2)}`"
        return Wait(Outcome.LIMIT, f"{limit} Its limit is {duration(limits.time)}; raise it with {more}.")
    except LimitReached as limit:
        return Wait(Outcome.LIMIT, str(limit), limit.resets_at)
    except (LoopwrightError, OSError) as error:
        if session.watcher.stop.is_set():  # Ctrl-C also reached a helper program
            return STOPPED
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        return Wait(Outcome.ERROR, "The disk is full. Free some space." if full else str(error))
