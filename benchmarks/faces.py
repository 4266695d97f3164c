"""The hooks of the kit for Claude Code, and the Python API and the MCP tools beside the commands.

Run as `python benchmarks/faces.py`. Times are medians by the wall clock, with an instant agent and a trivial check.
It fails if a hook that runs on every tool call takes 40 ms.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from speed import CHECK, SIZES, commit_files, filler

from loopwright import Project

REPEATS, HOOK_REPEATS = 3, 21
MOST_HOOK_SECONDS = 0.04
LOOPWRIGHT = (sys.executable, "-P", "-m", "loopwright")
POLICY = {"checks": [CHECK], "maker": "cmd:sed -i s/-/+/ calc.py"}
EVERY_CALL = {
    "PreToolUse hook, Read": ("PreToolUse", "Read", {"file_path": "calc.py"}),
    "PreToolUse hook, Bash": ("PreToolUse", "Bash", {"command": "grep -rn 'def add' . | head > found.txt"}),
    "PostToolUse hook, Bash": ("PostToolUse", "Bash", {"command": "grep -rn 'def add' . | head > found.txt"}),
}


async def seconds(action: Callable[[], Awaitable[None]], repeats: int = REPEATS) -> float:
    """The first go, which fills the caches, is left out."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        await action()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


async def command(*words: str) -> None:
    subprocess.run([*LOOPWRIGHT, *words], check=True, capture_output=True)


async def hook(event: str, tool: str = "", given: object = None) -> None:
    """As Claude Code starts it: the installed command, in a shell."""
    line = json.loads(Path(".claude/settings.json").read_text())["hooks"][event][0]["hooks"][0]["command"]
    call = {"session_id": "s", "hook_event_name": event, "cwd": os.getcwd(), "tool_name": tool, "tool_input": given}
    said = subprocess.run(line, shell=True, input=json.dumps(call), text=True, check=True, capture_output=True).stdout
    assert not said, said


async def faces(client: Client) -> dict[str, float]:
    project = Project()

    async def api(name: str) -> None:
        assert (await getattr(project, name)()).outcome == "verified"

    async def runs() -> None:
        assert project.runs()

    async def tool(name: str, **given: Any) -> None:
        answer = (await client.call_tool(name, given)).structured_content
        while answer.get("outcome") == "running":
            answer = (await client.call_tool("status", {"run": answer["run"], "wait": 45})).structured_content
        assert answer.get("outcome", "verified") == "verified", answer

    found = {
        "`fix`, command": await seconds(partial(command, "fix")),
        "`fix`, Python": await seconds(partial(api, "fix")),
        "`fix`, MCP": await seconds(partial(tool, "start_fix")),
        "`status`, command": await seconds(partial(command, "status")),
        "`status`, Python": await seconds(runs),
        "`status`, MCP": await seconds(partial(tool, "status")),
    }
    Path("calc.py").write_text("def add(a, b):\n    return a + b\n")
    return found | {
        "`verify`, command": await seconds(partial(command, "verify")),
        "`verify`, Python": await seconds(partial(api, "verify")),
        "`verify`, MCP": await seconds(partial(tool, "verify")),
    }


async def measure(folder: Path, size: int) -> dict[str, float]:
    root, path = folder / "repo", os.environ["PATH"]
    files = {"calc.py": "def add(a, b):\n    return a - b\n", ".loops/defaults.yaml": json.dumps(POLICY)}
    commit_files(root, filler(size) | files)
    env = {"PATH": path, "HOME": str(folder), "LOOPWRIGHT_HOME": str(folder / "state"), "CLAUDE_PROJECT_DIR": str(root)}
    os.environ.clear()
    os.environ.update(env)
    os.chdir(root)
    await command("claude", "install")
    subprocess.run("git add -A && git -c user.name=B -c user.email=b@localhost commit -qm Kit", shell=True, check=True)
    await hook("SessionStart")
    found = {name: await seconds(partial(hook, *call), HOOK_REPEATS) for name, call in EVERY_CALL.items()}
    found["Stop hook, nothing changed"] = await seconds(partial(hook, "Stop"))
    async with Client(StdioServerParameters(command=sys.executable, args=[*LOOPWRIGHT[1:], "mcp"], env=env)) as client:
        return found | await faces(client)


def main() -> None:
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(asyncio.run(measure(Path(folder).resolve(), size)))
            os.chdir("/")
    print("| | " + " | ".join(f"{size:,} files" for size in SIZES) + " |\n|" + "---|" * (len(SIZES) + 1))
    for name in columns[0]:
        print(f"| {name} | " + " | ".join(f"{column[name] * 1000:,.0f} ms" for column in columns) + " |")
    if any(column[name] >= MOST_HOOK_SECONDS for column in columns for name in EVERY_CALL):
        sys.exit("A hook that runs on every tool call took 40 ms or more.")


if __name__ == "__main__":
    main()
