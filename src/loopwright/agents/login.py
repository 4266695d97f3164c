"""Lend a stored login to one call, and take back nothing but refreshed tokens."""

import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loopwright.agents import refreshes
from loopwright.agents.base import read_object
from loopwright.core import redact
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.home import state_home
from loopwright.core.loop import Billing

Json = dict[str, Any]
SECRET_FIELD = re.compile(r"token|key|secret|^access$|^refresh$|authorization", re.I)
REPLACED_KEPT_FOR = 30 * 86400


def user_file(path: Path, parse: Callable[[str], Any] = json.loads) -> Json:
    try:
        text = path.read_text("utf-8-sig")
        return {**parse(text)} if text.strip() else {}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise LoopwrightError(f"{path} cannot be read: {error}.", "It decides who pays, so mend it.") from None


def commented_json(text: str) -> Any:
    string = r'("(?:\\.|[^"\\])*")'
    text = re.sub(rf"{string}|//[^\n]*|/\*.*?\*/", r"\1", text, flags=re.S)
    return json.loads(re.sub(rf"{string}|,(?=\s*[}}\]])", r"\1", text))


def billing(title: str, wanted: Billing | None, key: str, login: str) -> tuple[Billing | None, str]:
    """`key` and `login` name those that there are."""
    if wanted == "subscription" and not login:
        raise UsageError(
            f"Billing is set to `subscription`, but {title} has no login that it can be held to.",
            "Log it in, choose another agent, or leave billing unset, and each agent uses what it has.",
        )
    if wanted == "api" and login and not key:
        raise UsageError(f"Billing is set to `api`, but {title} has no key.", "Set one, or leave billing unset.")
    if login and (wanted == "subscription" or not key):
        return "subscription", f"{login}, so dollars are notional" + f"; {key} is withheld" * bool(key)
    return ("api", f"paid per token through {key}") if key else (wanted, "no key or login was found")


def remember(stored: Json) -> None:
    for name, value in stored.items():
        if isinstance(value, dict):
            remember(value)
        elif isinstance(value, str) and SECRET_FIELD.search(name):
            redact.remember([value])


@dataclass(frozen=True)
class Loan:
    """A refresh retires the old token, so whichever of the user and the call refreshes must tell the other."""

    folder: Path
    theirs: Path
    copy: Path
    section: str
    tokens: tuple[str, ...]
    """The fields of the section that a refresh changes, the access token first."""
    beside: tuple[str, ...] = ()
    """Fields outside the section that are lent with it, and that a refresh changes too."""
    expiry: str = ""
    """The one of `tokens` that a refresh raises, where there is such a one."""

    @property
    def _receipt(self) -> Path:
        """Tells which login was lent, without holding it."""
        return self.folder / "login"

    def lend(self) -> None:
        lent = self._part(user_file(self.theirs))
        remember(lent)
        self._write_copy(lent)
        self._receipt.write_text(_digest(lent))

    def share_refreshes(self) -> None:
        # With no login lent, or a file caught half written, there is nothing to share now.
        with suppress(OSError, LoopwrightError, KeyError, TypeError):
            receipt, whole = self._receipt.read_text(), user_file(self.theirs)
            old = whole[self.section]
            if _digest(self._part(whole)) != receipt:
                self.lend()
                return
            found = read_object(self.copy) or {}
            section = old | _taken(self.tokens, found[self.section], old)
            if self._is_refresh(old, section) and refreshes.is_same_account(old, found[self.section]):
                remember(section)
                self._keep_replaced(self._part(whole))
                whole |= {self.section: section} | _taken(self.beside, found, whole)
                _replace(self.theirs.resolve(), whole)
                self._receipt.write_text(_digest(self._part(whole)))

    def _is_refresh(self, old: Json, new: Json) -> bool:
        changed = [name for name in self.tokens if new.get(name) != old.get(name)]
        return (
            self.tokens[0] in changed
            and (not self.expiry or new[self.expiry] > old[self.expiry])
            and all(refreshes.may_succeed(old[name], new[name]) for name in changed if isinstance(old[name], str))
        )

    def _keep_replaced(self, lent: Json) -> None:
        """A good likeness passes for a refresh. Each has a file of its own, so that a second cannot bury the first."""
        folder, name = state_home() / "logins", f"{self.theirs.parent.name.lstrip('.')}-{_digest(lent)[:12]}.json"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _replace(folder / name, lent)
        for file in folder.iterdir():
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - REPLACED_KEPT_FOR:
                    file.unlink()

    def _write_copy(self, content: Json) -> None:
        """Through no link: the agent may have put one in place of any folder of its own."""
        with ExitStack() as stack:
            stack.callback((draft := _draft(self.folder, self.copy.name, content)).unlink, missing_ok=True)
            stack.callback(os.close, parent := os.open(self.folder, os.O_DIRECTORY))
            for name in self.copy.parent.relative_to(self.folder).parts:
                stack.callback(os.close, parent := os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent))
            os.replace(draft, self.copy.name, dst_dir_fd=parent)

    def _part(self, whole: Json) -> Json:
        return {name: whole[name] for name in (self.section, *self.beside) if name in whole}


def _taken(names: tuple[str, ...], found: Json, old: Json) -> Json:
    """The agent can write its copy, so only plain values are taken, in place of their like."""
    return {
        name: found[name]
        for name in names
        if isinstance(old.get(name), str | int) and type(found[name]) is type(old[name]) and found[name]
    }


def _digest(content: Json) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _replace(path: Path, content: Json) -> None:
    draft = _draft(path.parent, path.name, content)
    try:
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _draft(folder: Path, prefix: str, content: Json) -> Path:
    """A new file that only its owner can read."""
    descriptor, name = tempfile.mkstemp(dir=folder, prefix=prefix)
    with open(descriptor, "w") as file:
        json.dump(content, file, indent=2)
    return Path(name)
