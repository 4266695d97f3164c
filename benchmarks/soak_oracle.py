"""Hold what the agents recorded against git and the journal's rows. Nothing here imports the product."""

import math
import signal
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from soak_world import WIND_DOWN, Life, World, end_orphans

Faults = Iterator[str]
BRANCHES = "refs/heads/loopwright/"


class Oracle:
    def __init__(self, world: World, patience: float = WIND_DOWN) -> None:
        self.world, self.patience = world, patience
        self.start, self.own_work = world.git("rev-parse", "HEAD").strip(), self._own_work()

    def records(self, kind: str) -> dict[str, str]:
        """By call, as RUN.LABEL."""
        return {file.stem: file.read_text() for file in self.world.record.glob(f"*.{kind}")}

    def cents(self) -> Counter[str]:
        return Counter({call: text.count("cent") for call, text in self.records("spent").items()})

    def after_life(self, life: Life) -> Faults:
        if "Traceback (most recent call last)" in life.printed:
            yield f"traceback: {life.printed.strip().splitlines()[-1]}"
        if life.code == -signal.SIGALRM:
            yield "hang: a pass did not end"

    def at_rest(self) -> Faults:
        """Holds after any blow, with no runner to tidy up."""
        if orphans := end_orphans(self.patience):
            yield f"orphan: {sorted(set(orphans))}"
        if (now := self._own_work()) != self.own_work:
            yield f"checkout: {[new for new, old in zip(now, self.own_work, strict=True) if new != old]}"
        moves = self.world.git("reflog", "--format=%gs", "main").splitlines()[:-1]
        if any(self.world.autonomy != "L3" or "Fast-forward" not in move for move in moves):
            yield f"checkout: main was moved by {moves}"

    def at_end(self, must_merge: bool) -> Faults:
        """Holds once a pass has been left to finish. A merge that git could not write leaves the work on its branch."""
        yield from (*self.at_rest(), *self.lost_attempts(), *self.second_deliveries(), *self._forgotten_spend())
        delivered = self._deliveries(BRANCHES)
        merged = self._deliveries("main") if must_merge and self.world.autonomy == "L3" else delivered
        for title in (task.split()[0] for task in self.world.backlog):
            if (is_good := title.endswith("g")) != (title in delivered) or is_good != (title in merged):
                yield f"unfinished: {title}" if is_good else f"false delivery: {title}"

    def lost_attempts(self) -> Faults:
        tasks = self.records("launch")
        for call, left in self.records("left").items():
            kept = self.world.git("show", f"refs/loopwright/{call.replace('.', '/')}:{tasks[call].split()[0]}")
            if not kept.startswith(left):
                yield f"lost attempt: {call} left {left!r}, and its ref holds {kept!r}"

    def second_deliveries(self) -> Faults:
        approved = self.records("approved").values()
        for where in (BRANCHES, "main"):
            for title, commits in self._deliveries(where).items():
                if len(commits) > 1:
                    yield f"second delivery: {title} is {len(commits)} times on {where}"
                if self.world.git("show", f"{commits[0]}:{title.rpartition('-')[0]}") not in approved:
                    yield f"false delivery: no reviewer approved {title} as it is on {where}"

    def overspending(self, usd_per_day: float = math.inf, calls_per_day: float = math.inf) -> Faults:
        spent, launched = self.cents().total(), "".join(self.records("launch").values()).count("\n")
        if spent / 100 > usd_per_day or launched > calls_per_day:
            yield f"budget reset: {spent} cents were spent, in {launched} calls"

    def _forgotten_spend(self) -> Faults:
        with closing(sqlite3.connect(self.world.journal)) as journal:
            rows = journal.execute("SELECT run, attempt, role, name, launch, cost_usd FROM calls").fetchall()
        charged = {f"{run}.{'-'.join(map(str, filter(None, key)))}": usd for run, *key, usd in rows}
        cents = self.cents()
        for call, launches in self.records("launch").items():
            if charged.get(call) is None or round(charged[call] * 100) < cents[call] or launches.count("\n") > 1:
                yield f"forgotten spend: {call} spent {cents[call]} cents, and was charged ${charged.get(call)}"

    def _deliveries(self, where: str) -> dict[str, list[str]]:
        """A task's branch also holds those that it comes after, so only the tips of branches count."""
        tips = ("for-each-ref", "--format=%(objectname) %(subject)", where)
        commits = ("log", "--format=%H %s", f"{self.start}..main")
        found: dict[str, list[str]] = {}
        for line in self.world.git(*(commits if where == "main" else tips)).splitlines():
            commit, title = line.split()[:2]
            found.setdefault(title, []).append(commit)
        return found

    def _own_work(self) -> list[object]:
        git, checkout = self.world.git, self.world.checkout
        status = git("status", "--porcelain", "--branch", "--ignored", "-uall").splitlines()
        return [
            [line for line in status if line not in ("!! .loops/STATE.md", "!! .loops/.STATE.draft")],
            [git(*command.split()) for command in ("diff", "diff --cached", "stash list")],
            [file.read_text() for file in checkout.glob("untracked")],
            [lock.name for lock in checkout.glob(".git/*.lock")],
        ]
