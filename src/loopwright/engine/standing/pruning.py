"""Once a day, drop what old runs left behind. Runs, their costs and their branches stay."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice

from loopwright.core.home import run_folder
from loopwright.core.records import Decision, Outcome, Run
from loopwright.discover import commits
from loopwright.engine import ownership, travel
from loopwright.journal import retention
from loopwright.journal.store import Journal
from loopwright.workspace import files
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

DAY = 86400
KEPT_FOR = 30 * DAY
AT_ONCE, SECONDS_A_PASS = 50, 1


def prune(journal: Journal, repo: Repo) -> None:
    """A large backlog is spread over several passes."""
    now, stamp = time.time(), repo.state / "pruned"
    today = str(int(now // DAY))
    if stamp.exists() and stamp.read_text() == today:
        return
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(today)
    retention.forget_old_rows(journal.database, repo.key, now - KEPT_FOR, commits.PREFIX)
    if not (old := retention.quiet_runs(journal.database, repo.key, now - KEPT_FOR)):
        return
    current = retention.runs_of_listed_items(journal.database, repo.key)
    unmerged = travel.unmerged_branches(journal, repo)
    waiting = {run.id for run in journal.unapplied(repo.key) if run.branch in unmerged}

    def may_go(run_id: str) -> bool:
        return run_id not in waiting and _is_settled(journal, journal.run(run_id), run_id in current)

    ripe, until = filter(may_go, old), time.monotonic() + SECONDS_A_PASS
    while batch := list(islice(ripe, AT_ONCE)):
        with ExitStack() as claims:
            ours = [run_id for run_id in batch if claims.enter_context(ownership.claim(run_id)) and may_go(run_id)]
            _drop(journal, repo, [journal.run(run_id) for run_id in ours], current)
        if time.monotonic() > until:
            stamp.unlink(missing_ok=True)
            return


def _is_settled(journal: Journal, run: Run, is_current: bool) -> bool:
    if run.outcome in (Outcome.VERIFIED, Outcome.REPORTED, Outcome.NOTHING_TO_DO):
        return True
    if [decision.kind for decision in journal.get(run.id, "decision", Decision)][-1:] == ["reject"]:
        return True
    # One that holds work can still be retried, so it is undecided.
    return run.outcome in (Outcome.FAILED, Outcome.ERROR) and not run.tree and not is_current


def _drop(journal: Journal, repo: Repo, runs: Sequence[Run], current: set[str]) -> None:
    """The events go last: while they are there, a pruning that was cut short is done again."""
    if not runs:
        return
    for run in runs:
        travel.fetch(journal, repo, run)
    kept = {run.ref("delivered") for run in runs if run.id in current}  # a task that comes after it starts from there
    listed = repo.git("for-each-ref", "--format=%(refname)", *(run.ref("") for run in runs)).split()
    refs = [ref for ref in listed if ref not in kept]
    if travelled := tuple(run.ref("") for run in runs if travel.travels(journal, run)):
        Remote(repo).put({ref: "" for ref in refs if ref.startswith(travelled)})
    repo.git("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs).encode())
    for run in runs:
        files.remove(run_folder(run.id))
    retention.forget_events(journal.database, [run.id for run in runs])
