"""`discover: pulls`, and what a pull request waits for."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from loopwright.core.records import Head, Item
from loopwright.core.sources import Pulls
from loopwright.core.text import one_line
from loopwright.github import checks, comments, issues, pulls, reviews
from loopwright.github.client import GitHub
from loopwright.github.people import Person, may_write
from loopwright.github.pulls import Pull
from loopwright.github.text import digest, quoted, seconds, seen

FOLLOWED = "loopwright/*/*"
"""The branches that their own loop looks after."""
TRAILER = "\nLoopwright-Run: "
NEED_OF = {"comment": "comments", "ci": "ci", "conflict": "conflicts"}
LONGEST_DESCRIPTION = 2_000


def to_report(hub: GitHub, options: Pulls) -> Iterator[Item]:
    for pull in (_as_it_is(hub, each) for each in _labelled(hub, options)):
        found = asks(hub, pull, options.needs, _last_touched(hub, pull))
        waits = list(dict.fromkeys(NEED_OF[ask.partition(":")[0]] for ask in found))
        if (not options.needs or "review" in options.needs) and not pull.is_draft and not _is_reviewed(hub, pull):
            waits.append("review")
        if pull.state != "open" or (options.needs and not waits):
            continue
        states = {check.state for check in checks.of_commit(hub, pull.head_commit)}
        ci = next((state for state in checks.WORST_FIRST if state in states), "missing")
        fields = _fields(pull) | {"waits_for": waits, "ci": ci, "is_draft": pull.is_draft, "is_fork": pull.is_fork}
        body = "\n\n".join([f"It waits for: {', '.join(waits) or 'nothing'}.", *found.values(), _description(pull)])
        # A push is no news in itself. That nothing stands in the way any more is.
        version = digest(sorted(found), waits, pull.is_draft, not waits and ci == "green")
        yield Item(_key(pull), one_line(pull.title, 256), body, fields, version=version, pull=pull.number)


def to_work_on(hub: GitHub, options: Pulls, base: str) -> Iterator[Item]:
    """A push to the base, or to the default branch, would be a merge that no gate allowed."""
    trunks = {base, hub.get("")["default_branch"]}
    for listed in _labelled(hub, options):
        if listed.is_fork or listed.head_branch in trunks or fnmatchcase(listed.head_branch, FOLLOWED):
            continue
        if not may_write(hub, Person(listed.author)) or (options.label and not _is_asked_for(hub, listed, options)):
            continue
        if (pull := _as_it_is(hub, listed)).state == "open":
            found = asks(hub, pull, options.needs, _last_touched(hub, pull))
            yield Item(
                _key(pull),
                one_line(pull.title, 256),
                _description(pull),
                _fields(pull),
                version=digest(pull.head_commit, sorted(found)),
                pull=pull.number,
                head=Head(pull.head_branch, pull.head_commit, pull.base_branch, bool(pull.has_conflict)),
                asks=found,
            )


def asks(hub: GitHub, pull: Pull, needs: Collection[str], since: float | None = None) -> dict[str, str]:
    """Text for a prompt, by an id that stays the same. No `needs` means all. `since` leaves out older comments."""
    found: dict[str, str] = {}
    if not needs or "comments" in needs:
        for place, comment in reviews.remarks(hub, pull.number):
            if (since is None or comment.at >= since) and comments.counts(hub, comment):
                found[f"comment:{comment.id}"] = comments.as_instruction(comment, place)
    if not needs or "ci" in needs:
        for check in checks.of_commit(hub, pull.head_commit):
            if check.state == "red" and not check.is_cancelled:
                name, log = one_line(check.name), checks.failing_log(hub, check.job) if check.job else ""
                said = quoted("Its output", log or check.summary)
                found[f"ci:{pull.head_commit}:{name}"] = f"The check `{name}` failed. {check.url}\n{said}".strip()
    if (not needs or "conflicts" in needs) and _has_conflict(hub, pull):
        found[f"conflict:{pull.head_commit}"] = f"The branch conflicts with `{one_line(pull.base_branch)}`."
    return found


def _has_conflict(hub: GitHub, pull: Pull) -> bool:
    if pull.has_conflict is not None:
        return pull.has_conflict
    now = pulls.read(hub, pull.number)
    return now.head_commit == pull.head_commit and bool(now.has_conflict)


def _labelled(hub: GitHub, options: Pulls) -> list[Pull]:
    return [p for p in pulls.all_open(hub) if not options.label or issues.shared_labels(p.labels, options.label)]


def _is_asked_for(hub: GitHub, pull: Pull, options: Pulls) -> bool:
    acts = issues.labellings(issues.history(hub, pull.number), issues.shared_labels(pull.labels, options.label))
    return any(may_write(hub, act.by) for act in acts)


def _as_it_is(hub: GitHub, listed: Pull) -> Pull:
    """Each time the base moves, GitHub forgets for a while whether there is a conflict. Its last word stands."""
    pull = pulls.read(hub, listed.number)
    key = f"conflict {pull.url} {pull.head_commit}"
    if pull.has_conflict is None:
        return replace(pull, has_conflict=hub.cache.get(key))
    hub.cache.put(key, pull.has_conflict)
    return pull


def _last_touched(hub: GitHub, pull: Pull) -> float | None:
    """A person's commit answers the comments before it. Neither the runner's does, nor a merge of the base."""
    commits = [each["commit"] for each in hub.pages(f"pulls/{pull.number}/commits") if len(each["parents"]) < 2]
    dates = [(each["committer"] or {}).get("date") for each in commits if TRAILER not in each["message"]]
    return max(map(seconds, filter(None, dates)), default=None)


def _is_reviewed(hub: GitHub, pull: Pull) -> bool:
    """An author's reply to a line comment is a review too, as GitHub stores it."""
    return any(
        state != "DISMISSED" and review.author.login != pull.author and may_write(hub, review.author)
        for state, review in reviews.submitted(hub, pull.number)
    )


def _description(pull: Pull) -> str:
    return quoted("Its description", seen(pull.body), LONGEST_DESCRIPTION)


def _key(pull: Pull) -> str:
    return f"pull-{pull.number}"


def _fields(pull: Pull) -> dict[str, object]:
    return {"number": pull.number, "url": pull.url, "author": pull.author}
