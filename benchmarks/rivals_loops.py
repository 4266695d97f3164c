"""The three loops, each given the same files, check and agent."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from speed import commit_files

SHELL, LUTE, LOOPWRIGHT = TOOLS = ("shell", "lute", "loopwright")
TASK = "Make the check pass. Leave the tests alone."
LOOPWRIGHT_ARGV = (sys.executable, "-P", "-m", "loopwright")


def install_pytest(work: Path) -> None:
    """The Python of the projects, without the plugins that Loopwright's own tests bring."""
    uv, venv = [sys.executable, "-m", "uv", "--quiet"], work / "pytest"
    if not (venv / "bin/pytest").exists():
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, venv], check=True)
        wanted = ["--compile-bytecode", "--constraint", Path(__file__).parents[1] / "constraints.txt", "pytest"]
        subprocess.run([*uv, "pip", "install", "--python", venv / "bin/python", *wanted], check=True)


@dataclass(frozen=True)
class Arena:
    """A throw-away home, and a new repository for each contestant."""

    folder: Path
    work: Path
    scale: float
    """Multiplies each sleep and each size."""

    @property
    def lute(self) -> Path:
        return self.work / "lute/bin/lute"

    def repo(self, files: Mapping[str, str]) -> Path:
        root = Path(tempfile.mkdtemp(dir=self.folder)) / "calc"
        commit_files(root, {".gitignore": "__pycache__\n.pytest_cache\n", **files})
        return root

    def seconds(self, repo: Path, *argv: str | Path, env: Mapping[str, str] | None = None) -> float:
        """The wall-clock time of a command, which must succeed."""
        (home := repo.with_name("home")).mkdir(exist_ok=True)
        (home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@localhost\n[gc]\nauto = 0\n")
        variables = {
            "PATH": os.pathsep.join([str(self.folder / "bin"), str(self.work / "pytest/bin"), os.environ["PATH"]]),
            "HOME": str(home),
            "LOOPWRIGHT_HOME": str(repo.with_name("state")),
            "LANG": "C.UTF-8",
            # Lute would take bytecode under tests/ for tampering, and a stale one can hide an instant agent's edit.
            "PYTHONDONTWRITEBYTECODE": "1",
            **(env or {}),
        }
        began = time.perf_counter()
        done = subprocess.run(argv, cwd=repo, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{argv} exited {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return time.perf_counter() - began

    def fix(self, tool: str, check: str, agent: str | None, *flags: str) -> list[str | Path]:
        """The command that has `agent` work until `check` passes. `flags`, and an agent of None, are Loopwright's."""
        if tool == SHELL:
            return ["sh", "-c", f"until {check}; do {check} 2>&1 | {agent} || exit; done"]
        if tool == LUTE:
            return [self.lute, "once", "--until", check, "--agent", str(agent), "--budget", "10 runs", "--", TASK]
        maker = ["--maker", f"cmd:{agent}"] if agent else []
        return [*LOOPWRIGHT_ARGV, "fix", "--check", check, "--attempts", "10", *maker, *flags]


def loop_file(**settings: object) -> dict[str, str]:
    front = json.dumps({"autonomy": "L2", "discover": {"tasks": "TASKS.md"}, **settings})
    return {".loops/backlog.md": f"---\n{front}\n---\nDo the task.\n"}
