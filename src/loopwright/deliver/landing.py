"""A loop's base branch: where work starts from, and what an L3 loop may move."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loopwright.core.errors import ConflictError, LoopwrightError, UsageError
from loopwright.core.loop import AutoMerge
from loopwright.core.paths import matches
from loopwright.core.records import Run
from loopwright.core.text import some
from loopwright.deliver.undo import all_or_nothing
from loopwright.journal.store import Journal
from loopwright.workspace.git import GitError
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo
from loopwright.workspace.snapshot import require_settled

REVERTS_SOUGHT = 50


def base_branch(repo: Repo, chosen: str) -> str:
    name = chosen or repo.default_branch() or repo.git.optional("symbolic-ref", "--quiet", "--short", "HEAD")
    if not name:
        raise UsageError("This repository has no default branch.", "Name one with `base:` in the loop file.")
    return name.removeprefix("origin/")


def fetch(repo: Repo, branch: str) -> None:
    """Work on a stale base is wasted, so a fetch that fails is a failed read."""
    if upstream := _upstream(repo, branch):
        remote, _, theirs = upstream.partition("/")
        Remote(repo, remote).fetch(f"+refs/heads/{theirs}:refs/remotes/{upstream}")


def tip(repo: Repo, branch: str, is_merging: bool) -> str:
    """The remote's tip, which keeps private commits out of the work. A loop that merges builds on its own merges."""
    upstream = _upstream(repo, branch)
    local, remote = repo.resolve(f"refs/heads/{branch}"), upstream and repo.resolve(f"refs/remotes/{upstream}")
    if local and (not remote or (is_merging and repo.is_ancestor(remote, local))):
        return local
    if not remote:
        raise UsageError(f"The base branch `{branch}` does not exist.", "Mend `base:` in the loop file.")
    return remote


def remote_tip(repo: Repo, branch: str) -> str:
    """For work that is published, which must hold no private commit."""
    if not (found := Remote(repo).tip(branch)):
        raise UsageError(f"The base branch `{branch}` is not on the remote.", "Push it, or mend `base:`.")
    return found


@dataclass(frozen=True)
class LocalBase:
    repo: Repo
    branch: str

    def tip(self) -> str | None:
        return self.repo.resolve(f"refs/heads/{self.branch}")

    def start(self) -> str:
        """The commit to build on, so that the branch can be fast-forwarded."""
        local, start = self.tip(), tip(self.repo, self.branch, is_merging=True)
        if local and not self.repo.is_ancestor(local, start):
            raise ConflictError(f"`{self.branch}` and its remote have diverged, so pull first")
        return start

    def move(self, old: str | None, new: str) -> None:
        fast_forward(self.repo, self.branch, old, new)


class RemoteBase:
    """In a fleet, no machine's own branch counts."""

    def __init__(self, repo: Repo, branch: str) -> None:
        self.repo, self.branch, self._tip = repo, branch, remote_tip(repo, branch)

    def tip(self) -> str:
        return self._tip

    start = tip

    def move(self, old: str | None, new: str) -> None:
        """A plain push would bring back commits that a person has taken off the branch meanwhile."""
        if not Remote(self.repo).swap(new, self.branch, old):
            raise ConflictError(f"`{self.branch}` changed while the merge was being verified")


def objection(repo: Repo, rules: AutoMerge, base: str, tree: str, fields: Mapping[str, Any]) -> str | None:
    """Why `auto_merge` does not allow this change."""
    if rules.paths and (outside := [c.path for c in repo.changes(base, tree) if not matches(rules.paths, c.path)]):
        return f"`auto_merge.paths` does not cover {some(outside)}"
    counts = [n for line in repo.diff(base, tree, "--numstat").splitlines() for n in line.split(b"\t")[:2]]
    if rules.max_lines and (b"-" in counts or sum(map(int, counts)) > rules.max_lines):
        return f"it changes a binary file or more than {rules.max_lines} lines (`auto_merge.max_lines`)"
    for name, allowed in rules.when.items():
        if str(fields.get(name)) not in map(str, allowed if isinstance(allowed, list) else [allowed]):
            return f"its `{name}` is {fields.get(name)!r} (`auto_merge.when`)"
    return None


def fast_forward(repo: Repo, branch: str, old: str | None, new: str) -> None:
    """Where the branch is checked out, git moves the files too, and refuses rather than lose an edit."""
    ref = f"refs/heads/{branch}"
    checkout = repo.git("for-each-ref", "--format=%(worktreepath)", ref)
    try:
        if checkout:
            _fast_forward_files(Repo(Path(checkout)), old, new)
        elif _is_being_rebased(repo, ref):
            raise LoopwrightError("it is being rebased")
        else:
            repo.move(ref, new, old)
    except LoopwrightError as error:
        raise ConflictError(f"`{branch}` could not be moved: {error.message}") from None


def _fast_forward_files(checkout: Repo, old: str | None, new: str) -> None:
    if (head := require_settled(checkout)) != old:
        raise LoopwrightError("it changed while the merge was being verified")
    changes = checkout.changes(head, new)
    # git would bring these back without a word.
    deleted = set(checkout.git.names("diff-files", "-z", "--name-only", "--diff-filter=D"))
    if undone := [change.path for change in changes if change.new and change.path in deleted]:
        raise LoopwrightError(f"you have deleted {some(undone)}, and not committed that")
    with all_or_nothing(checkout, [*(checkout.root / change.path for change in changes), checkout.git_dir / "index"]):
        checkout.git("merge", "--ff-only", "--no-squash", "--no-overwrite-ignore", "--no-autostash", "--quiet", new)


def reverted(repo: Repo, journal: Journal, loop: str, now: str) -> list[Run]:
    recent = journal.merged(repo.key, loop, REVERTS_SOUGHT)
    return [run for run in recent if run.merged and _is_reverted(repo, run.merged, now)]


def _is_reverted(repo: Repo, merged: str, now: str) -> bool:
    """By `git revert`, or by hand."""
    if not repo.resolve(f"{merged}^{{commit}}") or merged == now:
        return False
    try:
        files = repo.files(now)
        is_undone = all(files.get(change.path) == change.old for change in repo.changes(f"{merged}^", merged))
        if is_undone and repo.is_ancestor(merged, now):
            return True
        return bool(repo.git("rev-list", "-n1", "-F", f"--grep=This reverts commit {merged}", f"{merged}..{now}"))
    except GitError:
        return False


def _is_being_rebased(repo: Repo, ref: str) -> bool:
    notes = [*repo.common_dir.glob("rebase-*/head-name"), *repo.common_dir.glob("worktrees/*/rebase-*/head-name")]
    return any(note.read_text().strip() == ref for note in notes)


def _upstream(repo: Repo, branch: str) -> str | None:
    tracked = repo.git("for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}")
    if tracked.startswith("refs/remotes/"):
        return tracked.removeprefix("refs/remotes/")
    return f"origin/{branch}" if repo.resolve(f"refs/remotes/origin/{branch}") else None
