"""Why a loop starts no new run now."""

import math
import time
from dataclasses import dataclass

from loopwright.core.loop import Loop
from loopwright.core.records import Run
from loopwright.core.text import count, moment
from loopwright.engine import travel
from loopwright.engine.settle import cast
from loopwright.journal.caps import Cap
from loopwright.journal.loops import LoopState
from loopwright.journal.providers import provider_of
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

NO_NEW_RUN_PAST = 0.8
"""Of a shared cap. The rest is for the runs under way to finish on."""


@dataclass(frozen=True)
class Brake:
    reason: str
    lifts_at: float | None = None
    needs_person: bool = False


def on_any_call(journal: Journal, loop: Loop, state: LoopState) -> Brake | None:
    """These also keep a waiting run from going on."""
    if state.is_disabled:
        return Brake("The loop was disabled.")
    if state.halted:
        return Brake(f"The loop has stopped until `loopwright enable {loop.name}` or `loopwright run {loop.name}`.")
    if state.stop_by and time.time() >= state.stop_by:
        return Brake(f"It is past {loop.limits.stop_at}, this loop's `stop_at`.")
    for provider in (journal.providers.get(provider_of(agent)) for agent in cast(loop)):
        if provider.is_paused:
            return Brake(
                f"The provider's usage limit lasts until {moment(provider.paused_until)}.", provider.paused_until
            )
        if loop.billing == "subscription" and (used := provider.window or 0) >= loop.limits.window:
            return Brake(
                f"{used:.0%} of the subscription's usage window is used; the rest is yours.", provider.window_resets
            )
    return None


def on_new_run(journal: Journal, repo: Repo, loop: Loop, under_way: int) -> Brake | None:
    for cap in _caps(journal, repo, loop):
        if _headroom(cap) <= 0:
            return Brake(f"{cap.name} is {cap.spent / cap.amount:.0%} used, and no run starts past 80%.", cap.resets_at)
    may_be_full = len(journal.unread(repo.key, loop.name)) + under_way >= loop.limits.open
    if may_be_full and (unread := len(unread_results(journal, repo, loop))) + under_way >= loop.limits.open:
        return Brake(
            f"Nobody has read the last {count(unread + under_way, 'result')} (`limits.open`). "
            f"`show`, `diff` or `apply` them, or go on with `loopwright enable {loop.name}`.",
            needs_person=True,
        )
    return None


def runs_that_fit(journal: Journal, repo: Repo, loop: Loop) -> tuple[int, str]:
    """How many runs could start now if each used all of its money, and the limit that says so."""
    calls, *money = _caps(journal, repo, loop)
    each = [(calls, 1.0 + len(loop.reviewers or ())), *((cap, loop.limits.usd) for cap in money)]
    fits = [(math.ceil(_headroom(cap) / cost), cap.name) for cap, cost in each]
    fit, name = min([*fits, (loop.limits.open - len(unread_results(journal, repo, loop)), "`limits.open`")])
    return max(0, fit), name


def unread_results(journal: Journal, repo: Repo, loop: Loop) -> list[Run]:
    """Someone who merged or deleted a branch has dealt with it."""
    unread = journal.unread(repo.key, loop.name)
    waiting = travel.unmerged_branches(journal, repo) if any(run.branch for run in unread) else set()
    return [run for run in unread if not run.branch or run.merged or run.pull_request or run.branch in waiting]


def _caps(journal: Journal, repo: Repo, loop: Loop) -> list[Cap]:
    """A subscription whose usage window is known is held by that, and not by dollars."""
    caps = journal.ledger.caps(Run("", repo.key, loop.name, "", "", 0), loop)
    is_notional = loop.billing == "subscription" and journal.providers.get(provider_of(loop.maker)).window is not None
    return caps[:1] if is_notional else caps


def _headroom(cap: Cap) -> float:
    return round(NO_NEW_RUN_PAST * cap.amount - cap.spent, 6)
