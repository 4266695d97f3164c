"""CPU time of the views with 100 runs in the journal, with 10,000, and with a long history in git.

Run as `python benchmarks/views.py [RUNS]`. A command's time is its whole process. A page's is the server's
and its git's.
"""

import os
import resource
import statistics
import subprocess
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
RUNS, COMMITS, YEARS = int(sys.argv[1]) if sys.argv[1:] else 10_000, 100_000, 5
# Beside the same 100 runs of the last five days: how many more, over how many days, and how many more commits.
JOURNALS = {
    "100 runs": (0, 0, 0),
    f"{RUNS:,} over a year": (RUNS - 100, 365, 0),
    f"{RUNS:,} in a month": (RUNS - 100, 30, 0),
    f"100 runs, {COMMITS:,} commits": (0, 0, COMMITS),
}
COMMANDS = ("status", "inbox", "show new1", "diff new1", "logs new1", "cost", "digest --peek")
PAGES = ("/", "/inbox", "/digest", "/runs", "/runs/new1", "/runs/new1/diff", "/runs/new1/calls/1-maker-1", "/cost")
KEEPS_SOMETHING = ("`cost`", "page `/cost`")
"""A day's sums in the journal, and git's log in the server."""


def cpu() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def milliseconds(action: Callable[[], None]) -> float:
    began = cpu()
    action()
    return (cpu() - began) * 1000


def lengthen_history(project: Project, commits: int) -> None:
    """Evenly over the years. The last is a revert, which makes the digest read further back."""
    stream, now = [], time.time()
    for n in range(commits):
        at = int(now - (commits - n) / commits * YEARS * 365 * history.DAY)
        said = f"Change {n}\n\n" + (f"This reverts commit {'0' * 40}." if n == commits - 1 else "And why. " * 20)
        stream.append(f"commit refs/heads/main\ncommitter A <a@localhost> {at} +0000\ndata {len(said)}\n{said}\n")
        stream.append(f"from {project.git('rev-parse', 'HEAD')}\n" if n == 0 else "")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=project.path, input="".join(stream).encode(), check=True)


def prepare(folder: Path, more: int, days: int, commits: int) -> dict[str, Callable[[], None]]:
    project = User(folder).project()
    loop_file(project, "backlog", schedule="0 1 * * *")
    base = project.git("rev-parse", "HEAD")
    project.commit({"calc.py": "def add(a, b):\n    return a + b\n"})
    lengthen_history(project, commits)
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
    views = commands | {f"page `{path}`": partial(get, path) for path in PAGES}
    return {name.replace("new1", "RUN").replace("1-maker-1", "CALL"): view for name, view in views.items()}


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
            if name in KEEPS_SOMETHING:
                print(f"| {name}, the first time | " + " | ".join(f"{each:.0f} ms" for each in first) + " |")
            medians = map(statistics.median, zip(*later, strict=True))
            print(f"| {name} | " + " | ".join(f"{each:.0f} ms" for each in medians) + " |", flush=True)


if __name__ == "__main__":
    main()
