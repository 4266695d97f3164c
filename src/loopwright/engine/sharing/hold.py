"""One machine at a time works on a shared loop. It holds a lease, which it renews for as long as it lives.

A pass takes the lease only when it has a run to work on, so that one with nothing new writes nothing.
"""

import fcntl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Loop
from loopwright.core.text import moment
from loopwright.engine.sharing.exchange import Exchange, Lease
from loopwright.engine.sharing.rows import LOOP, OUTBOX
from loopwright.engine.sharing.scrub import LEFT_OUT
from loopwright.journal.shared import LEASE, Files
from loopwright.journal.store import StopScope
from loopwright.workspace.repo import Repo

LEASE_FOR, RENEW_AFTER, RETRY_AFTER = 15 * 60, 4 * 60, 20
MARGIN = 2 * 60
"""A machine that cannot renew stops this long before its lease ends, which allows for clocks that differ."""

_holds: dict[tuple[str, str], "Hold"] = {}


class Overtaken(Exception):
    """Another machine has worked on the loop since this one read it. No run's error: the pass starts again."""


class Hold:
    def __init__(self, repo: Repo, loop: Loop) -> None:
        self.exchange, self.name = Exchange(repo, loop), loop.name
        self._seen = self.exchange(push=False)
        self._until, self._is_lost = 0.0, False
        self._runs: set[str] = set()
        self._stopped: set[str] = set()
        self._taking, self._over = threading.Lock(), threading.Event()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._renew, self._fence)]
        self.lock = (repo.state / f"lease-{loop.name}.lock").open("a")

    @property
    def obstacle(self) -> str:
        if not self._is_anothers(lease := self._seen.get(LEASE)) or not lease:
            return ""
        return (
            f"Another machine is working on `{self.name}`. If it is gone, its lease ends at {moment(lease['until'])}."
        )

    def drop_blind_reports(self) -> None:
        """A report whose input stayed on another machine is not resumed. The pass begins a new one."""
        self.exchange.journal.database.execute(
            "UPDATE runs SET phase = 'done' WHERE repo = ? AND loop = ? AND phase IN ('prepare', 'report') AND EXISTS"
            " (SELECT 1 FROM documents WHERE run = id AND kind = 'task' AND body LIKE ? AND body LIKE ?)",
            [str(self.exchange.repo.root), self.name, '%"kind": "report"%', f"%{LEFT_OUT}%"],
        )

    def take(self, run: str) -> None:
        """Returns once the remote holds the lease, and with it the run and its claim on an item."""
        with self._taking:
            if not self._until:
                fcntl.flock(self.lock, fcntl.LOCK_SH)  # another command on this machine may share the lease
                self._until = self.exchange(self._first_lease)[LEASE]["until"]
                for thread in self._threads:
                    thread.start()
            elif self._is_lost:
                raise Overtaken
            self._runs.add(run)

    def publish(self) -> None:
        """Raises unless the journal is on the remote, under this machine's lease."""
        self._until = self.exchange(self._renewed_lease)[LEASE]["until"]

    def close(self) -> None:
        self._over.set()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join()
        for run in self._stopped:  # no person stopped it, so the next pass may take it up
            self.exchange.journal.request_stop(run, StopScope.NOTHING)

    def release(self) -> None:
        self.exchange(self._lease_left)

    def _is_anothers(self, lease: Lease) -> bool:
        return bool(lease and lease["machine"] != self.exchange.machine)

    def _new_lease(self) -> Lease:
        return {"machine": self.exchange.machine, "until": round(time.time() + LEASE_FOR)}

    def _first_lease(self, found: Files) -> Lease:
        work = [
            {p: file for p, file in files.items() if p not in (LOOP, OUTBOX, LEASE)} for files in (found, self._seen)
        ]
        if self._is_anothers(found.get(LEASE)) or (work[0] != work[1] and LEASE not in found):
            raise Overtaken
        return self._new_lease()

    def _renewed_lease(self, found: Files) -> Lease:
        if self._has_run_out() or (found and (LEASE not in found or self._is_anothers(found[LEASE]))):
            self._is_lost = True
            raise LoopwrightError(f"This machine's lease on `{self.name}` ran out.", "The next pass goes on.")
        return self._new_lease() if self._is_due() or not found else found[LEASE]

    def _lease_left(self, found: Files) -> Lease:
        lease: Lease = found.get(LEASE)
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return lease
        finally:
            fcntl.flock(self.lock, fcntl.LOCK_UN)
        return lease if self._is_anothers(lease) else None

    def _has_run_out(self) -> bool:
        if time.time() > self._until - MARGIN:
            self._is_lost = True
        return self._is_lost

    def _is_due(self) -> bool:
        return time.time() > self._until - LEASE_FOR + RENEW_AFTER

    def _renew(self) -> None:
        while not self._over.wait(0.5):
            if self._is_due() and not self._is_lost:
                try:
                    self.publish()
                except (LoopwrightError, OSError):
                    self._over.wait(RETRY_AFTER)

    def _fence(self) -> None:
        """By the wall clock, which runs on in sleep, and apart from `_renew`, which may hang on the network."""
        journal = self.exchange.journal
        while not self._over.wait(0.2):
            for run in self._runs - self._stopped if self._has_run_out() else ():
                with suppress(LoopwrightError):
                    if not journal.stop_requested(run):
                        journal.request_stop(run, StopScope.RUN)
                        self._stopped.add(run)


def current(repo: str, loop: str) -> Hold | None:
    return _holds.get((repo, loop))


@contextmanager
def holding(repo: Repo, loop: Loop) -> Iterator[Hold]:
    """Read the state branch, and write it afterwards, whatever happens between."""
    key, hold = (repo.key, loop.name), Hold(repo, loop)
    is_first = _holds.setdefault(key, hold) is hold
    try:
        yield hold
    except BaseException as error:
        hold.close()
        with suppress(LoopwrightError):  # the first error says more
            if isinstance(error, Overtaken):
                hold.exchange(push=False)
            hold.release()
        raise
    else:
        hold.close()
        hold.release()
    finally:
        if is_first:
            del _holds[key]
        hold.lock.close()
