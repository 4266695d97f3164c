"""A fleet of three workers on this machine, with real PostgreSQL and Temporal servers and an instant agent.

`python benchmarks/fleet.py overhead` times runs, one after another, on a laptop's driver and on the fleet.
`python benchmarks/fleet.py faults` takes 200 items through a killed worker, a frozen one and restarts of both servers.
"""

import signal
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import fleet
from support.history import as_user
from support.ordeal import Ordeal, listed_loop
from support.project import User, answer, finish

TIMED, WARM_UP = 20, 6
ITEMS, SLOTS, DOWN_FOR = 200, 2, 10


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
    user.env |= {"LOOPWRIGHT_DATABASE_URL": postgres.new_database(), "TEMPORAL_ADDRESS": temporal.address}
    fleet.start_workers(user, "abc", SLOTS)
    shared = seconds_a_run(user, "shared")
    print(f"| Driver | Median of {TIMED} runs | Slowest |\n|---|---|---|")
    for name, times in (("Laptop", laptop), ("Fleet", shared)):
        print(f"| {name} | {statistics.median(times):.2f} s | {max(times):.2f} s |")
    print(f"\nThe fleet adds {statistics.median(shared) - statistics.median(laptop):.2f} s to a run.")


def faults(user: User, postgres: fleet.PostgresServer, temporal: fleet.TemporalServer) -> None:
    ordeal, began = Ordeal(user, postgres, temporal, ITEMS, SLOTS), time.monotonic()

    def reach(share: float) -> None:
        ordeal.until(lambda: len(ordeal.launches()) >= share * ITEMS)

    ordeal.begin()
    reach(0.1)
    ordeal.hold("a")
    print(f"kill -9: another worker launched the item after {ordeal.strike('a', signal.SIGKILL)():.1f} s", flush=True)
    ordeal.revive("a")
    reach(0.35)
    ordeal.hold("b")
    print(f"SIGSTOP: another worker launched the item after {ordeal.strike('b', signal.SIGSTOP)():.1f} s", flush=True)
    ordeal.wake("b")
    reach(0.6)
    ordeal.restart(postgres, DOWN_FOR)
    reach(0.8)
    ordeal.restart(temporal, DOWN_FOR)
    found = ordeal.judge()
    print(
        f"{ITEMS} items were each delivered once, by {found['launches']} launches, in {time.monotonic() - began:.0f} s."
    )
    print(
        f"Of ${ordeal.budget:.2f}, ${found['spent']:.2f} was charged; with reservations, at most ${found['peak']:.2f}."
    )


def main() -> None:
    if not (part := {"overhead": overhead, "faults": faults}.get("".join(sys.argv[1:]))):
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
