"""Gate 2: the exam is the base's. Tell a change to it from an addition, and both from source."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from loopwright.core.paths import matches
from loopwright.core.text import some
from loopwright.verify.baseline import Baseline
from loopwright.verify.exam.base import Base, decoded
from loopwright.verify.exam.examiner import Examiner
from loopwright.verify.names import is_test
from loopwright.workspace.listing import Entry
from loopwright.workspace.repo import Change, Repo

__all__ = ["Edit", "Exam", "inspect", "is_test"]


@dataclass(frozen=True)
class Edit:
    path: str
    original: Entry | None
    """The file with this edit taken back, and its source kept."""
    detail: str


@dataclass
class Exam:
    changed: list[Edit] = field(default_factory=list)
    added: list[Edit] = field(default_factory=list)
    """For a file that is also in `changed`, `original` has both edits taken back."""
    allowed: list[str] = field(default_factory=list)
    source: list[Change] = field(default_factory=list)
    """What the source rules should read. A test file is among them when its edit counts as mended lint."""
    lint_is_red: bool = False


def inspect(repo: Repo, base: str, changes: Sequence[Change], baseline: Baseline, may_edit: Sequence[str]) -> Exam:
    examiner = Examiner(Base(repo, base), baseline)
    exam = Exam(lint_is_red=bool(examiner.red_linters))
    texts = [decoded(content) for content in repo.read([e for change in changes for e in (change.old, change.new)])]
    for change, old, new in zip(changes, texts[::2], texts[1::2], strict=True):
        ruling, is_source = examiner.rule(change, old, new)
        if is_source:
            exam.source.append(change)
        if matches(may_edit, change.path):
            exam.allowed += [change.path] if ruling.changed or ruling.added else []
            continue
        if ruling.changed:
            exam.changed.append(_edit(repo, change, ruling.changed, ruling.without_changes))
        if ruling.added:
            exam.added.append(_edit(repo, change, ruling.added, ruling.without_either))
    return exam


def _edit(repo: Repo, change: Change, notes: list[str], text: str | None) -> Edit:
    original = change.old
    if text is not None and change.new:
        original = repo.store(text.encode(errors="surrogateescape"), change.new.mode)
    return Edit(change.path, original, some([change.path + note for note in notes], 3))
