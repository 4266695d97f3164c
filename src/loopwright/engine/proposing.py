"""A reporter's proposals: what it is offered, what it answered, and the account of them in its report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from loopwright.core.errors import Interrupted
from loopwright.core.loop import Propose
from loopwright.core.proposals import Action, Proposal, Ruling
from loopwright.core.records import Item
from loopwright.core.text import clip, one_line, plain
from loopwright.engine.session import Session

MOST_PROPOSALS = 300
LONGEST_TEXT = 8_000


def offer(allowed: Propose, items: Sequence[Item]) -> dict[str, Any]:
    """The part of the reporter's schema. There is none where it could only be refused."""
    has_threads = any(item.issue or item.pull for item in items)
    if not items or not (has_threads or allowed.issues):
        return {}
    labels = ", ".join(allowed.labels) or "none"
    proposal = {
        "action": {"enum": list(get_args(Action)) if has_threads else ["issue"]},
        "item": {"enum": [item.key for item in items]},
        "text": {"type": "string", "description": "Markdown: a comment, or the body of a new issue."},
        "title": {"type": "string", "description": "For a new issue."},
        "label": {"type": "string"},
    }
    return {
        "proposals": {
            "type": "array",
            "description": f"What to do on GitHub, the most useful first. Applied at once: {allowed.comments} comments,"
            f" {allowed.issues} new issues, and these labels: {labels}. The rest are shown to the owner.",
            "items": {"type": "object", "properties": proposal, "required": ["action", "item"]},
        }
    }


def names_of(item: Item) -> list[str]:
    """A reporter may name an item without the prefix that says where it came from."""
    number = item.issue or item.pull
    return [item.key, *([str(number), f"#{number}"] if number else filter(None, [item.key.partition(":")[2]]))]


def read(listed: object) -> list[Proposal]:
    found = []
    for said in listed[:MOST_PROPOSALS] if isinstance(listed, list) else ():
        if isinstance(said, dict) and said.get("action") in get_args(Action):
            item, title, label, text = (str(said.get(key) or "") for key in ("item", "title", "label", "text"))
            text = clip(plain(text).strip(), LONGEST_TEXT)
            found.append(Proposal(said["action"], one_line(item, 300), text, one_line(title, 120), one_line(label, 50)))
    return [each for each in dict.fromkeys(found) if _subject(each)]


def settle(session: Session, proposals: Sequence[Proposal]) -> str:
    """Apply those that are allowed, and say what became of each."""
    if not proposals:
        return ""
    from loopwright.deliver.proposals import Applier  # other loops do not pay for importing the client

    def check_stop() -> None:
        if session.should_stop():
            raise Interrupted

    items = session.task.items
    keys = {name: item.key for item in items for name in names_of(item)} | {item.key: item.key for item in items}
    proposals = [replace(each, item=keys.get(each.item, each.item)) for each in proposals]
    applier = Applier(session.journal, session.repo, session.run, session.loop, items)
    ruled = zip(proposals, applier.apply(proposals, check_stop), strict=True)
    return "\n\n## Proposals\n\n" + "\n".join(_line(*each) for each in ruled)


def _subject(proposal: Proposal) -> str:
    return {"comment": proposal.text, "label": proposal.label, "issue": proposal.title}[proposal.action]


def _line(proposal: Proposal, ruling: Ruling) -> str:
    what = f'{proposal.item}, {proposal.action} "{one_line(_subject(proposal), 300)}"'
    if ruling.state == "applied":
        return f"- {what}: applied. {ruling.detail}".strip()
    return f"- {what}: not applied: {ruling.detail.rstrip('.')}."
