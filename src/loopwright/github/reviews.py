"""All that was said on a pull request: in its conversation, on its lines and in its reviews."""

from dataclasses import replace

from loopwright.core.text import one_line
from loopwright.github import comments
from loopwright.github.client import GitHub
from loopwright.github.comments import Comment
from loopwright.github.people import may_write
from loopwright.github.text import calls_us


def submitted(hub: GitHub, number: int) -> list[tuple[str, Comment]]:
    """Each review with its state, oldest first. A pending one is a draft that only its author sees."""
    listed = hub.pages(f"pulls/{number}/reviews")
    return [(review["state"], Comment.of(review)) for review in listed if review.get("submitted_at")]


def objectors(hub: GitHub, number: int) -> list[str]:
    """The writers whose request for changes stands: they have not approved since, and nobody has dismissed it."""
    verdicts = {review.author: state for state, review in submitted(hub, number) if state != "COMMENTED"}
    return [who.login for who, state in verdicts.items() if state == "CHANGES_REQUESTED" and may_write(hub, who)]


def remarks(hub: GitHub, number: int) -> list[tuple[str, Comment]]:
    """Each remark with the place that it is about, oldest first. An approval's words ask for nothing by themselves."""
    reviews = submitted(hub, number)
    found = [("", comment) for comment in comments.of_issue(hub, number)]
    found += [
        ("in a review", review)
        for state, review in reviews
        if state in ("COMMENTED", "CHANGES_REQUESTED") or (state == "APPROVED" and calls_us(review.text))
    ]
    sent_at = {review.id: review.at for _, review in reviews}
    for reply in hub.pages(f"pulls/{number}/comments"):
        review, comment = reply["pull_request_review_id"], Comment.of(reply)
        if review is None or review in sent_at:
            line = reply.get("line") or reply.get("original_line")
            place = f"on {one_line(reply['path'], 300)}" + (f":{line}" if line else "")
            found.append((place, replace(comment, at=max(comment.at, sent_at.get(review, 0)))))
    return sorted(found, key=lambda remark: remark[1].at)
