"""Apply a reporter's proposals. Its words are claims: the loop file and the caps decide, and each takes effect once."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import quote

from loopwright.core import loop_file, loop_outline, timing
from loopwright.core.errors import LimitReached, UsageError
from loopwright.core.loop import Loop
from loopwright.core.markdown import unlinked
from loopwright.core.proposals import Proposal, Ruling
from loopwright.core.records import Item, Run
from loopwright.deliver.pull_request import hub_of
from loopwright.github import comments, issues
from loopwright.github.client import GitHub, GitHubError
from loopwright.github.issues import Issue
from loopwright.github.text import digest
from loopwright.journal import rulings
from loopwright.journal.store import Journal
from loopwright.workspace import privacy
from loopwright.workspace.repo import Repo

LABELS_PER_ITEM, LABELS_PER_PASS = 3, 50
PASSES_PER_DAY = 5
"""A day allows this many times what one pass does."""
CLOSED_ISSUES_COUNT_FOR = 90 * 86400


class Refusal(Exception):
    """Why a proposal is not applied."""


class Applier:
    def __init__(self, journal: Journal, repo: Repo, run: Run, loop: Loop, items: Sequence[Item]) -> None:
        self.journal, self.repo, self.run, self.loop = journal, repo, run, loop
        self.items = {item.key: item for item in items}
        self.rulings = rulings.of_run(journal, run.id)

    def apply(self, proposals: Sequence[Proposal], before_each: Callable[[], None]) -> list[Ruling]:
        """Raises where trying again can help. That try goes on from the proposal that failed."""
        for place, proposal in enumerate(proposals):
            before_each()
            begun = self.rulings[place] if place < len(self.rulings) else None
            if begun and begun.state != "begun":
                continue
            try:
                ruling = begun or self._allow(proposal, proposals[:place])
                self._keep(place, ruling)
                ruling = replace(ruling, state="applied", detail=self._do(proposal, ruling))
            except (Refusal, UsageError, GitHubError) as error:
                if isinstance(error, GitHubError) and error.retry_at:
                    raise LimitReached(error.message, error.remedy, error.retry_at) from None
                if isinstance(error, GitHubError) and (error.is_transient or error.status == 401):
                    raise
                ruling = Ruling(proposal.action, "refused", time.time(), str(error))
            self._keep(place, ruling)
        return self.rulings

    @cached_property
    def hub(self) -> GitHub:
        return hub_of(self.repo)

    def _public(self, text: str) -> str:
        return unlinked(privacy.scrubber(self.repo)(text))

    def _keep(self, place: int, ruling: Ruling) -> None:
        rulings.keep(self.journal, self.run.id, place, ruling)
        self.rulings[place:] = [ruling]

    def _allow(self, proposal: Proposal, earlier: Sequence[Proposal]) -> Ruling:
        action, allowed = proposal.action, self.loop.propose
        if not (item := self.items.get(proposal.item)):
            raise Refusal("it is not about an item of this report")
        if not (number := item.issue or item.pull) and action != "issue":
            raise Refusal("the item is neither an issue nor a pull request")
        if action == "label" and not issues.shared_labels([proposal.label], allowed.labels):
            raise Refusal("`propose.labels` does not list it")
        if not (cap := {"comment": allowed.comments, "issue": allowed.issues, "label": LABELS_PER_PASS}[action]):
            raise Refusal(f"`propose.{action}s` allows none")
        done = [
            each
            for each, ruling in zip(earlier, self.rulings, strict=True)
            if ruling.state == "applied" and each.action == action
        ]
        per_item = {"comment": 1, "label": LABELS_PER_ITEM, "issue": 1 if self.loop.discover else cap}[action]
        if len(done) >= cap:
            raise Refusal(f"the cap for one pass is {cap}")
        if sum(each.item == item.key for each in done) >= per_item:
            raise Refusal(f"the cap for one item is {per_item}")
        if self._earlier_today[action] + len(done) >= cap * PASSES_PER_DAY:
            raise Refusal(f"the cap for one day is {cap * PASSES_PER_DAY}")
        ruling = Ruling(action, "begun", time.time(), number=number)
        if action == "issue":
            if twin := self._twin(proposal):
                raise Refusal(f"#{twin.number} covers it")
            return ruling
        assert number
        if not (issue := issues.read(self.hub, number)).is_open:
            raise Refusal("it has been closed")
        return self._allow_label(issue, proposal.label.lower(), ruling) if action == "label" else ruling

    def _allow_label(self, issue: Issue, label: str, ruling: Ruling) -> Ruling:
        if issues.shared_labels(issue.labels, [label]):
            raise Refusal("it has the label already")
        acts = issues.history(self.hub, issue.number)
        if any(act.kind == "unlabeled" and act.label == label for act in acts):
            raise Refusal("someone has taken that label off")
        if (loop := self._started_by(label)) and not comments.is_by_a_writer(self.hub, issue.author, issue.body):
            raise Refusal(f"it could start the loop {loop} on text that no writer has vouched for")
        return replace(ruling, label=label, after_event=acts[-1].id if acts else 0)

    def _do(self, proposal: Proposal, ruling: Ruling) -> str:
        """Each branch is safe to repeat."""
        signed = self._public(f"{proposal.text}\n\n<sub>Written by a model, for the loop {self.loop.name}.</sub>")
        if proposal.action == "issue":
            if twin := self._twin(proposal):
                return twin.url
            new = {"title": self._public(proposal.title), "body": comments.marked(self._mark(proposal), signed)}
            made = issues.parse(self.hub.send("POST", "issues", new))
            self._issues.append(made)
            return made.url
        assert ruling.number
        if proposal.action == "comment":
            comments.upsert(self.hub, ruling.number, f"report {quote(self.loop.name)}", signed)
        else:
            spelled = next(name for name in self.loop.propose.labels if name.lower() == ruling.label)
            self.hub.send("POST", f"issues/{ruling.number}/labels", {"labels": [spelled]})
        return ""

    def _mark(self, proposal: Proposal) -> str:
        """A loop with no `discover` has one item for ever, so there the title tells its issues apart."""
        return f"issue {digest(self.loop.name, proposal.item if self.loop.discover else _words(proposal.title))}"

    def _twin(self, proposal: Proposal) -> Issue | None:
        """An issue with this title, or ours for this item while it is open. To close one of ours means "no"."""
        title, mark = _words(self._public(proposal.title)), self._mark(proposal)
        for issue in self._issues:
            if _words(issue.title) == title and (issue.is_open or comments.is_ours(self.hub, issue.author, issue.body)):
                return issue
            if issue.is_open and comments.is_ours(self.hub, issue.author, issue.body, mark):
                return issue
        return None

    @cached_property
    def _issues(self) -> list[Issue]:
        since = timing.day_start(time.time() - CLOSED_ISSUES_COUNT_FOR, "UTC")
        stamp = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return issues.listed(self.hub, state="open") + issues.listed(self.hub, state="closed", since=stamp)

    @cached_property
    def _earlier_today(self) -> Counter[str]:
        since = timing.day_start(time.time(), self.loop.timezone)
        today = rulings.acted_on(self.journal, self.run.repo, self.run.loop, since)
        return Counter(ruling.action for ruling in today if ruling not in self.rulings)

    def _started_by(self, label: str) -> str | None:
        """A loop that writes and that this label starts. One that cannot be read might be such a loop."""
        for name in loop_outline.names(self.repo.root):
            try:
                loop = loop_file.load(self.repo.root, name)
            except UsageError:
                return name
            wanted = [each for s in loop.discover if (options := s.issues or s.pulls) for each in options.label]
            if loop.autonomy != "L1" and issues.shared_labels([label], wanted):
                return name
        return None


def _words(title: str) -> list[str]:
    return title.casefold().rstrip(".").split()
