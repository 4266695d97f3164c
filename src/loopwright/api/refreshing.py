"""Read the state branch for a view, which goes on with what it has when the remote is slow or out of reach.

The reading has a process of its own, with no terminal: ssh cannot ask for a passphrase, and a hung git can be ended.
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from loopwright.core import fleet, loop_outline
from loopwright.core.errors import LoopwrightError
from loopwright.core.text import one_line
from loopwright.engine import ownership
from loopwright.journal.shared import Files, SharedBook
from loopwright.journal.store import Journal

PATIENCE = 5
"""Seconds for the remote, for each loop. The first that fails ends the reading."""
NAMES_STATE = re.compile(rb"""\bstate["']?\s*:""")


class NothingNew(Exception):
    pass


def may_be_shared(checkout: Path, name: str) -> bool:
    """Most checkouts share nothing, and their views do not pay for checking every loop file."""
    path = loop_outline.path_of(checkout, name)
    for file in (path, path.with_name("defaults.yaml")):
        with suppress(OSError):
            if NAMES_STATE.search(file.read_bytes()):
                return not fleet.database_url()  # which shares everything already
    return False


def refresh(checkout: Path) -> str:
    """Take in other machines' runs, and send nothing. Returns a warning if that could not be done."""
    if not any(may_be_shared(checkout, name) for name in loop_outline.names(checkout)):
        return ""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, checkout, str(PATIENCE)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
    )
    if not done.returncode:
        return ""
    cause = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 300).rstrip(".")
    return f"Other machines' runs may be missing. {cause}. `loopwright schedule sync` waits for the remote."


def refresh_for(checkout: Path, run_id: str) -> str:
    """As `refresh`, but only if another machine may know more of this run."""
    journal = Journal()
    if not journal.exists(run_id):
        return refresh(checkout)
    loop = journal.run(run_id).loop
    is_shared = loop in loop_outline.names(checkout) and may_be_shared(checkout, loop)
    return refresh(checkout) if is_shared and not ownership.is_live(run_id) else ""


def _read(checkout: Path, patience: float) -> None:
    import psutil

    from loopwright.api import opening, syncing
    from loopwright.engine.sharing.exchange import Exchange

    def give_up(*_: object) -> None:
        children = psutil.Process().children()
        for child in children:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGTERM)  # each git leads a group, and removes its lock files on this
        psutil.wait_procs(children, timeout=1)
        raise SystemExit(f"The state branch was not read in {patience:g} s.")

    signal.signal(signal.SIGALRM, give_up)
    repo = opening.open_for_work(checkout)[1]
    for loop in syncing.shared_loops(repo.root):
        signal.setitimer(signal.ITIMER_REAL, patience)
        exchange = Exchange(repo, loop)
        with suppress(NothingNew):
            exchange(partial(_on_arrival, exchange.book), push=False)


def _on_arrival(book: SharedBook, found: Files) -> None:
    """The network's part is over. A long merge is let finish, or the view would never catch up."""
    signal.setitimer(signal.ITIMER_REAL, 0)
    if found == book.agreed():
        raise NothingNew


if __name__ == "__main__":
    try:
        _read(Path(sys.argv[1]), float(sys.argv[2]))
    except LoopwrightError as error:
        sys.exit(one_line(error.message, 300))
