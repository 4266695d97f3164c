"""Keep the journal in step with the state branch, for the loops that say `state: branch`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopwright.api.opening import open_for_work
from loopwright.api.refreshing import may_be_shared
from loopwright.core import loop_file, loop_outline
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Loop
from loopwright.core.records import Run
from loopwright.workspace.repo import Repo


def shared_loops(checkout: Path, name: str | None = None) -> list[Loop]:
    found = []
    for each in [name] if name else loop_outline.names(checkout):
        if may_be_shared(checkout, each):
            with suppress(UsageError):
                found.append(loop_file.load(checkout, each))
    return [loop for loop in found if loop.state == "branch"]


def sync(folder: Path, name: str | None = None) -> list[str]:
    """Take in the other machines' results, and send what was read or decided here. Returns the loops."""
    from loopwright.engine.sharing.hold import holding
    from loopwright.engine.standing import state_page

    journal, repo = open_for_work(folder)
    loops = shared_loops(repo.root, name)
    for loop in loops:
        with holding(repo, loop):
            pass
    with suppress(LoopwrightError):  # a pass says why
        state_page.write(journal, repo)
    return [loop.name for loop in loops]


@contextmanager
def deciding(repo: Repo, run: Run) -> Iterator[None]:
    """A person acts on a run as the state branch now has it, and under the lease."""
    if not (loops := shared_loops(repo.root, run.loop)):
        yield
        return
    from loopwright.engine.sharing.hold import Overtaken, holding

    try:
        with holding(repo, loops[0]) as hold:
            if hold.obstacle:
                raise UsageError(hold.obstacle, "Try again when its pass has ended.")
            hold.take(run.id)
            yield
    except Overtaken:
        raise UsageError(f"Another machine has just worked on `{run.loop}`.", "Try again.") from None
