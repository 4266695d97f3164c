"""Whose word counts. `author_association` cannot tell: a member or a collaborator may have read access only."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from loopwright.github.client import GitHub, GitHubError


@dataclass(frozen=True)
class Person:
    login: str
    is_bot: bool = False

    @classmethod
    def of(cls, user: dict[str, Any] | None) -> "Person":
        """A deleted account has no user."""
        return cls(user["login"], user.get("type") == "Bot") if user else cls("ghost")


def may_write(hub: GitHub, person: Person) -> bool:
    """Never true of a bot. It raises where GitHub cannot say."""
    if person.is_bot or person.login.endswith("[bot]"):
        return False
    if person.login not in hub.permissions:
        try:
            permission = hub.get(f"collaborators/{quote(person.login, safe='')}/permission")["permission"]
        except GitHubError as error:
            if error.status != 404:
                raise
            permission = "none"
        hub.permissions[person.login] = permission
    # GitHub gives `maintain` as write, and `triage` as read.
    return hub.permissions[person.login] in ("admin", "write")
