"""`discover: issues`. A report may cover anyone's issue. Work starts only on text that a writer has vouched for."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from loopwright.core.proposals import Ruling
from loopwright.core.records import Item
from loopwright.core.sources import Issues
from loopwright.core.text import one_line
from loopwright.github import comments, issues
from loopwright.github.client import GitHub
from loopwright.github.issues import Act, Issue
from loopwright.github.people import may_write
from loopwright.github.text import calls_us, digest, quoted, seen, tidy

COMMENTS = "\n\n## Comments\n\n"
SHOWN_COMMENTS, LONGEST_COMMENT = 10, 1_500


def to_report(hub: GitHub, options: Issues) -> Iterator[Item]:
    """Labels are shown but are no change, so that the runner's own cannot wake it."""
    for issue in _matching(hub, options):
        if comments.is_ours(hub, issue.author, issue.body):
            continue
        said = [comment for comment in issues.conversation(hub, issue) if comment.is_by_hand]
        shown = [quoted(f"{each.author.login} wrote", each.text, LONGEST_COMMENT) for each in said[-SHOWN_COMMENTS:]]
        title, body = one_line(issue.title, 256), _joined(_outside_text(issue, issue.body), shown)
        fields = _fields(issue) | {"labels": [one_line(label) for label in issue.labels]}
        yield Item(_key(issue), title, body, fields, version=digest(title, body), issue=issue.number)


def to_work_on(
    hub: GitHub, options: Issues, known: Mapping[str, Item], ours: Sequence[Ruling], note: Callable[[str], None]
) -> Iterator[Item]:
    """`known` holds the items as they were last read, and `ours` what the runner did for its reporters."""
    for issue in _matching(hub, options):
        is_writers = comments.is_by_a_writer(hub, issue.author, issue.body)
        if not (is_writers or options.label or options.mention):
            continue
        said = [comment for comment in issues.conversation(hub, issue) if comments.counts(hub, comment)]
        acts = issues.history(hub, issue.number)
        calls = [
            act
            for act in issues.labellings(acts, issues.shared_labels(issue.labels, options.label))
            if may_write(hub, act.by) and (is_writers or act not in _our_labellings(issue, acts, ours))
        ]
        calls += [Act(comment.author, comment.at) for comment in said if options.mention and calls_us(comment.text)]
        if is_writers and (calls_us(issue.body) if options.mention else not options.label):
            calls.append(Act(issue.author, issue.created))
        if not calls:
            note(f"#{issue.number} is left alone: nobody with write access has asked for it.")
            continue
        go_ahead, before = max(calls, key=lambda act: act.at), known.get(_key(issue))
        if (text := _vouched_text(hub, issue, is_writers, go_ahead, before)) is None:
            edited = f"#{issue.number} was edited after {go_ahead.by.login} asked for it, so it is left alone."
            note(f"{edited} Read it, and ask again.")
            continue
        title = one_line(_vouched_title(hub, issue, acts, go_ahead), 256)
        body = _joined(text, [comments.as_instruction(comment) for comment in said])
        fields = _fields(issue) | {"started_by": go_ahead.by.login}
        yield Item(_key(issue), title, body, fields, version=digest(title, body), issue=issue.number)


def _matching(hub: GitHub, options: Issues) -> list[Issue]:
    """Those with any of the labels, or with a mention. Who made them so is not asked here."""
    if options.label and not options.mention and not any("," in label for label in options.label):
        # GitHub's filter wants every label that it is given, and splits at commas.
        found = {each.number: each for name in options.label for each in issues.listed(hub, state="open", labels=name)}
        return [found[number] for number in sorted(found)]
    return [
        issue
        for issue in issues.listed(hub, state="open")
        if not (options.label or options.mention)
        or issues.shared_labels(issue.labels, options.label)
        or (options.mention and _has_mention(hub, issue))
    ]


def _has_mention(hub: GitHub, issue: Issue) -> bool:
    """Most issues have none, and are not read again until they change."""
    key, stamp = f"no mention in {issue.url}", [issue.updated, issue.comment_count]
    if calls_us(issue.body):
        return True
    if not issue.comment_count or hub.cache.get(key) == stamp:
        return False
    if not (found := any(each.is_by_hand and calls_us(each.text) for each in issues.conversation(hub, issue))):
        hub.cache.put(key, stamp)
    return found


def _our_labellings(issue: Issue, acts: list[Act], ours: Sequence[Ruling]) -> list[Act | None]:
    """With a personal token they look like the user's. The loop that they would start may be newer than they are."""
    return [
        next((a for a in acts if (a.kind, a.label) == ("labeled", ruling.label) and a.id > ruling.after_event), None)
        for ruling in ours
        if ruling.number == issue.number and ruling.label
    ]


def _vouched_text(hub: GitHub, issue: Issue, is_writers: bool, go_ahead: Act, before: Item | None) -> str | None:
    """The issue's text as a writer last stood behind it. None where that text is not known."""

    def shown(body: str) -> str:
        return tidy(seen(body)) if is_writers else _outside_text(issue, body)

    kept = before.body.partition(COMMENTS)[0] if before and "started_by" in before.fields else None
    if shown(issue.body) == kept:
        return kept
    body, edit = issues.last_edit(hub, issue.number)
    return shown(body) if not edit or edit.at < go_ahead.at or may_write(hub, edit.by) else kept


def _vouched_title(hub: GitHub, issue: Issue, acts: list[Act], go_ahead: Act) -> str:
    title = issue.title
    for rename in (act for act in reversed(acts) if act.kind == "renamed"):
        if rename.at < go_ahead.at or may_write(hub, rename.by):
            break
        title = rename.old_title
    return seen(title)


def _outside_text(issue: Issue, body: str) -> str:
    return quoted(f"The issue, by {issue.author.login}", seen(body))


def _joined(text: str, said: list[str]) -> str:
    return text + (COMMENTS + "\n\n".join(said) if said else "")


def _key(issue: Issue) -> str:
    return f"issue-{issue.number}"


def _fields(issue: Issue) -> dict[str, object]:
    return {"number": issue.number, "url": issue.url, "author": issue.author.login}
