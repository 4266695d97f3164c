"""In a fleet, a loop's runs go from machine to machine. Their trees go through refs on the remote."""

import json
from functools import cached_property
from typing import Any

from loopwright.core import codec
from loopwright.core.errors import LoopwrightError
from loopwright.core.records import Outcome, Run
from loopwright.engine.sharing import work
from loopwright.journal.copying import AT_HOME
from loopwright.journal.store import Journal
from loopwright.workspace import clones
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

WITH_TREES = "kind IN ('task', 'loop', 'attempt', 'brief')"


class Luggage:
    """What one process has sent of a run. A tree that the policy gate refuses, as for a secret, stays behind."""

    def __init__(self, journal: Journal, repo: Repo, run: Run) -> None:
        self.journal, self.repo, self.run, self.remote = journal, repo, run, Remote(repo)
        self._sent: dict[str, Any] = {"refs": {}}
        self._named: tuple[set[str], bool] | None = None

    def see_off(self) -> None:
        """Before a worker takes it. Most runs start from a commit that the remote has, and send nothing."""
        is_known = self.repo.resolve(f"refs/remotes/origin/{_base_branch(self.journal, self.run)}") == self.run.base
        if self.run.attempts:
            fetch(self.journal, self.repo, self.run)
        self.send(even_base=not is_known)
        if not is_known and not self._sent["refs"] and self.repo.resolve(self.run.ref("base")):
            raise self._private()
        if self._sent["refs"] and self._is_at_home and self.repo.resolve(f"{self.run.tree}^{{tree}}"):
            self.journal.forget(self.run.id, AT_HOME)

    def send(self, even_base: bool = False, if_named: bool = False) -> None:
        """Call it before the journal names a new tree, so that whoever reads the name can fetch the tree.

        `if_named` asks git nothing while the run names the same trees as last time, and has the same verdict on them.
        """
        repo, run = self.repo, self.run
        file = {"run": json.loads(codec.dump(run)), "documents": self._documents()}
        named = (set(work.trees(file)), run.phase in ("deliver", "done") or run.outcome == Outcome.NEEDS_APPROVAL)
        if if_named and named == self._named:
            return
        self._named = None
        now = work.with_refs(repo, run.id, file, work.refs_by_run(repo, run.id)[run.id], self._sent, self._is_public)
        new = dict(now["refs"].items() - self._sent["refs"].items())
        if new.keys() - {"base"} or (new and even_base):
            self.journal.database.require_fence()
            self.remote.put({run.ref(name): commit for name, commit in new.items()})
            self._sent = now
        self._named = named

    def deliver(self, commit: str, branch: str) -> None:
        """Make the branch on the remote, once: where a worker that died got there first, its commit stands."""
        if not self._sent["refs"] and not self._is_public:
            raise self._private()
        ref = self.run.ref("delivered")
        self.journal.database.require_fence()
        if self.remote.push(commit, branch, also=ref):
            self._sent["refs"]["delivered"] = commit
        elif (theirs := self.remote.tip(branch)) and self.repo.tree_of(theirs) == self.repo.tree_of(commit):
            commit, self._named = theirs, None
        else:
            raise LoopwrightError(f"The branch {branch} exists on the remote and holds something else.", "Rename it.")
        self.repo.keep(ref, commit)

    def receive(self) -> None:
        """Where the run names a tree that stayed behind, it goes on from its base."""
        repo, run, documents = self.repo, self.run, self._documents()
        named = set(work.trees([{"tree": run.tree}, documents]))
        if named or self.journal.ledger.calls(run.id) or not repo.resolve(f"{run.base}^{{commit}}"):
            fetch(self.journal, repo, run)
        absent = [tree for tree in named if not repo.resolve(f"{tree}^{{tree}}")]
        if run.tree in absent and self._is_at_home:
            raise LoopwrightError(
                f"The work of run {run.id} is still on the machine whose journal was copied.",
                "Answer, approve or resume it there.",
            )
        repo.keep(run.ref("base"), run.base)
        for missing in absent:
            base = repo.tree_of(run.base)
            if run.tree == missing:  # a verdict on that tree says nothing of this one
                run.tree, run.phase = base, "verify" if run.phase in ("review", "deliver") else run.phase
                self.journal.save(run)
            query = f"UPDATE documents SET body = REPLACE(body, ?, ?) WHERE run = ? AND {WITH_TREES}"
            self.journal.database.execute(query, [missing, base, run.id])

    @property
    def _is_at_home(self) -> bool:
        return bool(self.journal.get(self.run.id, AT_HOME, bool))

    @cached_property
    def _is_public(self) -> bool:
        """A fleet starts runs from the remote's commits. One copied from a laptop's journal may hold unpushed ones."""
        is_new = clones.is_clone(self.repo) or not self.journal.events(self.run.id)
        return is_new or self.remote.has(self.run.ref("base"))

    def _private(self) -> LoopwrightError:
        return LoopwrightError(
            f"Run {self.run.id} builds on commits that were never pushed.", "Push them, and resume it."
        )

    def _documents(self) -> dict[str, Any]:
        query = f"SELECT kind, number, body FROM documents WHERE run = ? AND {WITH_TREES}"
        rows = self.journal.database.execute(query, [self.run.id])
        return {f"{kind}/{number}": json.loads(body) for kind, number, body in rows}


def travels(journal: Journal, run: Run) -> bool:
    """`fix` and `goal` start from uncommitted edits, which never leave their machine."""
    return journal.database.is_shared and bool(run.item)


def fetch(journal: Journal, repo: Repo, *runs: Run) -> None:
    """Bring here what other machines have made of these runs."""
    if away := [run for run in runs if travels(journal, run)]:
        Remote(repo).fetch(*(f"+{run.ref('*')}:{run.ref('*')}" for run in away))
        for base, run in {run.base: run for run in away}.items():
            if not repo.resolve(f"{base}^{{commit}}"):
                Remote(repo).tip(_base_branch(journal, run))


def unmerged_branches(journal: Journal, repo: Repo) -> set[str]:
    if journal.database.is_shared and repo.git.optional("config", "remote.origin.url"):
        Remote(repo).fetch_branches_of_runs()
    return repo.unmerged_branches()


def _base_branch(journal: Journal, run: Run) -> str:
    from loopwright.core.loop import Loop  # views do not pay for importing pydantic

    return journal.get(run.id, "loop", Loop)[0].base
