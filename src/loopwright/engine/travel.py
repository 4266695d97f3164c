"""In a fleet, a loop's runs go from machine to machine. Their trees go through refs on the remote."""

import json
from typing import Any

from loopwright.core import codec
from loopwright.core.records import Run
from loopwright.engine.sharing import work
from loopwright.journal.store import Journal
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

WITH_TREES = "kind IN ('task', 'loop', 'attempt', 'brief')"


class Luggage:
    """What one process has sent of a run. A tree that the policy gate refuses, as for a secret, stays behind."""

    def __init__(self, journal: Journal, repo: Repo, run: Run) -> None:
        self.journal, self.repo, self.run = journal, repo, run
        self._sent: dict[str, Any] = {"refs": {}}

    def send(self) -> None:
        """Call it before the journal names a new tree, so that whoever reads the name can fetch the tree."""
        repo, run = self.repo, self.run
        file = {"run": json.loads(codec.dump(run)), "documents": self._documents()}
        now = work.with_refs(repo, run.id, file, work.refs_by_run(repo, run.id)[run.id], self._sent)
        if new := now["refs"].items() - self._sent["refs"].items():
            self.journal.database.require_fence()
            Remote(repo).put({run.ref(name): commit for name, commit in new})
        self._sent = now

    def receive(self) -> None:
        """Where the run names a tree that stayed behind, it goes on from its base."""
        repo, run = self.repo, self.run
        fetch(repo, run)
        refs = work.refs_by_run(repo, run.id)[run.id]
        documents = self._documents()
        named = set(work.trees([{"tree": run.tree}, documents])) - {tree for _, tree in refs.values()}
        for missing in (tree for tree in named if not repo.resolve(f"{tree}^{{tree}}")):
            base = repo.tree_of(run.base)
            run.tree = base if run.tree == missing else run.tree
            query = f"UPDATE documents SET body = REPLACE(body, ?, ?) WHERE run = ? AND {WITH_TREES}"
            self.journal.database.execute(query, [missing, base, run.id])
        # This machine's own refs, of work that a crash kept from leaving, are still to be sent.
        self._sent = {"refs": {name: commit for name, (commit, _) in refs.items() if name == "base"}}

    def _documents(self) -> dict[str, Any]:
        query = f"SELECT kind, number, body FROM documents WHERE run = ? AND {WITH_TREES}"
        rows = self.journal.database.execute(query, [self.run.id])
        return {f"{kind}/{number}": json.loads(body) for kind, number, body in rows}


def travels(journal: Journal, run: Run) -> bool:
    """`fix` and `goal` start from uncommitted edits, which never leave their machine."""
    return journal.database.is_shared and bool(run.item)


def fetch(repo: Repo, run: Run) -> None:
    Remote(repo).fetch(f"+{run.ref('*')}:{run.ref('*')}")
