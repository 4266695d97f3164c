"""Issues, and who did what to them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from loopwright.github import comments
from loopwright.github.client import GitHub
from loopwright.github.comments import Comment
from loopwright.github.people import Person
from loopwright.github.text import seconds

LAST_EDIT = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { body lastEditedAt editor { login __typename } } }
}"""


@dataclass(frozen=True)
class Issue:
    number: int
    url: str
    title: str
    body: str
    author: Person
    created: float
    is_open: bool
    labels: tuple[str, ...]
    comment_count: int
    updated: str


@dataclass(frozen=True)
class Act:
    """Something that a person did to an issue or a pull request."""

    by: Person
    at: float
    kind: str = ""
    id: int = 0
    label: str = ""
    """In lower case, since GitHub tells no labels apart by it."""
    old_title: str = ""


def read(hub: GitHub, number: int) -> Issue:
    """A pull request can be read as an issue too."""
    return parse(hub.get(f"issues/{number}"))


def listed(hub: GitHub, **filters: str) -> list[Issue]:
    """Oldest first, without pull requests."""
    replies = hub.pages("issues", sort="created", direction="asc", **filters)
    return [parse(reply) for reply in replies if "pull_request" not in reply]


def history(hub: GitHub, number: int) -> list[Act]:
    """Oldest first."""
    return [_act(event) for event in sorted(hub.pages(f"issues/{number}/events"), key=lambda event: event["id"])]


def shared_labels(present: Collection[str], wanted: Collection[str]) -> set[str]:
    return set(map(str.lower, present)) & set(map(str.lower, wanted))


def labellings(acts: list[Act], labels: Collection[str]) -> list[Act]:
    """For each of these labels, the act that last put it on."""
    return list({act.label: act for act in acts if act.kind == "labeled" and act.label in labels}.values())


def conversation(hub: GitHub, issue: Issue) -> list[Comment]:
    return comments.of_issue(hub, issue.number) if issue.comment_count else []


def last_edit(hub: GitHub, number: int) -> tuple[str, Act | None]:
    """The text, and the edit that made it so. REST tells neither who edited an issue nor when."""
    found = hub.query(LAST_EDIT, number=number)["repository"]["issue"]
    editor = found["editor"] and found["editor"] | {"type": found["editor"]["__typename"]}
    return found["body"], Act(Person.of(editor), seconds(found["lastEditedAt"])) if found["lastEditedAt"] else None


def _act(event: dict[str, Any]) -> Act:
    label, old_title = (event.get("label") or {}).get("name") or "", (event.get("rename") or {}).get("from", "")
    by, at = Person.of(event["actor"]), seconds(event["created_at"])
    return Act(by, at, event["event"], event["id"], label.lower(), old_title)


def parse(reply: dict[str, Any]) -> Issue:
    return Issue(
        number=reply["number"],
        url=reply["html_url"],
        title=reply["title"],
        body=reply.get("body") or "",
        author=Person.of(reply["user"]),
        created=seconds(reply["created_at"]),
        is_open=reply["state"] == "open",
        labels=tuple(label if isinstance(label, str) else label["name"] for label in reply["labels"]),
        comment_count=reply["comments"],
        updated=reply["updated_at"],
    )
