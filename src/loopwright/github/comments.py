"""Comments on issues and pull requests, and the runner's own among them."""

from dataclasses import dataclass
from typing import Any

from loopwright.core.text import clip, plain
from loopwright.github.client import GitHub
from loopwright.github.people import Person, may_write
from loopwright.github.text import seconds, seen, tidy

MARK = "<!-- loopwright"
"""What the runner writes starts with this. Its author cannot tell: with a personal token that is the user."""
LONGEST = 60_000


@dataclass(frozen=True)
class Comment:
    id: int
    author: Person
    text: str
    at: float

    @classmethod
    def of(cls, reply: dict[str, Any]) -> "Comment":
        written = reply.get("submitted_at") or reply["created_at"]
        return cls(reply["id"], Person.of(reply["user"]), reply.get("body") or "", seconds(written))

    @property
    def is_by_hand(self) -> bool:
        return bool(self.text.strip()) and not self.author.is_bot and not self.text.startswith(MARK)


def of_issue(hub: GitHub, number: int) -> list[Comment]:
    """Oldest first. The conversation of a pull request is that of an issue."""
    return [Comment.of(reply) for reply in hub.pages(f"issues/{number}/comments")]


def counts(hub: GitHub, comment: Comment) -> bool:
    return comment.is_by_hand and may_write(hub, comment.author)


def as_instruction(comment: Comment, place: str = "") -> str:
    """A writer's comment, for a prompt."""
    return f"{comment.author.login}, who has write access, wrote {place}".strip() + f":\n{tidy(seen(comment.text))}"


def is_by_a_writer(hub: GitHub, author: Person, text: str) -> bool:
    """For an issue. One that the runner filed is a model's text, whoever's token it was."""
    return not text.startswith(MARK) and may_write(hub, author)


def marked(key: str, text: str = "") -> str:
    return f"{MARK} {key} -->\n{clip(plain(text), LONGEST)}".strip()


def is_ours(hub: GitHub, author: Person, text: str, key: str = "") -> bool:
    """Anyone can copy the mark, but only a writer or an app that was installed here can be the runner."""
    return text.startswith(marked(key) if key else MARK) and (author.is_bot or may_write(hub, author))


def upsert(hub: GitHub, number: int, key: str, text: str) -> None:
    """Keep one comment under this key. It looks first, so it is safe to call again after any failure."""
    body = marked(key, text)
    ours = next((each for each in of_issue(hub, number) if is_ours(hub, each.author, each.text, key)), None)
    if not ours:
        hub.send("POST", f"issues/{number}/comments", {"body": body})
    elif ours.text.replace("\r\n", "\n").strip() != body:
        hub.send("PATCH", f"issues/comments/{ours.id}", {"body": body})
