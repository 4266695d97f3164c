"""Keep the journal in step with the state branch, for the loops that say `state: branch`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopwright.api.opening import open_for_work
from loopwright.core import fleet, loop_file, loop_outline, settings
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.loop import Loop
from loopwright.core.records import Run
from loopwright.workspace.repo import Repo


def shared_loops(checkout: Path, name: str | None = None) -> list[Loop]:
    if fleet.database_url():  # which shares everything already
        return []
    found = []
    for each in [name] if name else loop_outline.names(checkout):
        paths = (loop_outline.path_of(checkout, each), checkout / settings.DEFAULTS)
        # Most checkouts share nothing, and their views do not pay for checking every loop file.
        if any(path.is_file() and b"state" in path.read_bytes() for path in paths):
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


def refresh(checkout: Path) -> str:
    """For a view, which goes on with what it has. Returns a warning if that may be out of date."""
    try:
        if shared_loops(checkout):
            sync(checkout)
    except LoopwrightError as error:
        return f"This may be out of date. {error.message}"
    return ""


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
