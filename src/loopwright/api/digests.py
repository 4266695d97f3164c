"""What happened since a person last looked. It is read from the journal and git, with no model."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from loopwright.api import acceptance, attention, reading, standing, wording
from loopwright.core.records import Attempt, Outcome, Run
from loopwright.core.text import count, moment, one_line
from loopwright.journal.shelf import Shelf
from loopwright.journal.store import Journal
from loopwright.workspace.git import GitError
from loopwright.workspace.repo import Repo

FIRST_LOOK = 7 * 86400
MOST_RUNS = 50
MOST_TO_READ = 5
REPORT_LINES = 6
REVERTS_SOUGHT = 90 * 86400


@dataclass(frozen=True)
class Entry:
    run: str
    loop: str
    title: str
    outcome: str
    why: list[str]
    facts: str
    pull_request: str | None
    next: str


@dataclass(frozen=True)
class Digest:
    since: float
    until: float
    is_first: bool
    outcomes: dict[str, int]
    """How many runs came to each, those that are not listed included."""
    unlisted: int
    to_read: list[Entry]
    waiting: list[Entry]
    reverted: list[Entry]
    changed: list[Entry]
    reports: list[Entry]
    refused: list[Entry]
    unfinished: list[Entry]
    loops: list[standing.Standing]
    """Those that need a look, whenever that began."""

    @property
    def has_news(self) -> bool:
        return bool(self.outcomes or self.reverted)

    @property
    def headline(self) -> str:
        if not self.outcomes:
            return "No run began or ended."
        parts = ", ".join(f"{number:,} {wording.WORDS[name].lower()}" for name, number in self.outcomes.items())
        return f"{count(sum(self.outcomes.values()), 'run')}: {parts}."

    @property
    def sections(self) -> dict[str, list[Entry]]:
        every = {
            "Read these first": self.to_read,
            "Waiting for you": self.waiting,
            "Reverted": self.reverted,
            "What changed, and why": self.changed,
            "Reports": self.reports,
            "What was refused": self.refused,
            "Unfinished": self.unfinished,
        }
        return {heading: entries for heading, entries in every.items() if entries}

    @property
    def next(self) -> str:
        return next(
            (entry.next for entry in (*self.to_read, *self.waiting, *self.changed, *self.reports)), "loopwright status"
        )


def compose(repo: Repo, since: float | None = None, again: bool = False, limit: int = MOST_RUNS) -> Digest:
    """Since the last look, or with `again` since the one before. Only `mark_looked` moves that moment."""
    journal, now = Journal(), time.time()
    shelf = Shelf(journal, repo.key)
    looks = shelf.looks()
    is_first = since is None and not looks
    if since is None:
        since = looks[again] if looks else now - FIRST_LOOK
    fresh, tally = [reading.as_it_stands(journal, run) for run in shelf.changed(since, limit)], shelf.tally(since)
    outcomes = {name or "unended": number for name, number in sorted(tally.items(), key=lambda each: -each[1])}
    waiting = shelf.oldest(reading.WAITING, limit)
    attempts = {run.id: journal.get(run.id, "attempt", Attempt)[: run.attempts] for run in (*fresh, *waiting)}
    changed = [run for run in fresh if run.outcome == Outcome.VERIFIED and run.branch]
    diffs = [run for run in (*waiting, *changed) if run.tree and run.outcome != Outcome.BLOCKED]
    if journal.database.is_shared:
        from loopwright.engine import travel

        with suppress(GitError):  # with the remote out of reach, it lacks only their sizes
            travel.fetch(journal, repo, *diffs)
    files = attention.sizes(repo, diffs)

    def entry(run: Run, why: Sequence[str], then: str = "") -> Entry:
        facts = [_size(files[run.id])] if run.id in files else []
        facts += ["merged"] * bool(run.merged and run.outcome == Outcome.VERIFIED) + [wording.cost(run)]
        return Entry(
            run.id,
            run.loop,
            one_line(run.title),
            run.outcome or "running",
            [one_line(line, 400) for line in why if line],
            ", ".join(facts),
            run.pull_request,
            f"loopwright {then} {run.id}" if then else wording.next_command(run),
        )

    weighed = [(*attention.weigh(run, attempts[run.id], files[run.id]), run) for run in diffs if run.id in files]
    ranked = sorted(weighed, key=lambda each: -each[0])[:MOST_TO_READ]
    ended = (Outcome.LIMIT, Outcome.ERROR, Outcome.INTERRUPTED, None)
    return Digest(
        since,
        now,
        is_first,
        outcomes,
        unlisted=max(0, sum(tally.values()) - len(fresh)),
        to_read=[entry(run, why, "diff") for score, why, run in ranked if score],
        waiting=[entry(run, [run.reason]) for run in waiting],
        reverted=[entry(run, [], "show") for run in _reverted(shelf, repo, since)],
        changed=[entry(run, [_summary(run, attempts[run.id])], "diff") for run in changed],
        reports=[entry(run, _opening(run.report or ""), "show") for run in fresh if run.outcome == Outcome.REPORTED],
        refused=[entry(run, why, "show") for run in fresh if (why := _refusals(run, attempts[run.id]))],
        unfinished=[entry(run, [run.reason or "It is running."]) for run in fresh if run.outcome in ended],
        loops=[_with_delay(each) for each in standing.of_loops(repo.root) if each.needs_a_look],
    )


def mark_looked(repo: Repo, since: float, until: float) -> None:
    Shelf(Journal(), repo.key).look(since, until)


def _with_delay(loop: standing.Standing) -> standing.Standing:
    if not loop.is_overdue:
        return loop
    return replace(loop, note=f"A pass has been due since {moment(loop.next_pass or 0)}. {loop.note}".strip())


def _opening(report: str) -> list[str]:
    lines = [line for line in report.split("\n") if line.strip()]
    rest = len(lines) - REPORT_LINES
    return lines[:REPORT_LINES] + [f"(and {count(rest, 'more line')})"] * (rest > 0)


def _size(files: Sequence[attention.FileChange]) -> str:
    return f"{count(len(files), 'file')} +{sum(f.added for f in files):,} -{sum(f.removed for f in files):,}"


def _summary(run: Run, attempts: Sequence[Attempt]) -> str:
    """Of the attempt that was delivered, which an approval may take from before the last."""
    own = [each for each in attempts if each.tree == run.tree] or attempts
    return f"The agent says: {own[-1].summary}" if own and own[-1].summary else "The agent gave no reason."


def _refusals(run: Run, attempts: Sequence[Attempt]) -> list[str]:
    said = [f"Attempt {each.number}, by {no.gate}: {no.detail}" for each in attempts if (no := each.refusal)]
    return said + [run.reason.partition(" Last refusal")[0]] * (run.outcome == Outcome.FAILED)


def _reverted(shelf: Shelf, repo: Repo, since: float) -> list[Run]:
    if not acceptance.has_reverts(repo, since):
        return []
    return acceptance.undone(shelf, acceptance.landings(repo, since - REVERTS_SOUGHT), since)
