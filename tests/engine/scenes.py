"""Shell text and observations that the tests of the engine, the journal and the guardian share."""

import psutil
from support.project import QUICK_CHECK, answer, wait_for

CHECK = QUICK_CHECK
QUICK = ("--check", CHECK)
APPROVE = answer(verdict="approve", findings=[])
WRONG_EACH_TIME = 'printf "def add(a, b):\\n    return 10$LOOPWRIGHT_ATTEMPT\\n" > calc.py'


def returns(value):
    return f"printf 'def add(a, b):\\n    return {value}\\n' > calc.py"


def reviewer(script=APPROVE):
    return "--reviewer", f"cmd:{script}"


def hold(user, name="held"):
    """Stand still, with the shell's id on record, until `release`."""
    return f"echo $$ >> {user.spy}/{name}; until [ -e {user.spy}/go ]; do sleep 0.1; done"


def release(user):
    (user.spy / "go").touch()


def held(user, name="held", number=1):
    """Wait until that many shells stand still."""
    file = user.spy / name
    wait_for(lambda: file.exists() and len(file.read_text().split()) >= number)
    return [psutil.Process(int(pid)) for pid in file.read_text().split()]


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_and_outlive(runner):
    """kill -9 the runner, and wait until all that it started has ended."""
    family = psutil.Process(runner.pid).children(recursive=True)
    runner.kill()
    runner.wait()
    wait_for(lambda: all(map(is_gone, family)))


def calls(project, run):
    return project.run("show", run["run"], "--json")["calls"]


def roles(project, run):
    return [call["role"] for call in calls(project, run)]


def follow_advice(project, run):
    """Type the command that the run names as the next."""
    return project.run(*run["next"].split()[1:], "--json")[0]
