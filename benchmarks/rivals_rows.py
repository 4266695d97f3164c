"""The work on which the loops are compared. Each row gives, for one loop, its figures by name."""

import json
import statistics
import sys
from pathlib import Path
from shlex import quote

from rivals_loops import LOOPWRIGHT, LOOPWRIGHT_ARGV, LUTE, SHELL, Arena, loop_file
from speed import filler

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.messages_api import MockAPI, Request, text, tool
from support.project import PINNED_CLAUDE

Figures = dict[str, str]
PYTEST = "python -m pytest -q"
CALC = {"calc.py": "def add(a, b):\n    return a - b\n", "pytest.ini": "[pytest]\npythonpath = .\n"}
NOISY_TEST = """
def test_sum_{n}():
    for step in range(8):
        print(f"DEBUG ledger.sync batch={n} step={{step}} state=pending")
    assert add({n}, 3) == {n} + 3
"""
TASKS, AT_ONCE, PASSES, ATTEMPTS, REPEATS = 16, 8, 48, 5, 9


def suite(arena: Arena, name: str) -> Figures:
    """One red test in the middle of an 8 s suite, and an instant agent that is right the third time.

    Then again, tuned by hand: pytest starts with the last failure and stops at it, and the shell keeps its output.
    """
    agent = "sh -c " + quote("cat > /dev/null; sed -i 's,a / b,a + b,; s,a [*] b,a / b,; s,a - b,a * b,' calc.py")
    quick = f"{PYTEST} -x --ff"
    thrifty = ["sh", "-c", f"until {quick} > ../log 2>&1; do {agent} < ../log || exit; done"]
    commands = {
        "One red test in an 8 s suite": arena.fix(name, PYTEST, agent),
        "The same, tuned by hand with `-x --ff`": thrifty if name == SHELL else arena.fix(name, quick, agent),
    }
    files = CALC | _slow_tests(80, 8 * arena.scale, red=40)
    return {label: f"{arena.seconds(arena.repo(files), *argv):.1f} s" for label, argv in commands.items()}


def _slow_tests(count: int, seconds: float, red: int | None = None) -> dict[str, str]:
    tests = "".join(
        f"\n\ndef test_{n}():\n    time.sleep({seconds / count})\n    assert add(2, 3) {'== 5' * (n == red)}\n"
        for n in range(count)
    )
    return {"tests/test_calc.py": f"import time\n\nfrom calc import add\n{tests}"}


def sent(arena: Arena, name: str) -> Figures:
    """What the real Claude Code sends to a scripted model for one four-turn fix, after 60 noisy failures."""
    (arena.folder / "bin").mkdir(exist_ok=True)
    if not (claude := arena.folder / "bin/claude").exists():
        claude.symlink_to(PINNED_CLAUDE)
    tests = "from calc import add\n" + "\n".join(NOISY_TEST.format(n=n) for n in range(60))

    def kilobytes(agent: str | None) -> tuple[str, str]:
        repo = arena.repo(CALC | {"tests/test_calc.py": tests})
        with MockAPI(_model) as api:
            env = {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "dummy-key", "CLAUDE_CODE_MAX_RETRIES": "0"}
            env |= {"HTTPS_PROXY": api.url, "NO_PROXY": "127.0.0.1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
            arena.seconds(repo, *arena.fix(name, PYTEST, agent), env=env)
        maker = [request for request in api.requests if not _is_review(request)]
        assert len(maker) == 4, f"{name} took {len(maker)} turns"
        return tuple(f"{sum(request.size for request in some) / 1000:.0f} kB" for some in (maker, api.requests))

    usual, bare, reviewed = "Sent by the maker", "Sent by the maker, with `--bare`", "Sent with a two-turn review"
    if name == LOOPWRIGHT:
        return dict(zip((usual, reviewed), kilobytes(None), strict=True))
    agent = "claude -p --model sonnet --permission-mode acceptEdits --allowedTools=Bash"
    return {usual: kilobytes(agent)[0], bare: kilobytes(f"{agent} --bare")[0]}


def _is_review(request: Request) -> bool:
    return "Review a change that you did not write" in request


def _model(request: Request) -> dict:
    if _is_review(request):
        steps = [tool("Bash", command="cat calc.py"), tool("StructuredOutput", verdict="approve", findings=[])]
    else:
        steps = [tool("Bash", command=line) for line in ("cat calc.py", "sed -i s/-/+/ calc.py", PYTEST)]
        is_asked_for_json = "StructuredOutput" in request.tool_names
        steps.append(tool("StructuredOutput", summary="It adds.") if is_asked_for_json else text("It adds."))
    return steps[len(request.tool_results)]


def tasks(arena: Arena, name: str) -> Figures:
    """16 independent tasks, a 3 s agent and a 1 s suite, eight at a time where the loop can.

    Loopwright's default budget for a day covers five calls at once, so it also runs with one that covers eight.
    """
    figures = {"16 tasks": _backlog(arena, name)}
    if name == LOOPWRIGHT:
        figures["The same, with `usd_per_day: 40`"] = _backlog(arena, name, usd_per_day=40)
    return figures


def _backlog(arena: Arena, name: str, **limits: float) -> str:
    parts = [f"part_{n}" for n in range(TASKS)]
    files = CALC | _slow_tests(20, 0.85 * arena.scale)  # starting pytest makes up the second
    script = f"part=$(grep -o 'Write part_[0-9]*' | sed -n '1s/Write //p'); sleep {3 * arena.scale}"
    agent = "sh -c " + quote(f'{script}; echo "DONE = True" > $part.py')
    if name == SHELL:
        argv = ["sh", "-c", f'for part in {" ".join(parts)}; do echo "Write $part" | {agent}; {PYTEST} || exit; done']
    elif name == LUTE:  # it has no cap on how many run at once, so they go in groups
        loops = [
            {"loop": f"part-{part[5:]}", "task": f"Write {part}", "done_when": f"test -f {part}.py && {PYTEST}"}
            for part in parts
        ]
        groups = [
            {
                "loop": f"group-{n}",
                "parallel": True,
                "loops": loops[n : n + AT_ONCE],
                "done_when": f"test -f {parts[n]}.py",
            }
            for n in range(0, TASKS, AT_ONCE)
        ]
        manifest = {"loop": "all", "agent": agent, "done_when": f"test -f {parts[-1]}.py", "loops": groups}
        files["lute.yaml"], argv = json.dumps(manifest), [arena.lute, "run", "--plain"]
    else:
        limits["open"] = TASKS
        files |= loop_file(checks=[PYTEST], maker=f"cmd:{agent}", parallel=AT_ONCE, limits=limits)
        files["TASKS.md"], argv = "".join(f"- [ ] Write {part}\n" for part in parts), [*LOOPWRIGHT_ARGV, "run"]
    repo = arena.repo(files)
    seconds = arena.seconds(repo, *argv)
    for part in parts:
        arena.seconds(repo, "sh", "-c", f"test -f {part}.py || git log --branches --oneline -- {part}.py | grep .")
    return f"{seconds:.1f} s"


def idle(arena: Arena, name: str) -> Figures:
    """48 passes with nothing new. A prompt on a timer would make 48 model calls."""
    calls = arena.folder / f"calls-{name}"
    calls.touch()
    repo, argv = _settled(arena, name, f"sh -c 'echo >> {calls}'", sandbox={"write": [str(calls)]})
    times = [arena.seconds(repo, *argv) for _ in range(max(1, round(PASSES * arena.scale)))]
    return {
        "Agent calls in 48 passes with nothing new": str(len(calls.read_text())),
        "A pass with nothing new": f"{statistics.median(times):.2f} s",
    }


def _settled(arena: Arena, name: str, agent: str, **settings: object) -> tuple[Path, list[str | Path]]:
    """A repository whose one task is done, and the command that makes a pass."""
    manifest = {"loop": "all", "task": "Do the task.", "agent": agent, "done_when": "test -f calc.py"}
    files = loop_file(checks=["test -f calc.py"], maker=f"cmd:{agent}", **settings)
    repo = arena.repo(CALC | files | {"TASKS.md": "- [x] Done\n", "lute.yaml": json.dumps(manifest)})
    passes = {LUTE: [arena.lute, "run", "--plain"], LOOPWRIGHT: [*LOOPWRIGHT_ARGV, "run"]}
    return repo, passes.get(name) or arena.fix(SHELL, "test -f calc.py", agent)


def commands(arena: Arena, name: str) -> Figures:
    """`--help`, and `status` after a pass."""
    if name == SHELL:
        return {}
    repo, argv = _settled(arena, name, "true")
    arena.seconds(repo, *argv)
    program = [arena.lute] if name == LUTE else LOOPWRIGHT_ARGV
    times = {word: [arena.seconds(repo, *program, word) for _ in range(REPEATS)] for word in ("--help", "status")}
    return {f"`{word}`": f"{statistics.median(each) * 1000:.0f} ms" for word, each in times.items()}


def attempt(arena: Arena, name: str) -> Figures:
    """What one more attempt adds in a repository of 20,000 files, with an instant agent and check."""
    repo = arena.repo(CALC | filler(round(20_000 * arena.scale)))
    agent = "sh -c 'cat > /dev/null; echo \"# again\" >> calc.py'"

    def seconds(attempts: int) -> float:
        arena.seconds(repo, "sh", "-c", "git checkout -qf main && git clean -qfdx && git branch -qD lute/once; true")
        check = f"sh -c 'tries=$(grep -c again calc.py); echo $tries tries; test $tries -ge {attempts}'"
        return arena.seconds(repo, *arena.fix(name, check, agent))

    seconds(1)  # Loopwright makes its worktrees once
    return {"Each attempt, at 20,000 files": f"{(seconds(1 + ATTEMPTS) - seconds(1)) / ATTEMPTS:.2f} s"}


ROWS = {row.__name__: row for row in (suite, sent, tasks, idle, commands, attempt)}
