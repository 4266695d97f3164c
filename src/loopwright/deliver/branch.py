"""Leave a verified tree on a new branch, as one commit on the base."""

import re

from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.records import Run
from loopwright.workspace.repo import Repo

TRAILER = "Loopwright-Run: "


def require_free_names(repo: Repo) -> None:
    if repo.resolve("refs/heads/loopwright"):
        raise UsageError(
            "A branch named `loopwright` keeps git from making any branch `loopwright/...`.",
            "Rename it: `git branch -m loopwright NEW-NAME`.",
        )


def slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40]


def name_of(run: Run, is_again: bool = False) -> str:
    """A rejected branch stays as it is."""
    return f"loopwright/{slug(run.loop) or 'loop'}-{run.id}" + f"-{run.attempts}" * is_again


def deliver(repo: Repo, run: Run, tree: str, summary: str, is_again: bool = False) -> str:
    """Safe to repeat. The attempts' own commits stay off the branch, with whatever they held."""
    name = name_of(run, is_again)
    if existing := repo.resolve(f"refs/heads/{name}"):
        if repo.tree_of(existing) != tree:
            raise LoopwrightError(f"The branch {name} exists and holds something else.", "Rename it.")
        return name
    commit = repo.commit(tree, run.base, message(run, summary))
    repo.keep(run.ref("delivered"), commit)
    repo.move(f"refs/heads/{name}", commit, None)
    return name


def message(run: Run, summary: str) -> str:
    evidence = "\n".join(f"- {gate.gate}: {gate.detail}" for gate in run.evidence)
    return "\n\n".join(filter(None, (run.title, summary, f"Evidence:\n{evidence}", TRAILER + run.id))) + "\n"
