"""Time and memory at a usual size and at ten times that, and the memory of a long `watch`.

Run as `python benchmarks/scale.py [files] [tasks] [runs] [log] [watch]`. Memory is the runner's own peak.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from speed import CHECK, FIX, LOOP, commit_files, filler

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import history

from loopwright.engine.standing.pruning import KEPT_FOR
from loopwright.journal.store import Journal

CALC = {"calc.py": "def add(a, b):\n    return a - b\n", ".loops/backlog.md": LOOP, "TASKS.md": "- [x] Done\n"}
# A process's own count of its peak starts from its parent's, so the kernel's is read.
RUNNER = """
import atexit, os, re, pathlib
status, out = pathlib.Path("/proc/self/status"), pathlib.Path(os.environ["HOME"], "peak")
atexit.register(lambda: out.write_text(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
from loopwright.cli import main
main()
"""
FAST_CLOCK = """
import time
now, sleep, start = time.time, time.sleep, time.time()
time.time, time.sleep = lambda: start + (now() - start) * 50, lambda seconds: sleep(seconds / 50)
"""
Figures = Iterator[tuple[str, str]]


class Site:
    def __init__(self, folder: Path, files: dict[str, str]) -> None:
        self.folder, self.root = folder, folder / "repo"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LOOPWRIGHT_HOME": str(folder / "state")}
        commit_files(self.root, CALC | files)

    def start(self, *args: str, **how: object) -> subprocess.Popen:
        return subprocess.Popen([sys.executable, "-Pc", RUNNER, *args], cwd=self.root, env=self.env, **how)

    def measure(self, *args: str, code: int = 0) -> str:
        began = time.perf_counter()
        process = self.start(*args, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        said, seconds = process.communicate()[0], time.perf_counter() - began
        assert process.returncode == code, said[-2000:]
        return f"{seconds:.2f} s, {int((self.folder / 'peak').read_text()) * 1024 / 1e6:.0f} MB"


def files(folder: Path, times: int) -> Figures:
    site = Site(folder, filler(20_000 * times))
    yield "20,000 files: the first `fix`", site.measure(*FIX)
    yield "20,000 files: a later `fix`", site.measure(*FIX)
    yield "20,000 files: a pass with nothing new", site.measure("run")


def tasks(folder: Path, times: int) -> Figures:
    listed = "".join(f"- [ ] Handle case {n}\n  It needs `code`, and a second line.\n" for n in range(500 * times))
    loop = LOOP.replace("maker: cmd:true", "maker: cmd:echo $LOOPWRIGHT_SLOT > done\nlimits: {open: 5}")
    site = Site(folder, {"TASKS.md": listed, ".loops/backlog.md": loop})
    yield "500 tasks: a pass that does five", site.measure("run", code=4)
    yield "500 tasks: a pass that may start none", site.measure("run", code=4)


def runs(folder: Path, times: int) -> Figures:
    site, count = Site(folder, {}), 10_000 * times
    os.environ["LOOPWRIGHT_HOME"] = site.env["LOOPWRIGHT_HOME"]
    ids = subprocess.check_output(["git", "rev-parse", "HEAD", "HEAD^{tree}"], cwd=site.root, text=True).split()
    moments = [time.time() - (2 + 365 * n / count) * history.DAY for n in range(count)]
    history.fill(Journal(), site.root, moments, "old", base=ids[0], tree=ids[1])
    yield "10,000 runs: a pass that prunes for its one second", site.measure("run")
    Journal().database.execute("DELETE FROM events WHERE at < ?", [time.time() - KEPT_FOR])  # as later passes would
    site.measure("run")
    yield "10,000 runs: a pass with nothing new", site.measure("run")
    yield "10,000 runs: `fix`", site.measure(*FIX)
    for view in ("status", "cost", "digest", "doctor"):
        yield f"10,000 runs: `{view}`", site.measure(view)


def log(folder: Path, times: int) -> Figures:
    noise = f"yes 'DEBUG a line that a check prints far too often' | head -c {20_000_000 * times}"
    fix = [f"{noise}; {CHECK}" if word == CHECK else word for word in FIX]
    yield "20 MB of output from each check: `fix`", Site(folder, {}).measure(*fix)


def watch(folder: Path, times: int) -> Figures:
    counter = folder / "passes"
    loop = f"---\nschedule: 1s\ndiscover: {{command: 'echo >> {counter}'}}\nmaker: cmd:true\n---\nReport.\n"
    site = Site(folder, {".loops/backlog.md": loop})
    counter.touch()
    (folder / "sitecustomize.py").write_text(FAST_CLOCK)
    site.env["PYTHONPATH"] = str(folder)
    process = site.start("watch", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while counter.stat().st_size < 100 * times:
        assert process.poll() is None
        time.sleep(0.1)
    running = psutil.Process(process.pid)
    yield "100 passes of `watch`", f"{running.memory_info().rss / 1e6:.0f} MB, {running.num_fds()} open files"
    process.send_signal(signal.SIGINT)
    process.wait()


def main() -> None:
    print("| Usual size | At that size | At ten times |\n|---|---|---|")
    for row in (files, tasks, runs, log, watch):
        if row.__name__ in (sys.argv[1:] or [row.__name__]):
            columns = []
            for times in (1, 10):
                with tempfile.TemporaryDirectory() as folder:
                    columns.append(dict(row(Path(folder).resolve(), times)))
            for name in columns[0]:
                print(f"| {name} | {columns[0][name]} | {columns[1][name]} |", flush=True)


if __name__ == "__main__":
    main()
