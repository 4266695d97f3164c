"""Wall-clock time of the commands that no other benchmark times, with an instant agent and a trivial check.

Run as `python benchmarks/speed.py`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

REPEATS = 3
SIZES = (10, 20_000)
CHECK = "grep -q 'a + b' calc.py"
MEND = "sed -i s/-/+/ calc.py"
FIX = ("fix", "--check", CHECK, "--maker", f"cmd:{MEND}")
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
    commit_files(root, filler(size) | files | {"test.sh": CHECK})
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LOOPWRIGHT_HOME": str(folder / "state")}

    times: dict[str, list[float]] = defaultdict(list)

    def typed(label: str, *args: str, code: int = 0) -> str:
        began = time.perf_counter()
        done = subprocess.run([sys.executable, "-Pm", "loopwright", *args], cwd=root, env=env, capture_output=True)
        times[label].append(time.perf_counter() - began)
        assert done.returncode == code, done
        return json.loads(done.stdout)["run"] if "--json" in args else ""

    asking = f"""cmd:grep -q 'Use a plus' && {MEND} || echo '{{"blocked": "Which sign?"}}' > $LOOPWRIGHT_RESULT"""
    with_new_test = ("fix", "--check", "sh test.sh", "--maker", "cmd:echo true > test.sh", "--attempts", "1", "--json")
    for _ in range(REPEATS):
        run = typed("goal", "goal", "Make it add.", *FIX[1:], "--json")
        typed("apply", "apply", run)
        subprocess.run(["git", "checkout", "-q", "calc.py"], cwd=root, check=True)
        typed("answer", "answer", typed("", *FIX[:-1], asking, "--json", code=3), "Use a plus.")
        typed("approve", "approve", typed("", *with_new_test, code=3))
        typed("reject", "reject", typed("", *with_new_test, code=3))
        for words in ("init daily-triage", "run backlog --dry-run", "claude install", "claude remove"):
            typed(words, *words.split())
        (root / ".loops/daily-triage.md").unlink()
        for words in ("disable backlog", "enable backlog", "resume", "stop --all", "demo"):
            typed(words, *words.split())
    typed("drill backlog", "drill", "backlog")
    return {f"`{label}`": statistics.median(each) for label, each in times.items() if label}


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
