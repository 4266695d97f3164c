"""What a pull request waits for."""

from collections.abc import Collection

from loopwright.core.text import one_line
from loopwright.github import checks, comments, pulls, reviews
from loopwright.github.client import GitHub
from loopwright.github.pulls import Pull
from loopwright.github.text import quoted, tidy


def asks(hub: GitHub, pull: Pull, needs: Collection[str], since: float | None = None) -> dict[str, str]:
    """Text for a prompt, by an id that stays the same. No `needs` means all. `since` leaves out older comments."""
    found: dict[str, str] = {}
    if not needs or "comments" in needs:
        for place, comment in reviews.remarks(hub, pull.number):
            if (since is None or comment.at >= since) and comments.counts(hub, comment):
                who = f"{comment.author.login}, who has write access, wrote {place}".strip()
                found[f"comment:{comment.id}"] = f"{who}:\n{tidy(comment.text)}"
    if not needs or "ci" in needs:
        for check in checks.of_commit(hub, pull.head_commit):
            if check.state == "red" and not check.is_cancelled:
                name, log = one_line(check.name), checks.failing_log(hub, check.job) if check.job else ""
                said = quoted("Its output", log or check.summary)
                found[f"ci:{pull.head_commit}:{name}"] = f"The check `{name}` failed. {check.url}\n{said}".strip()
    if (not needs or "conflicts" in needs) and _has_conflict(hub, pull):
        found[f"conflict:{pull.head_commit}"] = f"The branch conflicts with `{one_line(pull.base_branch)}`."
    return found


def _has_conflict(hub: GitHub, pull: Pull) -> bool:
    if pull.has_conflict is not None:
        return pull.has_conflict
    now = pulls.read(hub, pull.number)
    return now.head_commit == pull.head_commit and bool(now.has_conflict)
