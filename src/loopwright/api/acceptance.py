"""What became of each delivered change. This is the one definition of "accepted" and of "reverted"."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from loopwright.core.records import Outcome, Run
from loopwright.journal.shelf import Shelf
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

Fate = Literal["applied", "merged", "reverted", "rejected", "waiting"]
ACCEPTED = ("applied", "merged")
MAIN_LINES = ("main", "master", "trunk")
NAMES_RUN = re.compile(r"^\s*Loopwright-Run: (\w+)\s*$", re.M)
REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40,64})")


class Result(NamedTuple):
    run: str
    loop: str
    fate: Fate

    @property
    def is_accepted(self) -> bool:
        return self.fate in ACCEPTED


@dataclass(frozen=True)
class Landing:
    """The last that git's history says of a run's change."""

    is_in: bool
    at: float


def results(journal: Journal, repo: Repo, since: float = 0) -> list[Result]:
    """Of the runs begun since then that left a branch. `merged` is by L3, or by a person in git or on GitHub."""
    landed, rows = landings(repo, since), Shelf(journal, repo.key).delivered(since)
    return [
        Result(row[0], row[1], _fate(landed.get(row[0]) or landed.get(row[3]), row[2], row[3], row[4])) for row in rows
    ]


def fate_of(journal: Journal, repo: Repo, run: Run) -> Fate | None:
    """None for a run that left no branch."""
    if not run.branch:
        return None
    landed = landings(repo, run.created)
    landing = landed.get(run.id) or landed.get(run.merged or "")
    return _fate(landing, run.outcome, run.merged, Shelf(journal, run.repo).is_applied(run))


def _fate(landing: Landing | None, outcome: str | None, merged: str | None, is_applied: bool) -> Fate:
    if landing and not landing.is_in:
        return "reverted"
    if outcome == Outcome.FAILED:  # a pass marks a merge that was undone by hand as failed
        return "reverted" if merged else "rejected"
    return "merged" if merged or landing else "applied" if is_applied else "waiting"


def landings(repo: Repo, since: float) -> dict[str, Landing]:
    """By run, and by commit. A trailer names the run, and outlives a merge, a rebase and the branch's deletion."""
    tips = ["origin/HEAD", *MAIN_LINES, *(f"origin/{name}" for name in MAIN_LINES)]
    current = repo.git.optional("symbolic-ref", "--quiet", "HEAD")
    if current and not current.startswith("refs/heads/loopwright/"):  # to try a run's branch is not to take it
        tips.append(current)
    age = [f"--max-age={int(since)}"] if since > 0 else []
    options = ("--ignore-missing", "--no-show-signature", "--topo-order", "--reverse", "-z", "--format=%H %ct %P%n%B")
    found: dict[str, Landing] = {}
    effects: dict[str, dict[str, bool]] = {}
    for entry in repo.git.names("log", *options, *age, *tips, "--"):
        head, _, message = entry.partition("\n")
        commit, at, *parents = head.split()
        effect = dict.fromkeys(NAMES_RUN.findall(message), True)
        for undone in REVERTS.findall(message):
            effect |= {name: not is_in for name, is_in in effects.get(undone, {}).items()}
        found |= {name: Landing(is_in, float(at)) for name, is_in in effect.items()}
        # To revert a merge commit is to revert what it brought in.
        effects[commit] = {commit: True} | (effect or (effects.get(parents[1], {}) if len(parents) > 1 else {}))
    return found
