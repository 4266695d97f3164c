"""One process at a time works on a run, a pass or a merge. Its claim dies with it."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path

from loopwright.core import fleet
from loopwright.core.home import run_folder
from loopwright.core.locks import try_lock
from loopwright.core.records import Run
from loopwright.workspace.repo import Repo


def claim(run: str, wait: float = 0) -> AbstractContextManager[bool]:
    return _exclusive(run, run_folder(run) / "lock", wait)


def claim_in(repo: Repo, name: str, wait: float = 0) -> AbstractContextManager[bool]:
    return _exclusive(name_in(repo, name), repo.state / f"{name}.lock", wait)


def name_in(repo: Repo, name: str) -> str:
    return f"{repo.key} {name}"


def is_live(run: str) -> bool:
    return bool(live([run]))


def live(runs: Collection[str]) -> set[str]:
    if url := fleet.database_url():
        from loopwright.journal import leases

        return leases.alive(url, runs)
    return {run for run in runs if not _is_free(run)}


def is_for_fleet(run: Run) -> bool:
    return bool(run.item) and fleet.has_workers()


def is_with_fleet(run: Run) -> bool:
    """A worker has it, or will."""
    return not run.outcome and is_for_fleet(run)


def is_lost(run: str) -> bool:
    """In a shared journal: its lease ran out while this process was frozen or cut off, and another took it."""
    from loopwright.journal import leases

    return leases.is_lost(run)


def _is_free(run: str) -> bool:
    with claim(run, wait=0.05) as won:  # long enough for another onlooker to let go
        return won


def _exclusive(name: str, file: Path, wait: float) -> AbstractContextManager[bool]:
    if not (url := fleet.database_url()):
        return try_lock(file, wait)
    from loopwright.journal import leases

    return leases.try_lease(url, name, wait)
