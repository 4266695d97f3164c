"""Pull requests, as they are read."""

from dataclasses import dataclass
from typing import Any, Literal

from loopwright.github.client import GitHub, GitHubError


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    title: str
    body: str
    state: Literal["open", "closed", "merged"]
    author: str
    is_draft: bool
    labels: tuple[str, ...]
    head_branch: str
    head_commit: str
    base_branch: str
    is_fork: bool
    merge_commit: str | None
    has_conflict: bool | None
    """None while GitHub works it out, and in every listing: only `read` learns it."""


def read(hub: GitHub, number: int) -> Pull:
    return parse(hub, hub.get(f"pulls/{number}"))


def read_known(hub: GitHub, number: int, url: str) -> Pull:
    """One that has vanished, as with its author's account, counts as closed."""
    try:
        return read(hub, number)
    except GitHubError as error:
        if not error.is_gone:
            raise
    hub.get("")  # a token that has lost the whole repository gets the same answer
    return Pull(number, url, "", "", "closed", "ghost", False, (), "", "", "", False, None, None)


def of_branch(hub: GitHub, branch: str) -> list[Pull]:
    """The pull requests from this repository's branch, in all states, newest first."""
    # The owner as it is called today: a filter with a former name would find nothing.
    owner = hub.get("")["owner"]["login"]
    listed = hub.pages("pulls", head=f"{owner}:{branch}", state="all")
    found = [parse(hub, each) for each in listed if each["head"]["ref"] == branch]
    return sorted((pull for pull in found if not pull.is_fork), key=lambda pull: -pull.number)


def all_open(hub: GitHub) -> list[Pull]:
    return [parse(hub, each) for each in hub.pages("pulls", state="open", sort="created", direction="asc")]


def parse(hub: GitHub, reply: dict[str, Any]) -> Pull:
    head, base, is_merged = reply["head"], reply["base"], bool(reply["merged_at"])
    return Pull(
        number=reply["number"],
        url=reply["html_url"],
        title=reply["title"],
        body=reply["body"] or "",
        state="merged" if is_merged else reply["state"],
        author=(reply["user"] or {}).get("login", "ghost"),
        is_draft=reply.get("draft", False),
        labels=tuple(label["name"] for label in reply["labels"]),
        head_branch=head["ref"],
        head_commit=head["sha"],
        base_branch=base["ref"],
        is_fork=not head["repo"] or head["repo"]["id"] != base["repo"]["id"],
        merge_commit=reply.get("merge_commit_sha") or _merge_commit(hub, reply["number"]) if is_merged else None,
        has_conflict=None if reply.get("mergeable") is None else not reply["mergeable"],
    )


def _merge_commit(hub: GitHub, number: int) -> str | None:
    """API version 2026-03-10 has no `merge_commit_sha`."""
    events = hub.pages(f"issues/{number}/events")
    return next((event["commit_id"] for event in events if event["event"] == "merged"), None)
