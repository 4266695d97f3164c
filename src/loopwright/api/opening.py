"""What every command that changes something does first. It is cheap to import, unlike the engine."""

from pathlib import Path

from loopwright.core import fleet, machine
from loopwright.core.errors import LoopwrightError
from loopwright.core.home import state_home
from loopwright.journal.sqlite import SQLite
from loopwright.journal.store import Journal
from loopwright.workspace import pool
from loopwright.workspace.repo import Repo


def open_for_work(folder: Path) -> tuple[Journal, Repo]:
    machine.refuse_nesting()
    machine.load_env_file()
    repo = Repo(folder)
    pool.require_state_outside(repo)
    pool.require_space(repo)  # before the journal, which could only call it an I/O error
    if (journal := Journal()).database.is_shared:
        from loopwright.api import checkouts

        checkouts.remember(repo)
    return journal, repo


def journal_damage() -> LoopwrightError | None:
    """A flipped bit in a key hides a row without complaint, and then any code may stumble."""
    try:
        if not fleet.database_url() and (state_home() / "journal.db").exists():
            SQLite(state_home()).require_sound()
    except LoopwrightError as error:
        return error
    return None
