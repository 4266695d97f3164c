"""Wall-clock time of whole commands, with an instant agent and a trivial check, so that only the runner is timed.

Run as `python benchmarks/speed.py`.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 5
SIZES = (10, 20_000)
CHECK = "grep -q 'a + b' calc.py"
FIX = ("fix", "--check", CHECK, "--maker", "cmd:sed -i s/-/+/ calc.py")
LOOP = "---\nautonomy: L2\ndiscover: {tasks: TASKS.md}\nchecks: ['true']\nmaker: cmd:true\n---\nDo it.\n"


def filler(size: int) -> dict[str, str]:
    return {f"packages/group-{n // 2000}/src/module_{n // 50}/component_{n}.txt": f"{n}\n" for n in range(size)}


def commit_files(root: Path, files: dict[str, str]) -> None:
    """Packed, as in a clone."""
    start = f"commit refs/heads/main\ncommitter Benchmark <benchmark@localhost> {time.time():.0f} +0000\ndata 0\n"
    stream = "".join(f"M 644 inline {name}\ndata {len(text.encode())}\n{text}\n" for name, text in files.items())
    root.mkdir(parents=True, exist_ok=True)
    for command in (("init", "-q", "-b", "main"), ("fast-import", "--quiet"), ("reset", "-q", "--hard")):
        subprocess.run(["git", *command], cwd=root, input=(start + stream).encode(), check=True)


def measure(folder: Path, size: int) -> dict[str, float]:
    root = folder / "repo"
    files = {"calc.py": "def add(a, b):\n    return a - b\n", ".loops/backlog.md": LOOP, "TASKS.md": "- [x] Done\n"}
    commit_files(root, filler(size) | files)
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LOOPWRIGHT_HOME": str(folder / "state")}

    def seconds(*args: str, repeats: int = REPEATS) -> float:
        times = []
        for _ in range(repeats):
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "loopwright", *args], cwd=root, env=env, check=True, capture_output=True
            )
            times.append(time.perf_counter() - began)
        return statistics.median(times)

    found = {
        "`--help`": seconds("--help"),
        "`fix`, the first in a repository": seconds(*FIX, repeats=1),
        "`fix`, one attempt": seconds(*FIX),
        "`run`, nothing new": seconds("run"),
        "`status`": seconds("status"),
    }
    (root / "calc.py").write_text("def add(a, b):\n    return a + b\n")
    return found | {"`verify`": seconds("verify", "--check", CHECK)}


def main() -> None:
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), size))
    print("| Command | " + " | ".join(f"{size:,} files" for size in SIZES) + " |\n|" + "---|" * (len(SIZES) + 1))
    for name in columns[0]:
        print(f"| {name} | " + " | ".join(f"{column[name]:.2f} s" for column in columns) + " |")


if __name__ == "__main__":
    main()
