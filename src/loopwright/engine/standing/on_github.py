"""The sources that read GitHub. What they find depends on whether the loop only reports, or writes."""

from functools import partial

from loopwright.core.loop import Loop
from loopwright.core.records import Item
from loopwright.core.sources import Source
from loopwright.deliver.pull_request import hub_of
from loopwright.discover import ci, issues, pulls
from loopwright.engine.watcher import Watcher
from loopwright.journal import rulings
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo


def items(repo: Repo, loop: Loop, source: Source, watcher: Watcher) -> list[Item]:
    hub, only_reports = hub_of(repo), loop.autonomy == "L1"
    if source.ci:
        return list(ci.items(hub, source.ci, loop.base))
    if source.pulls:
        return list(
            pulls.to_report(hub, source.pulls) if only_reports else pulls.to_work_on(hub, source.pulls, loop.base)
        )
    assert source.issues
    if only_reports:
        return list(issues.to_report(hub, source.issues))
    journal, root = Journal(), repo.key
    known = {each.item.key: each.item for each in LoopBook(journal.database, root, loop.name).items()}
    ours = rulings.acted_on(journal, root)
    return list(issues.to_work_on(hub, source.issues, known, ours, partial(watcher.say, "note")))
