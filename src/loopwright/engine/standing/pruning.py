"""Once a day, drop what old runs left behind. Runs, their costs and their branches stay."""

import time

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


def prune(journal: Journal, repo: Repo) -> None:
    now, stamp, root = time.time(), repo.state / "pruned", repo.key
    today = str(int(now // DAY))
    if stamp.exists() and stamp.read_text() == today:
        return
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(today)
    retention.forget_old_rows(journal.database, root, now - KEPT_FOR, commits.PREFIX)
    if not (old := retention.quiet_runs(journal.database, root, now - KEPT_FOR)):
        return
    current, unmerged = retention.runs_of_listed_items(journal.database, root), travel.unmerged_branches(journal, repo)
    waiting = {run.id for run in journal.unapplied(root) if run.branch in unmerged}
    for run_id in old:
        with ownership.claim(run_id) as won:
            run = journal.run(run_id)
            if won and run_id not in waiting and _is_settled(journal, run, run_id in current):
                _drop(journal, repo, run, run_id in current)


def _is_settled(journal: Journal, run: Run, is_current: bool) -> bool:
    if run.outcome in (Outcome.VERIFIED, Outcome.REPORTED, Outcome.NOTHING_TO_DO):
        return True
    if [decision.kind for decision in journal.get(run.id, "decision", Decision)][-1:] == ["reject"]:
        return True
    # One that holds work can still be retried, so it is undecided.
    return run.outcome in (Outcome.FAILED, Outcome.ERROR) and not run.tree and not is_current


def _drop(journal: Journal, repo: Repo, run: Run, is_current: bool) -> None:
    """The events go last: while they are there, a pruning that was cut short is done again."""
    travel.fetch(journal, repo, run)
    refs = repo.git("for-each-ref", "--format=%(refname)", run.ref("")).split()
    kept = [run.ref("delivered")] * is_current  # a task that comes after it starts from there
    if travel.travels(journal, run):
        Remote(repo).put({ref: "" for ref in refs if ref not in kept})
    repo.git("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs if ref not in kept).encode())
    files.remove(run_folder(run.id))
    retention.forget_events(journal.database, run.id)
