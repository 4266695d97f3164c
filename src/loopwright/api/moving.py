"""From a laptop's journal to a fleet's."""

from contextlib import suppress
from pathlib import Path

from loopwright.core import fleet
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.home import run_folder, state_home
from loopwright.core.locks import try_lock
from loopwright.journal import copying
from loopwright.journal.sqlite import SQLite
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo


def copy_journal() -> dict[str, int]:
    """The SQLite file stays as it is."""
    if not fleet.database_url():
        raise UsageError("There is no database to copy to.", f"Set {fleet.DATABASE}.")
    if not (state_home() / "journal.db").exists():
        raise UsageError(f"There is no journal in {state_home()}.")
    source = SQLite(state_home())
    for (run,) in source.execute("SELECT id FROM runs WHERE outcome IS NULL"):
        with try_lock(run_folder(run) / "lock") as is_idle:
            if not is_idle:
                raise UsageError(f"Run {run} is under way.", "Let it end, or stop it.")
    names: dict[str, str] = {}
    # Of two checkouts of one remote, the one that was used last takes its name.
    used = "SELECT repo, created FROM runs UNION ALL SELECT repo, 0 FROM loops"
    for (checkout,) in source.execute(f"SELECT repo FROM ({used}) GROUP BY repo ORDER BY MAX(created) DESC"):
        with suppress(LoopwrightError):
            if (repo := Repo(Path(checkout))).root == Path(checkout) and repo.key not in names.values():
                names[checkout] = repo.key
    return copying.copy(source, Journal().database, lambda checkout: names.get(checkout, checkout))
