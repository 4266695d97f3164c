"""Start, resume, decide and stop runs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from loopwright.api import checkouts, reading, syncing
from loopwright.api.opening import open_for_work
from loopwright.core import settings
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Loop
from loopwright.core.records import Outcome, Run
from loopwright.engine import closing, decisions, one_off, ownership, settle, start
from loopwright.engine.advance import STOPPED, drive
from loopwright.engine.plan import describe
from loopwright.engine.session import Session
from loopwright.engine.watcher import Watcher
from loopwright.journal.providers import provider_of
from loopwright.journal.shared import is_live_elsewhere
from loopwright.journal.store import Journal, StopScope
from loopwright.workspace.repo import Repo

STOP_WAIT = 120
Given = Mapping[str, Any] | Loop
"""Keys of `.loops/defaults.yaml` that override that file, or whole settings, for which it is not read again."""


def fix(folder: Path, given: Given, watcher: Watcher | None = None) -> Run:
    """Turn the checks green."""
    return _begin(folder, given, watcher, lambda journal, repo, loop: one_off.start_fix(journal, repo, folder, loop))


def goal(folder: Path, text: str, given: Given, watcher: Watcher | None = None) -> Run:
    """Work until a sentence, or the spec file that it names, is met."""
    return _begin(folder, given, watcher, lambda j, repo, loop: one_off.start_goal(j, repo, folder, loop, text))


def verify(folder: Path, given: Given, base: str | None = None, watcher: Watcher | None = None) -> Run:
    """Judge the working tree against a base. No model is called unless `given` names reviewers."""
    given = given if isinstance(given, Loop) else {"reviewers": [], **given}
    return _begin(folder, given, watcher, lambda j, repo, loop: one_off.start_verify(j, repo, folder, loop, base))


def _begin(
    folder: Path, given: Given, watcher: Watcher | None, plan: Callable[[Journal, Repo, Loop], start.Start]
) -> Run:
    journal, repo = open_for_work(folder)
    loop = given if isinstance(given, Loop) else settings.load_loop(repo.root, given)
    planned = plan(journal, repo, loop)
    with ownership.claim(planned.run.id):
        start.store(journal, repo, planned)
        return _work(Session(journal, repo, planned.run, watcher or Watcher()))


def interrupted(folder: Path) -> list[Run]:
    journal = Journal()
    unended = journal.with_outcome(Repo(folder).key, [None, Outcome.INTERRUPTED])
    waiting = [
        run for run in unended if not is_live_elsewhere(journal.database, run) and not ownership.is_with_fleet(run)
    ]
    return [run for run in waiting if run.phase != "done" and not ownership.is_live(run.id)]


def resume(run_id: str, limits: Mapping[str, Any] | None = None, watcher: Watcher | None = None) -> Run:
    """Go on from the stored phase, under the stored settings. Only the limits can be changed."""
    with _taken(run_id, {"limits": limits} if limits else {}, watcher) as session:
        is_over = session.run.phase == "done" or session.run.outcome == Outcome.NEEDS_APPROVAL
        return session.run if is_over else _work(session)


def approve(run_id: str, tree: str | None = None, watcher: Watcher | None = None) -> Run:
    """Allow the held change and deliver it. With `tree`, only if that is still the tree that is held."""
    with _taken(run_id, {}, watcher) as session:
        decisions.approve(session, tree)
        return _drive(session)


def reject(run_id: str, text: str = "") -> Run:
    with _taken(run_id, {}, None) as session:
        decisions.reject(session, text)
        return session.run


def go_on(
    run_id: str, kind: Literal["answer", "retry"], text: str, given: Mapping[str, Any], watcher: Watcher | None = None
) -> Run:
    """Send the maker back to work with a person's words, and with any limits or `may_edit` in `given`."""
    with _taken(run_id, given, watcher) as session:
        decisions.go_on(session, kind, text)
        return _work(session)


@contextmanager
def _taken(run_id: str, given: Mapping[str, Any], watcher: Watcher | None) -> Iterator[Session]:
    journal, repo = open_for_work(reading.repo_of(Journal().run(run_id)).root)
    with ExitStack() as claim, ExitStack() as shared:
        if not claim.enter_context(ownership.claim(run_id, wait=1)):
            raise UsageError(f"Run {run_id} is running.", f"Follow it with `loopwright logs {run_id} -f`.")
        shared.enter_context(syncing.deciding(repo, journal.run(run_id)))
        if given:
            journal.put(run_id, "loop", settings.build_loop(asdict(journal.get(run_id, "loop", Loop)[0]), given))
        journal.request_stop(run_id, StopScope.NOTHING)
        session = Session(journal, repo, journal.run(run_id), watcher or Watcher())
        if ownership.is_for_fleet(session.run):
            session.callback(claim.close)  # for the worker that takes it
        if session.run.outcome == Outcome.LIMIT:  # the person may know that the provider's limit has lifted
            for agent in settle.cast(session.loop):
                journal.providers.lift(provider_of(agent))
        yield session


def running(folder: Path) -> list[Run]:
    return Journal().with_outcome(Repo(folder).key, [None])


def stop(run_ids: list[str], with_passes: bool = False) -> list[Run]:
    """Return once their processes have ended and their work is saved."""
    journal = Journal()
    runs = [journal.run(run_id) for run_id in run_ids]
    for run in runs:
        journal.request_stop(run.id, StopScope.PASS if with_passes else StopScope.RUN)
    for run in runs:
        with ownership.claim(run.id, wait=STOP_WAIT) as won:
            if not won:
                raise LoopwrightError(f"Run {run.id} has not stopped yet.", "Its process may be suspended.")
            if journal.database.is_shared and checkouts.is_elsewhere(run):
                continue  # its own machine has saved its work, or will
            repo = reading.repo_of(run)
            if syncing.shared_loops(repo.root, run.loop):
                syncing.sync(repo.root, run.loop)
            if is_live_elsewhere(journal.database, journal.run(run.id)):
                continue  # its machine hears of it when it next writes to the state branch
            with (
                syncing.deciding(repo, run),
                Session(journal, repo, journal.run(run.id), Watcher()) as session,
            ):
                closing.recover(session)
                if ownership.is_with_fleet(session.run):  # it was waiting for a worker
                    session.run.outcome, session.run.reason = STOPPED.outcome, STOPPED.reason
                    session.say("outcome", f"{STOPPED.outcome}: {STOPPED.reason}")
                journal.save(session.run)
    return [reading.run(run.id) for run in runs]


def _work(session: Session) -> Run:
    for line in describe(session):
        session.say("plan", line)
    return _drive(session)


def _drive(session: Session) -> Run:
    if not ownership.is_for_fleet(session.run):
        return drive(session)
    from loopwright.engine import delegation

    delegation.enlist(session.journal, session.repo, session.loop)
    return delegation.hand_over(session.journal, session.repo, session.run.id, session.watcher, claim=session)
