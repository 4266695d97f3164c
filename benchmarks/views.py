"""CPU time of the views with 100 runs in the journal, and with 10,000.

Run as `python benchmarks/views.py`. A command's time is its whole process. A page's is the server's, with its git.
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from starlette.testclient import TestClient
from support import history
from support.loops import loop_file
from support.project import Project, User, finish

from loopwright.journal.store import Journal
from loopwright.web.guard import Keys
from loopwright.web.server import application
from loopwright.workspace.repo import Repo

REPEATS = 5
# Beside the same 100 runs of the last five days: how many more, over how many days.
JOURNALS = {"100 runs": (0, 0), "10,000 over a year": (9900, 365), "10,000 in a month": (9900, 30)}
COMMANDS = ("status", "inbox", "cost", "digest --peek")
PAGES = ("/", "/inbox", "/digest", "/runs", "/runs/new1", "/runs/new1/diff", "/runs/new1/calls/1-maker-1", "/cost")


def cpu() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def milliseconds(action: Callable[[], None]) -> float:
    began = cpu()
    action()
    return (cpu() - began) * 1000


def prepare(folder: Path, more: int, days: int) -> dict[str, Callable[[], None]]:
    project = User(folder).project()
    loop_file(project, "backlog", schedule="0 1 * * *")
    base = project.git("rev-parse", "HEAD")
    project.commit({"calc.py": "def add(a, b):\n    return a + b\n"})
    os.environ["LOOPWRIGHT_HOME"] = str(project.user.state)
    journal, now, change = Journal(), time.time(), {"base": base, "tree": project.git("rev-parse", "HEAD^{tree}")}
    history.fill(
        journal, project.path, [now - (1 + n * days / more) * history.DAY for n in range(more)], "old", **change
    )
    history.fill(journal, project.path, [now - n / 20 * history.DAY for n in range(100)], "new", **change)
    for n in range(3):
        history.add_run(journal, project.path, f"held{n}", now - n, outcome="needs_approval", **change)
    keys = Keys()
    client = TestClient(application(Repo(project.path), keys, 80), "http://127.0.0.1")

    def get(path: str) -> None:
        os.environ["LOOPWRIGHT_HOME"] = str(project.user.state)
        client.get(path, params={"token": keys.token}).raise_for_status()

    commands = {f"`{command}`": partial(type_in, project, command) for command in COMMANDS}
    return commands | {f"page `{path}`": partial(get, path) for path in PAGES}


def type_in(project: Project, command: str) -> None:
    typed = finish(project.start(*command.split()))
    assert typed.code == 0, typed.err


def main() -> None:
    print(f"| View | {' | '.join(JOURNALS)} |\n|" + "---|" * (len(JOURNALS) + 1))
    with tempfile.TemporaryDirectory() as root:
        columns = [prepare(Path(tempfile.mkdtemp(dir=root)).resolve(), *size) for size in JOURNALS.values()]
        for name in columns[0]:
            # In turns, so that a change in the machine's load falls on every column alike.
            first, *later = ([milliseconds(column[name]) for column in columns] for _ in range(REPEATS + 1))
            if name == "`cost`":
                print("| `cost`, summing every day afresh | " + " | ".join(f"{each:.0f} ms" for each in first) + " |")
            medians = map(statistics.median, zip(*later, strict=True))
            print(f"| {name} | " + " | ".join(f"{each:.0f} ms" for each in medians) + " |", flush=True)


if __name__ == "__main__":
    main()
