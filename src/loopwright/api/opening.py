"""What every command that changes something does first. It is cheap to import, unlike the engine."""

from pathlib import Path

from loopwright.core import machine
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
