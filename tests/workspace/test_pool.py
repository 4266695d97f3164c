import shutil
from pathlib import Path

import pytest
from support.project import FIX_PYTHON, finish, wait_for

pytestmark = pytest.mark.usefixtures("quick_check")


def crash_mid_call(project, work):
    process = project.start(*project.fix_args(f"{work}; touch {project.user.spy}/working; sleep 300"))
    wait_for((project.user.spy / "working").exists)
    process.kill()
    finish(process)


def test_the_next_run_saves_a_crashed_runs_work_before_it_takes_the_slot(project):
    crash_mid_call(project, "echo a > committed; git add .; git commit -m a; echo b >> calc.py; echo c > untracked")
    crashed = project.run("status", "--json")[0]["run"]

    run = project.fix(FIX_PYTHON)

    assert project.changed(run) == ["calc.py"]
    saved = project.git("log", "--name-only", "--format=", f"--glob=refs/loopwright/{crashed}", "^HEAD")
    assert saved.split() == ["calc.py", "committed", "untracked"]


def test_work_that_cannot_be_saved_stays_and_blocks_no_other_run(project, user):
    crash_mid_call(project, "echo precious > work.txt")
    shutil.rmtree(project.path)
    project = user.project()
    project.git("commit", "--amend", "-m", "another history")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--prune=now")

    assert project.fix(FIX_PYTHON)["outcome"] == "verified"
    assert [path.read_text() for path in user.state.rglob("work.txt")] == ["precious\n"]


@pytest.mark.parametrize(
    "damage", ["rm -r */tree", "rm -r */git", "for g in */git; do echo junk | tee $g/index $g/index.lock; done"]
)
def test_a_slot_that_was_damaged_by_hand_is_rebuilt(project, damage):
    project.fix(f"{FIX_PYTHON}; echo old > leftover")
    (slot,) = project.user.state.glob("repos/*/0")
    project.sh("sh", "-c", f"cd {slot} && {damage}")

    assert project.changed(project.fix(FIX_PYTHON)) == ["calc.py"]


def test_runs_at_the_same_time_keep_their_work_apart(project):
    spy = project.user.spy
    meet = f"touch {spy}/$LOOPWRIGHT_SLOT; until [ -e {spy}/go ]; do sleep 0.05; done"

    started = [project.start(*project.fix_args(f"{FIX_PYTHON}; touch own-{n}; {meet}")) for n in range(3)]
    wait_for(lambda: len(list(spy.iterdir())) == 3)
    (spy / "go").touch()

    assert [project.changed(finish(process)) for process in started] == [["calc.py", f"own-{n}"] for n in range(3)]
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_a_branch_in_the_way_of_every_delivery_is_found_before_any_call(project):
    project.git("branch", "loopwright")

    run = project.fix(FIX_PYTHON)

    assert run.code == 2 and "git branch -m loopwright" in run.err


def test_by_default_no_dot_folder_lies_above_a_worktree(project, user):
    where = user.spy / "where"

    run = project.fix(f"pwd > {where}; {FIX_PYTHON}", env={"LOOPWRIGHT_HOME": None})

    worktree = Path(where.read_text().strip())
    shutil.rmtree(worktree.parents[3])
    assert run["outcome"] == "verified"
    assert not any(part.startswith(".") for part in worktree.parts)
    assert (user.home / ".local/state/loopwright/journal.db").exists()
