"""What became of each delivered change. This is the one definition of "accepted" and of "reverted"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from loopwright.core.records import Outcome, Run
from loopwright.journal.shelf import Delivery, Shelf
from loopwright.journal.store import Journal
from loopwright.workspace.git import Git
from loopwright.workspace.repo import Repo

Fate = Literal["applied", "merged", "reverted", "rejected", "waiting"]
ACCEPTED = ("applied", "merged")
DECISIVE: tuple[Fate, ...] = ("reverted", "merged", "applied")
MAIN_LINES = ("main", "master", "trunk")
NAMES_RUN = re.compile(r"^[^\S\n]*Loopwright-Run: (\w+)\s*$", re.M)
REVERT = "This reverts commit "
REVERTS = re.compile(REVERT + "([0-9a-f]{40,64})")
DAY = 86400


@dataclass(frozen=True)
class Landing:
    """The last that git's history says of a run's change."""

    is_in: bool
    at: float


@dataclass(frozen=True)
class Record:
    """What became of one loop's results."""

    accepted: int = 0
    reverted: int = 0
    rejected: int = 0
    waiting: int = 0

    @property
    def decided(self) -> int:
        return self.accepted + self.reverted + self.rejected


def records(journal: Journal, repo: Repo, since: float = 0) -> dict[str, Record]:
    """By loop, of the runs begun since then. A pull request is one result, for each loop that pushed to it.

    Most results need no look of their own: the journal has them as taken, and only a revert would change that.
    """
    shelf, landed = Shelf(journal, repo.key), landings(repo, since)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    open_to_doubt: dict[str, Delivery] = {}
    for loop in shelf.loops():
        counts[loop]["accepted"], others = shelf.delivered(loop, since)
        open_to_doubt |= {each.id: each for each in others}
    for run in undone(shelf, landed):
        if run.branch and run.created >= since and run.id not in open_to_doubt:
            counts[run.loop].update(accepted=-1, reverted=1)
    results = defaultdict(list)
    for each in open_to_doubt.values():
        results[each.pull_request or each.id].append(each)
    for runs in results.values():
        fate = _fate(runs, landed)
        for loop in {each.loop for each in runs}:
            counts[loop]["accepted" if fate in ACCEPTED else fate] += 1
    return {loop: Record(**numbers) for loop, numbers in counts.items()}


def fate_of(journal: Journal, repo: Repo, run: Run) -> Fate | None:
    """None for a run that left no branch. `merged` is by L3, or by a person in git or on GitHub."""
    runs = Shelf(journal, run.repo).delivered_with(run) if run.branch else []
    return _fate(runs, landings(repo, run.created)) if runs else None


def undone(shelf: Shelf, landed: Mapping[str, Landing], since: float = 0) -> list[Run]:
    """The runs whose change was reverted in git since then, and has not come back."""
    names = [name for name, landing in landed.items() if not landing.is_in and landing.at > since]
    runs = {run.id: run for name in names for run in shelf.known_as(name)}
    return [run for run in runs.values() if (landing := _landing(run, landed)) and not landing.is_in]


def _fate(runs: Iterable[Delivery], landed: Mapping[str, Landing]) -> Fate:
    """Of the runs of one result. Where none was taken or reverted, the last stands for them all."""
    fates = [_own_fate(each, _landing(each, landed)) for each in sorted(runs, key=lambda each: each.created)]
    return next((fate for fate in DECISIVE if fate in fates), fates[-1])


def _landing(run: Run | Delivery, landed: Mapping[str, Landing]) -> Landing | None:
    """The later news of its own commit, and of the one that merged it."""
    found = [landed[name] for name in (run.id, run.merged) if name in landed and name]
    return max(found, key=lambda landing: (landing.at, not landing.is_in), default=None)


def _own_fate(run: Delivery, landing: Landing | None) -> Fate:
    if landing and not landing.is_in:
        return "reverted"
    if run.outcome == Outcome.FAILED:  # a pass marks a merge that was undone by hand as failed
        return "reverted" if run.merged else "rejected"
    return "merged" if run.merged or landing else "applied" if run.is_applied else "waiting"


def landings(repo: Repo, since: float) -> Mapping[str, Landing]:
    """By run, and by commit. A trailer names the run, and outlives a merge, a rebase and the branch's deletion."""
    tips = _tips(repo)
    return _landings(repo.root, max(0, int(since // DAY * DAY)), *tips) if tips else {}


def has_reverts(repo: Repo, since: float) -> bool:
    """Of anything. To tell of what, a far longer history has to be read."""
    options = ("-1", f"--max-age={max(0, int(since))}", "--fixed-strings", f"--grep={REVERT}")
    return bool((tips := _tips(repo)) and repo.git("rev-list", *options, *tips, "--"))


def _tips(repo: Repo) -> list[str]:
    names = ["origin/HEAD", *MAIN_LINES, *(f"origin/{name}" for name in MAIN_LINES)]
    current = repo.git.optional("symbolic-ref", "--quiet", "HEAD")
    if current and not current.startswith("refs/heads/loopwright/"):  # to try a run's branch is not to take it
        names.append(current)
    return repo.git("rev-list", "--ignore-missing", "--no-walk", *names, "--").split()


@lru_cache(maxsize=8)
def _landings(checkout: Path, since: int, *tips: str) -> Mapping[str, Landing]:
    """The history below a commit never changes, so the dashboard reads it again only when a branch has moved."""
    options = ("--no-show-signature", "--topo-order", "--reverse", "-z", "--format=%H %ct %P%n%B")
    git = Git(checkout)
    found: dict[str, Landing] = {}
    effects: dict[str, dict[str, bool]] = {}
    merges: set[str] = set()
    for entry in git.names("log", *options, *[f"--max-age={since}"] * bool(since), *tips, "--"):
        head, _, message = entry.partition("\n")
        commit, at, *parents = head.split()
        effect = dict.fromkeys(NAMES_RUN.findall(message), True)
        for target in REVERTS.findall(message):
            # To revert a merge commit is to revert all that it brought in.
            brought = git("rev-list", "--reverse", f"{target}^..{target}").split() if target in merges else [target]
            effect |= {name: not is_in for each in brought for name, is_in in effects.get(each, {}).items()}
        found |= {name: Landing(is_in, float(at)) for name, is_in in effect.items()}
        effects[commit] = {commit: True} | effect
        if len(parents) > 1:
            merges.add(commit)
    return found
