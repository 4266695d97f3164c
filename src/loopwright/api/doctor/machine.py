"""What every run needs of this machine and this checkout."""

import os
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from loopwright.api.doctor.finding import Finding, Findings
from loopwright.core import fleet, machine
from loopwright.core.errors import LoopwrightError
from loopwright.core.home import state_home
from loopwright.core.text import count, dollars, one_line
from loopwright.journal.database import MIGRATIONS
from loopwright.journal.store import Journal
from loopwright.process import confine
from loopwright.workspace import pool, snapshot
from loopwright.workspace.git import Git
from loopwright.workspace.repo import Repo

OLDEST_GIT = (2, 32)
ROOMY = 2**30


def git() -> Findings:
    said = Git(Path("/"))("version")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        raise LoopwrightError(f"{said} is too old.", "Install git 2.32 or later.")
    yield Finding("ok", "git", said)


def checkout(repo: Repo) -> Findings:
    pool.require_state_outside(repo)
    yield Finding("ok", "checkout", f"{repo.root}, at {snapshot.require_settled(repo)[:8]}")


def confinement() -> Findings:
    if confine.is_supported():
        yield Finding("ok", "sandbox", f"{'Seatbelt' if sys.platform == 'darwin' else 'Landlock'} can confine agents")
    else:
        fix = "Use Linux 5.13 or later with Landlock on, or macOS, or a container through `sandbox: {wrapper: CMD}`."
        yield Finding("warning", "sandbox", "This system cannot confine agents.", fix)


def settings() -> Findings:
    machine.load_env_file()
    file = f"; secrets are read from {machine.env_file()}" * machine.env_file().is_file()
    whose = "the fleet" if machine.setting(fleet.DATABASE) else "this machine"
    yield Finding("ok", "limits", f"{dollars(machine.daily_usd())} a day for {whose}{file}")


def disk() -> Findings:
    home, elsewhere = state_home(), "set LOOPWRIGHT_HOME to another folder."
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        yield Finding("fault", "state", f"{nearest} is no folder that you may write in.", f"Mend it, or {elsewhere}")
    elif (free := shutil.disk_usage(nearest).free) < ROOMY:
        said, fix = f"Only {free >> 20} MB are free for {home}.", f"Free some space, or {elsewhere}"
        yield Finding("fault" if free < pool.LEAST_FREE_BYTES else "warning", "state", said, fix)


def journal() -> Findings:
    """`ok` only where the journal can be opened as it is: opening would create a missing one and upgrade an old one."""
    home = state_home()
    path, afresh = home / "journal.db", f"Restore it from a backup, or move {home} aside to start afresh."
    if fleet.database_url():
        name = "The shared journal"
    elif not (version := _version(path, afresh)):
        if any(home.glob("runs/*")):
            raise LoopwrightError(f"The journal {path} is missing or empty, though runs were made.", afresh)
        yield Finding("note", "journal", f"There is none yet. The first run writes {path}.")
        return
    elif version < len(MIGRATIONS):
        said = f"{path} is from an older Loopwright, so the loops' records were not read."
        yield Finding("note", "journal", said, "Run `loopwright status`, which upgrades it.")
        return
    else:
        name = str(path)
    runs = Journal().database.execute("SELECT COUNT(*) FROM runs")[0][0]
    yield Finding("ok", "journal", f"{name} holds {count(runs, 'run')}")


def workers() -> Findings:
    if fleet.has_workers():
        from loopwright.engine import temporal

        if found := temporal.count_workers():
            yield Finding("ok", "fleet", f"Temporal has lately heard from {count(found, 'worker')}")
        else:
            yield Finding(
                "warning", "fleet", "No worker has asked Temporal for runs lately.", "Run `loopwright worker`."
            )


def _version(path: Path, afresh: str) -> int:
    if not path.exists():
        return 0
    try:
        with closing(sqlite3.connect(path)) as connection:
            if (said := connection.execute("PRAGMA integrity_check(1)").fetchone()[0]) == "ok":
                return int(connection.execute("PRAGMA user_version").fetchone()[0])
    except sqlite3.OperationalError as error:
        raise LoopwrightError(f"The journal {path} cannot be used: {error}.", "Check its permissions.") from None
    except sqlite3.DatabaseError as error:
        said = str(error)
    raise LoopwrightError(f"The journal {path} is damaged ({one_line(said)}), so nothing runs.", afresh)
