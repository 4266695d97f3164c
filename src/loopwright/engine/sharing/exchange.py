"""Merge a loop's folder on the state branch with the journal, and push the result if the branch has not moved."""

import copy
import random
import sqlite3
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from loopwright.core.errors import LoopwrightError
from loopwright.core.locks import try_lock
from loopwright.core.loop import Loop
from loopwright.core.records import Reply
from loopwright.engine.sharing.branch import StateBranch
from loopwright.engine.sharing.rows import ITEMS, LOOP, OUTBOX, Rows
from loopwright.engine.standing import state_page
from loopwright.journal.shared import LEASE, Files, SharedBook
from loopwright.journal.store import Journal
from loopwright.workspace.git import GitError
from loopwright.workspace.repo import Repo

TRIES = 8
LOCK_WAIT = 900
IDLE_COLUMNS = ("last_pass", "last_success", "last_note")
IDLE_COMMIT_EVERY = 86400
ABSENT: Any = object()
Lease = dict[str, Any] | None


class Exchange:
    def __init__(self, repo: Repo, loop: Loop) -> None:
        self.journal, self.repo, self.loop = Journal(), repo, loop  # its transactions are its own
        self.book = SharedBook(self.journal.database, repo.key, loop.name)
        self.machine = self.book.machine()

    def __call__(
        self, lease_for: Callable[[Files], Lease] = lambda found: found.get(LEASE), push: bool = True
    ) -> Files:
        """`lease_for` sees the remote's files before anything is merged. Returns them as they now are."""
        with try_lock(self.repo.state / "state-branch.lock", LOCK_WAIT) as won:
            for tried in range(TRIES * won):
                time.sleep(random.random() * 0.2 * tried)
                try:
                    if (files := self._try(lease_for, push)) is not None:
                        return files
                except GitError as error:
                    raise LoopwrightError(
                        f"The state branch of `{self.loop.name}` cannot be reached or written: {error}",
                        "No agent starts without it. Check the network, and that you may push to origin.",
                    ) from None
        raise LoopwrightError("The state branch was busy each time that it was tried.", "Try again.")

    def _try(self, lease_for: Callable[[Files], Lease], push: bool) -> Files | None:
        branch, rows = StateBranch(self.repo, self.loop.name), Rows(self.journal, self.repo, self.loop)
        try:
            theirs = self._without_the_vanished(branch.files)
            lease = lease_for(theirs)
            with self.journal.database.transaction():
                agreed = self.book.agreed() if theirs else {}  # a deleted branch takes nothing with it
                if not push:
                    rows.withdraw_claims(agreed)
                ours = rows.read(agreed)
                merged = self._merge(agreed, ours, theirs)
                rows.write(ours, merged)
                self.book.agree(theirs)
        except (KeyError, TypeError, ValueError, AttributeError, sqlite3.Error) as error:
            raise branch.damaged(repr(error)) from error
        if not lease and _open_calls(merged):  # after a crash here: they are this machine's to settle
            lease = theirs.get(LEASE)
        merged |= {LEASE: lease} if lease else {}
        if not push or (branch.tip and not _is_news(branch.files, merged)):
            return theirs
        if not branch.replace(merged, rows.scrubbed(state_page.section(self.journal, self.repo, self.loop.name))):
            return None
        self.book.agree(merged)
        return merged

    def _merge(self, agreed: Files, ours: Files, theirs: Files) -> Files:
        """Where both changed one value, the machine that had the lease wins, and else the remote."""
        held, holds = (files.get(LEASE, {}).get("machine") == self.machine for files in (agreed, theirs))
        merged: Files = dict(_three_way(agreed, ours, theirs, ours_win=held or holds))
        if held and not holds:  # it ran out, and a run that was taken over is wholly the other machine's
            merged |= {path: file for path, file in theirs.items() if _is_taken_over(path, file, agreed, theirs)}
            merged[ITEMS] = _three_way(agreed[ITEMS], ours[ITEMS], theirs[ITEMS], ours_win=False)
        merged.pop(LEASE, None)
        return merged

    def _without_the_vanished(self, found: Files) -> Files:
        """A machine that let its lease run out is gone, and is charged all that it had reserved."""
        lease = found.get(LEASE)
        if not lease or lease["machine"] == self.machine or lease["until"] > time.time():
            return found
        files = copy.deepcopy({path: file for path, file in found.items() if path != LEASE})
        for call in _open_calls(files):
            reply = Reply("stopped", "stopped", cost_usd=call["reserved_usd"], cost_basis="reservation")
            call |= {"reply": asdict(reply), "cost_usd": reply.cost_usd, "cost_basis": reply.cost_basis}
        for run in (file["run"] for file in _runs(files)):
            run["review_usd"] = 0
            if run["outcome"] is None:
                run |= {"outcome": "interrupted", "reason": f"Its machine vanished in the {run['phase']} phase."}
        return files


def _three_way(base: Any, ours: Any, theirs: Any, ours_win: bool) -> Any:
    if ours in (base, theirs):
        return theirs
    if theirs == base or theirs is ABSENT:
        return ours
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return ours if ours_win and ours is not ABSENT else theirs
    sides = (base if isinstance(base, dict) else {}, ours, theirs)
    merged = {}
    for key in {**ours, **theirs}:
        old, own, other = (side.get(key, ABSENT) for side in sides)
        if (value := _three_way(old, own, other, ours_win)) is not ABSENT:
            merged[key] = value
    return merged


def _is_taken_over(path: str, file: Any, agreed: Files, theirs: Files) -> bool:
    """One that was only written off is not: this machine knows better how it ended."""
    if not path.startswith("runs/") or path not in agreed:
        return False
    has_gone_on = any(len(file[part]) != len(agreed[path][part]) for part in ("calls", "documents", "outcomes"))
    return has_gone_on or (LEASE in theirs and file != agreed[path])


def _runs(files: Files) -> list[dict[str, Any]]:
    return [file for path, file in files.items() if path.startswith("runs/")]


def _open_calls(files: Files) -> list[dict[str, Any]]:
    return [call for file in _runs(files) for call in file["calls"].values() if call["reply"] is None]


def _is_news(old: Files, new: Files) -> bool:
    """That a pass found nothing is worth a commit once a day."""

    def essence(files: Files) -> Files:
        loop = {column: value for column, value in files.get(LOOP, {}).items() if column not in IDLE_COLUMNS}
        loop["told"] = (loop.get("told") or {}) | {"new": [], "resolved": []}
        return {ITEMS: {}, OUTBOX: {}} | files | {LOOP: loop}

    before, now = (files.get(LOOP, {}).get("last_pass") or 0 for files in (old, new))
    return essence(old) != essence(new) or now - before > IDLE_COMMIT_EVERY
