"""Three workers go through a list of items while faults are done to them. A test and a benchmark share it."""

import json
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support import fleet
from support.fleet import PATIENCE
from support.loops import loop_file
from support.project import answer, wait_for

COST, USD_A_RUN = 0.01, 1
# The database notes what is spent and reserved after each change to the ledger, so that no peak is missed.
WATCH_LEDGER = """
    CREATE TABLE committed (usd DOUBLE PRECISION);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO committed SELECT SUM(COALESCE(cost_usd, reserved_usd)) FROM calls; RETURN NULL; END $$;
    CREATE TRIGGER note AFTER INSERT OR UPDATE ON calls FOR EACH STATEMENT EXECUTE FUNCTION note()"""


def listed_loop(project, items, maker, **keys):
    """The maker finds its item's number in $n and its worker's name in $w, and signs its work."""
    lines = (json.dumps({"id": number, "title": f"job-{number}"}) for number in range(items))
    (project.user.spy / "items").write_text("\n".join(lines))
    found = {"command": f"cat {project.user.spy}/items"}
    maker = f"cmd:n=$(grep -o 'job-[0-9]*' | head -1 | cut -c5-); w={fleet.Worker.NAME}; echo $w. > $n; {maker}"
    keys["limits"] = {"open": 2 * items + 10, "calls_per_day": 2 * items + 10} | keys.get("limits", {})
    loop_file(project, "work", autonomy="L2", discover=found, maker=maker, checks=["true"], reviewers=[], **keys)


class Ordeal:
    def __init__(self, user, postgres, temporal, items, slots):
        self.user, self.items, self.slots = user, items, slots
        self.project, self.url = user.project({"README.md": "A project.\n"}), postgres.new_database()
        self.remote = fleet.add_remote(self.project)
        # Enough for the items and for writing off two workers' calls, but not for all of the runs' grants on top.
        self.budget = round((items * COST + 2 * slots * 0.8 * USD_A_RUN) / 0.8 + USD_A_RUN, 2)
        user.env |= {"LOOPWRIGHT_DATABASE_URL": self.url, "TEMPORAL_ADDRESS": temporal.address}
        spy = user.spy
        held = f"[ -e {spy}/hold-$w ] && echo $n >> {spy}/held-$w; while [ -e {spy}/hold-$w ]; do sleep 0.2; done"
        maker = f"echo $n $w >> {spy}/launches; {held}; {answer(cost_usd=COST)}; touch {spy}/finished-$n-$w"
        limits = {"usd": USD_A_RUN, "usd_per_day": self.budget}
        listed_loop(self.project, items, maker, parallel=3 * slots, limits=limits)
        self.workers = dict(zip("abc", fleet.start_workers(user, "abc", slots), strict=True))
        fleet.sql(self.url, WATCH_LEDGER)
        self.cut_off = []

    def begin(self):
        self.command = self.project.start("run", "--json")
        self._typed = ThreadPoolExecutor(1).submit(self.command.communicate)  # else its pipes would fill

    def launches(self, item=None):
        """The worker of each."""
        file = self.user.spy / "launches"
        lines = map(str.split, file.read_text().splitlines() if file.exists() else [])
        return [worker for number, worker in lines if item in (None, number)]

    def until(self, condition):
        wait_for(lambda: condition() or self._typed.done(), PATIENCE)
        assert condition(), self._typed.result()

    def hold(self, name):
        """From now on its agents stay in mid-call."""
        (self.user.spy / f"hold-{name}").touch()

    def held(self, name):
        """The first item that it is held on."""
        file = self.user.spy / f"held-{name}"
        self.until(lambda: file.exists() and file.read_text())
        return file.read_text().split()[0]

    def let_go(self, name):
        for file in ("hold", "held"):
            (self.user.spy / f"{file}-{name}").unlink(missing_ok=True)

    def strike(self, name, number):
        """Signal a held worker. Returns a function that waits for another to launch its item, and says how long."""
        item = self.held(name)
        self.workers[name].signal(number)
        began = time.monotonic()
        self.cut_off.append((item, name))

        def takeover():
            self.until(lambda: len(self.launches(item)) > 1)
            return time.monotonic() - began

        return takeover

    def revive(self, name):
        self.let_go(name)
        (self.workers[name],) = fleet.start_workers(self.user, name, self.slots)

    def wake(self, name):
        """Its agent has finished meanwhile, so it has work in hand that it could deliver."""
        self.let_go(name)
        for item in (item for item, struck in self.cut_off if struck == name):
            wait_for((self.user.spy / f"finished-{item}-{name}").exists, PATIENCE)
        self.workers[name].signal(signal.SIGCONT)
        self.workers[name].wait_until("Another process has taken this work over")

    def restart(self, server, down_for=0):
        server.stop()
        time.sleep(down_for)
        server.start()

    def crowd(self):
        """Hold every call until the budget has no room for another."""
        for name in self.workers:
            self.hold(name)
        self.until(self.waited)
        for name in self.workers:
            self.let_go(name)

    def waited(self):
        return fleet.sql(self.url, "SELECT COUNT(DISTINCT run) FROM events WHERE text LIKE '%today''s budget'")[0][0]

    def judge(self):
        """Wait for the end, and check every promise. Returns what was counted."""
        out, err = self._typed.result(PATIENCE + 5 * self.items)
        assert self.command.returncode == 0 and "Traceback" not in err, err
        runs = json.loads(out)
        assert sorted(run["title"] for run in runs) == sorted(f"job-{n}" for n in range(self.items)), err
        assert {run["outcome"] for run in runs} == {"verified"}

        # First, so that whatever a woken worker would still do has been done.
        fleet.drain([worker for worker in self.workers.values() if worker.process.poll() is None])
        by_item = {run["title"].removeprefix("job-"): run for run in runs}
        self._judge_deliveries(by_item)
        self._judge_launches(by_item)
        return self._judge_money()

    def _on_remote(self, *args):
        return self.project.git("-C", self.remote, *args)

    def _judge_deliveries(self, runs):
        """One branch an item, pushed once, with one commit: the work of the worker that launched it last."""
        listed = self._on_remote("branch", "--list", "--format=%(refname:short)", "loopwright/*")
        assert sorted(listed.split()) == sorted(run["branch"] for run in runs.values())
        for item, run in runs.items():
            assert len((self.remote / "logs/refs/heads" / run["branch"]).read_text().splitlines()) == 1
            assert self._on_remote("log", "--format=", "--name-only", f"main..{run['branch']}") == item
            assert self._on_remote("show", f"{run['branch']}:{item}") == f"{self.launches(item)[-1]}."

    def _judge_launches(self, runs):
        """Only a worker that was struck costs a second launch, and it neither pushes nor settles what it had."""
        again = {item: workers for item in runs if len(workers := self.launches(item)) > 1}
        repeats = Counter(worker for workers in again.values() for worker in workers[:-1])
        assert repeats.keys() == {name for _, name in self.cut_off} and max(repeats.values()) <= self.slots, again
        for item, name in self.cut_off:
            assert again[item][0] == name and name not in again[item][1:], again
            assert not self._on_remote("for-each-ref", f"refs/loopwright/{runs[item]['run']}/1-maker-1")
            first = f"SELECT cost_basis FROM calls WHERE run = '{runs[item]['run']}' AND launch = 1"
            assert fleet.sql(self.url, first) == [("reservation",)]

    def _judge_money(self):
        """Every launch was reserved and charged, and at no moment was more promised than the budget."""
        charged = dict(fleet.sql(self.url, "SELECT title, SUM(cost_usd) FROM calls JOIN runs ON id = run GROUP BY 1"))
        assert all(charged[f"job-{n}"] >= COST * len(self.launches(str(n))) - 1e-9 for n in range(self.items))
        assert not fleet.sql(self.url, "SELECT * FROM calls WHERE reply IS NULL")
        ((peak,),) = fleet.sql(self.url, "SELECT MAX(usd) FROM committed")
        assert sum(charged.values()) <= peak + 1e-6 <= self.budget + 2e-6
        return {"launches": len(self.launches()), "spent": sum(charged.values()), "peak": peak, "waited": self.waited()}
