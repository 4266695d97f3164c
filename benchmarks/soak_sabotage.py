"""Ways to break the product on purpose, one for each claim, to show that the soak's oracle can fail."""

import os
from dataclasses import replace

from loopwright.deliver import branch
from loopwright.engine import closing
from loopwright.journal import ledger, sqlite, tally
from loopwright.process import launch
from loopwright.workspace import pool


def lost_attempt():
    """What a crashed run left in its worktree is thrown away."""
    pool.Slot.recover = lambda slot, needed="": all(file.unlink() is None for file in slot.folder.glob("*.unsaved"))


def second_delivery():
    """A branch's name differs from one runner to the next, so a delivery that is repeated makes another."""
    name_of = branch.name_of
    branch.name_of = lambda *args: f"{name_of(*args)}-{os.getpid()}"


def orphan():
    """The guardian does not end the processes that left the agent's group."""
    patched = "from loopwright.process.guardian import Guardian; Guardian.kill_all = lambda _: None; main()"
    launch.GUARDIAN = launch.GUARDIAN.removesuffix("main()") + patched


def forgotten_spend():
    """A call whose runner died is taken to have been free."""
    close = closing.close

    def for_free(session, row):
        session.journal.ledger.settle(row, reply := replace(close(session, row), cost_usd=0))
        return reply

    closing.close = for_free


def checkout():
    """The user's edits are stashed before a call."""
    reserve = ledger.Ledger.reserve
    ledger.Ledger.reserve = lambda *args: (os.system("git stash -q"), reserve(*args))[1]


def budget_reset():
    """A damaged journal is replaced by an empty one."""
    start = sqlite.SQLite.__init__

    def afresh(self, home):
        try:
            start(self, home)
        except sqlite.LoopwrightError:
            for file in home.glob("journal.db*"):
                file.unlink()
            for name in ("runs", "tally"):
                (home / name).rename(home / f"{name}-{os.getpid()}")
            start(self, home)

    sqlite.SQLite.__init__ = afresh


def blind_trust():
    """The limits believe any journal that SQLite can read."""
    tally.Tally.since = lambda *_: []


ALL = (lost_attempt, second_delivery, orphan, forgotten_spend, checkout, budget_reset, blind_trust)
WAYS = {way.__name__: way for way in ALL}
