"""A fleet of three workers on this machine, with real PostgreSQL and Temporal servers and an instant agent.

`python benchmarks/fleet.py overhead` times runs, one after another, on a laptop's driver and on the fleet.
`python benchmarks/fleet.py faults` takes 200 items through a killed worker, a frozen one and restarts of both servers.
`python benchmarks/fleet.py ceiling` counts the writes and the reservations that the journal takes in a second.
"""

import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import fleet
from support.history import add_run, as_user
from support.ordeal import Ordeal, listed_loop
from support.project import User, answer, finish

from loopwright.core.loop import Limits, Loop
from loopwright.core.records import Event, Reply
from loopwright.engine import ownership
from loopwright.journal.ledger import Call
from loopwright.journal.store import Journal

TIMED, WARM_UP = 20, 6
ITEMS, SLOTS, DOWN_FOR = 200, 2, 10
TAKEOVER_SECONDS = 15
WRITERS, WRITE_FOR, CALLS_TODAY = 3, 4, (0, 20_000)


def seconds_a_run(user: User, name: str) -> list[float]:
    """From the start of one run to the start of the next, so that all that the pass does between them counts."""
    project = user.project({"README.md": "A project.\n"}, name)
    fleet.add_remote(project)
    listed_loop(project, WARM_UP + TIMED + 1, answer(cost_usd=0.01))
    runs = finish(project.start("run", "--json")).json
    assert [run["outcome"] for run in runs] == ["verified"] * (WARM_UP + TIMED + 1)
    with as_user(project) as journal:
        starts = [journal.run(run["run"]).created for run in runs[WARM_UP:]]
    return [later - earlier for earlier, later in pairwise(starts)]


def overhead(user: User, postgres: fleet.PostgresServer, temporal: fleet.TemporalServer) -> None:
    laptop = seconds_a_run(user, "alone")
    user.env |= {"LOOPWRIGHT_DATABASE_URL": (url := postgres.new_database()), "TEMPORAL_ADDRESS": temporal.address}
    fleet.start_workers(user, "abc", SLOTS)
    ((before,),) = fleet.sql(url, "SELECT txid_current()")
    shared = seconds_a_run(user, "shared")
    ((after,),) = fleet.sql(url, "SELECT txid_current()")
    print(f"| Driver | Median of {TIMED} runs | Slowest |\n|---|---|---|")
    for name, times in (("Laptop", laptop), ("Fleet", shared)):
        print(f"| {name} | {statistics.median(times):.2f} s | {max(times):.2f} s |")
    print(f"\nThe fleet adds {statistics.median(shared) - statistics.median(laptop):.2f} s to a run.")
    print(f"A run makes {(after - before) / (WARM_UP + TIMED + 1):.0f} writes to its journal.")


def faults(user: User, postgres: fleet.PostgresServer, temporal: fleet.TemporalServer) -> None:
    ordeal, began = Ordeal(user, postgres, temporal, ITEMS, SLOTS), time.monotonic()

    def reach(share: float) -> None:
        ordeal.until(lambda: len(ordeal.launches()) >= share * ITEMS)

    ordeal.begin()
    reach(0.1)
    ordeal.hold("a")
    takeover = ordeal.strike("a", signal.SIGKILL)()
    print(f"kill -9: another worker launched the item after {takeover:.1f} s", flush=True)
    ordeal.revive("a")
    reach(0.35)
    ordeal.hold("b")
    print(f"SIGSTOP: another worker launched the item after {ordeal.strike('b', signal.SIGSTOP)():.1f} s", flush=True)
    ordeal.wake("b")
    reach(0.6)
    ordeal.restart(postgres, DOWN_FOR)
    reach(0.8)
    ordeal.restart(temporal, DOWN_FOR)
    reach(0.92)
    ordeal.crowd()
    found = ordeal.judge()
    print(
        f"{ITEMS} items were each delivered once, by {found['launches']} launches, in {time.monotonic() - began:.0f} s."
    )
    print(
        f"Of ${ordeal.budget:.2f}, ${found['spent']:.2f} was charged; with reservations, at most ${found['peak']:.2f}."
    )
    print(f"Runs that the budget held back until others settled: {found['waited']}.")
    assert takeover < TAKEOVER_SECONDS, f"The takeover took more than {TAKEOVER_SECONDS} s."


def write_for_a_while(url: str, run_id: str, reserves: bool) -> float:
    """In a process of its own, under a lease, as a worker. Returns how many it made in a second."""
    os.environ |= {"LOOPWRIGHT_DATABASE_URL": url, "LOOPWRIGHT_USD_PER_DAY": "1e9"}
    journal, loop = Journal(), Loop(reviewers=(), limits=Limits(usd_per_day=1e9, calls_per_day=10**9))
    run = paying = add_run(journal, "repo", run_id, time.time())
    with ownership.claim(run.id):
        journal.database.fence_by(run.id)
        began, made = time.monotonic(), 0
        while (seconds := time.monotonic() - began) < WRITE_FOR:
            made += 1
            if reserves:
                if made % 50 == 0:  # a run with very many calls would be slow for another reason
                    paying = add_run(journal, "repo", f"{run_id}-{made}", time.time())
                call = Call(paying.id, made, "maker", "", 1, "claude")
                reserved = journal.ledger.reserve(call, paying, loop, ownership.is_live)
                journal.ledger.settle(reserved, Reply("finished", cost_usd=0.01, cost_basis="reported"))
            else:
                journal.log(Event(run.id, time.time(), "tool", "Bash make test"))
    return made / seconds


def ceiling(user: User, postgres: fleet.PostgresServer, temporal: fleet.TemporalServer) -> None:
    def rate(calls_today: int, reserves: bool) -> float:
        url = postgres.new_database()
        with multiprocessing.get_context("spawn").Pool(WRITERS) as writers:
            writers.apply(add_calls, [url, calls_today])
            return sum(writers.starmap(write_for_a_while, [(url, f"w{n}", reserves) for n in range(WRITERS)]))

    print(f"| {WRITERS} processes at once | A second |\n|---|---|\n| Fenced writes | {rate(0, False):.0f} |")
    for calls in CALLS_TODAY:
        print(f"| Calls reserved and settled, after {calls:,} that day | {rate(calls, True):.0f} |", flush=True)


def add_calls(url: str, calls: int) -> None:
    os.environ["LOOPWRIGHT_DATABASE_URL"] = url
    journal, past = Journal(), [{"cost_usd": 0.01}] * 100
    with journal.database.transaction():
        for number in range(calls // len(past)):
            add_run(journal, "repo", f"past{number}", time.time(), past)
    fleet.sql(url, "ANALYZE")


def main() -> None:
    if not (part := {"overhead": overhead, "faults": faults, "ceiling": ceiling}.get("".join(sys.argv[1:]))):
        sys.exit(__doc__)
    with (
        tempfile.TemporaryDirectory() as folder,
        fleet.serving(fleet.PostgresServer) as postgres,
        fleet.serving(fleet.TemporalServer) as temporal,
    ):
        user = User(Path(folder))
        try:
            part(user, postgres, temporal)
        finally:
            for process in user.started:
                process.kill()
                process.wait()


if __name__ == "__main__":
    main()
