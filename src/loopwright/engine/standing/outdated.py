"""`discover: outdated`: an item for each dependency of the base that has a newer release."""

from loopwright.core.loop import Loop
from loopwright.core.records import Item
from loopwright.core.sources import Outdated
from loopwright.engine.watcher import Watcher
from loopwright.workspace.repo import Repo


def items(repo: Repo, loop: Loop, base: str, options: Outdated, run: str, watcher: Watcher) -> list[Item]:
    raise NotImplementedError
