"""Pull requests: the branch that an item has in all of its states, and opening and merging one exactly once."""

import hashlib
import re

import stamina

from loopwright.core.records import Item
from loopwright.deliver.branch import slug
from loopwright.github import pulls
from loopwright.github.client import GitHub, GitHubError, connect
from loopwright.github.pulls import Pull
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

HOLD = re.compile(r"\b(hold|wip|blocked|do.?not.?merge|don.?t.?merge|no.?(auto.?)?merge)\b", re.IGNORECASE)
MERGE_METHODS = {"squash": "allow_squash_merge", "merge": "allow_merge_commit", "rebase": "allow_rebase_merge"}


def hub_of(repo: Repo) -> GitHub:
    return connect(Remote(repo).url, repo.state / "github")


def version_mark(item: Item) -> str:
    return f"<!-- loopwright version {hashlib.sha256(ascii(item.fingerprint).encode()).hexdigest()[:16]} -->"


def branch_prefix(loop: str) -> str:
    return f"loopwright/{_name(loop)}/"


def find(hub: GitHub, loop: str, item: Item, after: int = 0) -> tuple[str, Pull | None]:
    """The item's branch, and the pull request that it has had. GitHub is asked, as a journal can be lost.

    An issue has one for good. Other items come back, as a dependency does with each release, and then get the branch
    that is named after their last pull request.
    """
    first = branch_prefix(loop) + _name(item.key)
    while True:
        branch = first + f"--{after}" * bool(after)
        pull = on_branch(hub, branch)
        if not pull or pull.state == "open" or item.issue or version_mark(item) in pull.body:
            return branch, pull
        after = pull.number


def on_branch(hub: GitHub, branch: str) -> Pull | None:
    found = pulls.of_branch(hub, branch)
    return next((pull for pull in found if pull.state == "open"), found[0] if found else None)


def open_once(hub: GitHub, branch: str, base: str, title: str, body: str) -> Pull:
    """A request that failed may have worked, so each try looks first."""
    for attempt in stamina.retry_context(on=_may_work_next_time, attempts=3, wait_initial=0.5):
        with attempt:
            if pull := on_branch(hub, branch):
                return pull
            number = hub.send("POST", "pulls", {"head": branch, "base": base, "title": title, "body": body})["number"]
    return pulls.read(hub, number)


def merge(hub: GitHub, pull: Pull) -> None:
    """GitHub refuses if the head is no longer the one that was judged. Its own protections apply too."""
    allowed = hub.get("")
    method = next((method for method, setting in MERGE_METHODS.items() if allowed.get(setting, True)), "merge")
    hub.send("PUT", f"pulls/{pull.number}/merge", {"sha": pull.head_commit, "merge_method": method})


def _may_work_next_time(error: BaseException) -> bool:
    return isinstance(error, GitHubError) and error.is_transient and not error.retry_at


def _name(text: str) -> str:
    """Two texts never share one, not even where a file system ignores case."""
    name = slug(text).lower()
    return name if name == text else f"{name}-{hashlib.sha256(ascii(text).encode()).hexdigest()[:6]}".lstrip("-")
