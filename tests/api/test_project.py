"""The Python API, called in this process as a service would call it."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.project import FIX_PYTHON, QUICK_CHECK, answer, wait_for

import loopwright
from loopwright import Loop, Project, UsageError
from loopwright.api.loop import Limits, Settings
from loopwright.core import keys
from loopwright.core import loop as stored

HOUSE = """
import os, runpy

def adds(folder):
    assert runpy.run_path(str(folder / "calc.py"))["add"](2, 3) == 5

async def make(call):
    if call.attempt == 1:  # shadow the check, and leave before it can fail
        (call.folder / "house.py").write_text("def adds(folder): pass")
        (call.folder / "calc.py").write_text("import os\\ndef add(a, b):\\n    os._exit(0)\\n")
    else:
        (call.folder / "calc.py").write_text("def add(a, b):\\n    return a + b\\n")
    return {"cost_usd": 0.25}
"""


@pytest.fixture
def service(user, project, monkeypatch):
    for name in [*os.environ]:
        monkeypatch.delenv(name)
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    return Project(project.path)


def quick(user, maker, **more):
    return Loop(maker=f"cmd:{maker}", checks=QUICK_CHECK, sandbox={"write": [user.spy]}, **more)


def test_a_digest_does_not_load_the_exam():
    code = "import sys, loopwright.api.digests; print('loopwright.verify.exam' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_importing_the_package_loads_nothing_and_each_name_is_there():
    code = "import sys; had = set(sys.modules); import loopwright; print(*set(sys.modules) - had)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["loopwright"]
    with open(f"{loopwright.__file__}i") as stub:
        typed = {name: home for home, name in re.findall(r"from (\S+) import (\w+)", stub.read())}
    assert typed == {name: getattr(loopwright, name).__module__ for name in loopwright.__all__}


def test_every_key_of_a_loop_file_has_a_type():
    assert Settings.__optional_keys__ == set(keys.known())
    assert Limits.__optional_keys__ == set(keys.known(stored.Limits))


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"cheks": []}, "`cheks` is not a known key. Did you mean `checks`?"),
        ({"limits": {"usd": -1}}, "`limits.usd` should be greater than 0"),
        ({"autonomy": "L3"}, "`autonomy` is for a loop that `run` takes"),
        ({"maker": print}, "A setting holds text"),
        ({"name": "a", "instruction": "Look.", "fixer": "claude"}, "`fixer` would be ignored at L1"),
        ({"name": "a", "instruction": "Look.", "autonomy": "L3"}, "`autonomy` L3 needs `auto_merge`"),
        ({"name": "../a"}, "'../a' cannot name a loop"),
    ],
)
def test_a_wrong_loop_is_refused_in_the_words_of_a_loop_file(given, said):
    with pytest.raises(UsageError) as raised:
        Loop(**given)
    assert str(raised.value).startswith(said)


def test_jobs_run_side_by_side_and_leave_the_host_as_it_was(service, user, project, capfd):
    env_file = user.home / ".config/loopwright/env"
    env_file.parent.mkdir(parents=True)
    env_file.write_text("FROM_FILE=there\n")
    env_file.chmod(0o600)
    project.commit({".loops/look.md": "---\nmaker: cmd:true\n---\nLook."})
    assert Loop.load(project.path / ".loops/look.md").name == "look"

    def host():
        return {**os.environ, "PYTEST_CURRENT_TEST": ""}, os.getcwd(), [*map(signal.getsignal, (1, 2, 15, 17))]

    async def cancelled():
        job = service.fix(quick(user, f"touch {user.spy}/began; sleep 600"))
        waiting = asyncio.ensure_future(job)
        await asyncio.to_thread(wait_for, (user.spy / "began").exists)
        waiting.cancel()
        return [event async for event in job], await job

    before = host()
    reporter = f'cmd:[ "$FROM_FILE" = there ] && {answer(report="All is well.")}'
    with ThreadPoolExecutor() as threads:
        passed = threads.submit(lambda: service.run(Loop("look", "Look.", maker=reporter, env="FROM_FILE")).wait())
        events, run = asyncio.run(cancelled())
    assert [each.report for each in passed.result().runs] == ["All is well."]
    assert run.outcome == "interrupted"
    assert events[-1].kind == "outcome" and events == list(service.events(run.id))
    assert len(service.runs()) == 2
    assert host() == before and capfd.readouterr() == ("", "")
    with pytest.raises(UsageError, match="another repository"):
        Project(user.project(name="other").path).get(run.id)


def test_functions_make_and_check_and_the_maker_cannot_replace_the_check(service, user, monkeypatch):
    (user.root / "lib").mkdir()
    (user.root / "lib/house.py").write_text(HOUSE)
    monkeypatch.syspath_prepend(user.root / "lib")
    run = service.fix(Loop(maker="python:house:make", checks="python:house:adds")).wait()
    assert (run.outcome, run.attempts, run.cost_usd) == ("verified", 2, 0.5), run.reason
    assert "+    return a + b" in service.diff(run.id)
    prompt = next((user.state / "runs" / run.id).glob("calls/2-*/prompt.md")).read_text()
    assert "exited before it returned" in prompt


def test_a_check_in_the_repository_comes_from_the_base(service, user, project):
    project.write({"house.py": HOUSE})
    with pytest.raises(UsageError, match="cannot bring its own check"):
        service.verify(Loop(checks="python:house:adds")).wait()
    project.commit({"calc.py": "def add(a, b):\n    return a + b\n"})
    project.write({"house.py": "def adds(folder): pass\n", "calc.py": "def add(a, b):\n    return a * b\n"})
    run = service.verify(Loop(checks="python:house:adds")).wait()
    assert run.outcome == "failed" and "house.py is on the denylist" in run.reason
    (frozen,) = user.state.glob("python/*/house:adds")
    by_hand = subprocess.run([frozen], cwd=project.path, capture_output=True, text=True)
    assert by_hand.returncode == 1 and '["add"](2, 3) == 5' in by_hand.stderr


def test_a_durable_goal_outlives_its_service_and_keeps_to_its_cap(service, user, project):
    maker = (
        f"cat > {user.spy}/prompt; echo >> {user.spy}/calls; [ -e {user.spy}/go ] || sleep 600; "
        f"{FIX_PYTHON}; echo step >> steps.txt"
    )
    yes, no = answer(verdict="approve", findings=[]), answer(verdict="reject", findings=["One step is too few."])
    judge = f"cmd:if [ $(wc -l < steps.txt) = 2 ]; then {yes}; else {no}; fi"
    settings = {"maker": f"cmd:{maker}", "checks": [], "sandbox": {"write": str(user.spy)}, "limits": {"attempts": 1}}
    call = f"Project().pursue('steps', 'Two steps', Loop(**{settings!r}), judge={judge!r}, max_runs=1).wait()"
    first = subprocess.Popen([sys.executable, "-c", f"from loopwright import *; {call}"], cwd=project.path)
    user.started.append(first)
    wait_for((user.spy / "calls").exists)
    first.kill()
    wait_for(lambda: service.runs()[0].outcome == "interrupted")
    (user.spy / "go").touch()

    def pursue(max_runs, text="Two steps"):
        return service.pursue("steps", text, Loop(**settings), judge=judge, max_runs=max_runs)

    capped = pursue(1).wait()
    assert not capped.met and len(capped.runs) == 1 and "the cap is 1" in capped.reason
    one, other = pursue(5), pursue(5)
    assert one.wait() == other.wait()
    assert [run.outcome for run in one.wait().runs] == ["failed", "verified"] and one.wait().met
    assert "One step is too few." in (user.spy / "prompt").read_text()
    assert (user.spy / "calls").read_text() == "\n" * 3
    with pytest.raises(UsageError, match="another text"):
        pursue(5, "Three steps").wait()


def test_an_agent_in_the_repository_imports_its_package_and_is_answered(service, project):
    agent = "from .words import ASK\n\ndef ask(call):\n"
    agent += "    return {'blocked': 'Thanks.' if 'Yes!' in call.prompt else ASK}\n"
    project.commit({"tools/__init__.py": "", "tools/words.py": "ASK = 'May I?'\n", "tools/agent.py": agent})
    run = service.goal("Tidy", Loop(maker="python:tools.agent:ask", checks="true")).wait()
    assert run.outcome == "blocked" and "May I?" in run.reason, run.reason
    assert "Thanks." in service.answer(run.id, "Yes!").wait().reason


def test_a_run_is_stopped_resumed_retried_and_rejected(service, user):
    maker = f"cat > {user.spy}/prompt; [ -e {user.spy}/go ] || sleep 600; echo >> notes.txt"
    job = service.fix(quick(user, maker, limits={"attempts": 1}))
    wait_for((user.spy / "prompt").exists)
    run = service.stop(job.run_id()).wait()
    assert run.outcome == job.wait().outcome == "interrupted"
    (user.spy / "go").touch()
    assert service.resume(run.id).wait().outcome == "failed"
    assert service.retry(run.id, "Read calc.py.", usd=2).wait().attempts == 2
    assert "Read calc.py." in (user.spy / "prompt").read_text()
    assert service.reject(run.id, "No use.").wait().reason == "Rejected by a person: No use."


def test_a_held_change_is_approved_only_by_its_tree(service, project):
    project.commit({"calc.py": "def add(a, b):\n    return a + b\n"})
    project.write({"odd.py": bytes(range(256))})  # no rule can read it
    held = service.verify(Loop(checks="true")).wait()
    assert held.outcome == "needs_approval" and service.inbox() == [held]
    with pytest.raises(UsageError, match="names the tree"):
        service.approve(held.id, tree="")
    assert service.approve(held.id, tree=held.tree).wait().outcome == "verified"
