import sqlite3

import pytest
from engine.scenes import held, hold, release
from support.items import ADD_CALLER, LINKED, RENAME, run_pass, scripted_loop
from support.project import finish, wait_for

from loopwright.core.errors import ConflictError
from loopwright.core.loop import AutoMerge
from loopwright.deliver import landing
from loopwright.workspace.repo import Repo

L3 = {"autonomy": "L3", "auto_merge": {"max_lines": 5}}


def test_changes_land_one_at_a_time_and_only_while_green_together(user):
    project = user.project(LINKED)
    project.write({"notes.txt": "my edit\n"})
    scripts = {"rename": RENAME, "caller": ADD_CALLER, "rival": "echo other > defined", "free": "echo x > free"}
    items = {name: f"{script}; {hold(user, name)}" for name, script in scripts.items()}
    after_rename = f"; until [ -e {user.spy}/landed ]; do sleep 0.1; done"
    scripted_loop(project, {n: s + after_rename * (n != "rename") for n, s in items.items()}, parallel=4, **L3)
    runner = project.start("run", "--json")
    for name in items:
        held(user, name)
    release(user)
    wait_for(lambda: (project.path / "defined").exists() and project.git("show", "main:defined") == "new")
    (user.spy / "landed").touch()
    runs = {run["title"]: run for run in finish(runner).json}
    assert {name for name, run in runs.items() if run["merged"]} == {"rename", "free"}
    assert "red together" in runs["caller"]["reason"] and "conflicts" in runs["rival"]["reason"]
    assert project.changed(runs["caller"]) == ["calls/added"]
    assert (project.git("rev-list", "--count", "main"), project.git("status", "--short")) == ("3", " M notes.txt")


def test_a_merge_lands_once_across_a_crash_and_a_revert_lowers_the_loop(user):
    project = user.project(LINKED)
    scripted_loop(project, {"a": "echo a > a"}, **L3)
    run = run_pass(project)["a"]
    with sqlite3.connect(user.state / "journal.db") as journal:  # as if it died before saving
        journal.execute("UPDATE runs SET phase = 'deliver', outcome = NULL, merged = NULL")
    journal.close()
    assert project.run("resume", "--json")[0]["merged"] == run["merged"] == project.git("rev-parse", "main")
    project.git("revert", "--no-edit", "HEAD")
    scripted_loop(project, {"b": "echo b > b"}, **L3)
    assert "was reverted" in run_pass(project)["b"]["reason"] and not (project.path / "b").exists()
    project.run("enable", "work")
    scripted_loop(project, {"c": "echo c > c"}, **L3)
    assert run_pass(project)["c"]["merged"] == project.git("rev-parse", "main")


@pytest.mark.parametrize("why", ["now L2", "disabled", "auto_merge.paths"])
def test_leave_that_is_taken_back_during_a_run_is_gone(user, why):
    project, items = user.project(LINKED), {"a": f"echo a > a; {hold(user)}"}
    scripted_loop(project, items, **L3)
    runner = project.start("run", "--json")
    held(user)
    if why == "disabled":
        project.run("disable", "work")
    else:
        scripted_loop(project, items, **({} if why == "now L2" else L3 | {"auto_merge": {"paths": ["docs/"]}}))
    release(user)
    run = finish(runner)[0]
    assert why in run["reason"] and project.changed(run) == ["a"] and not (project.path / "a").exists()


def test_work_starts_from_the_remote_and_any_title_names_a_branch(user):
    project = user.project(LINKED)
    project.git("init", "-q", "--bare", "-b", "main", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.git("push", "-qu", "origin", "main")
    project.commit({"theirs": "x"})
    project.git("push", "-q", str(user.root / "remote.git"), "main")
    remote = project.git("rev-parse", "main")
    project.git("reset", "-q", "--hard", "HEAD^")
    project.commit({"private": "x"})
    local = project.git("rev-parse", "main")
    titles = ["ログインを直す", "検索を速くする", "🦉", "x" * 300, "Fix it", "fix it"]
    items = dict.fromkeys(titles, "echo a > a")
    scripted_loop(project, items, parallel=2, **L3)
    runs = run_pass(project).values()
    assert {run["title"] for run in runs} == set(titles) and len({run["branch"].lower() for run in runs}) == 6
    assert all(run["base"] == remote and project.changed(run) == ["a"] and "diverged" in run["reason"] for run in runs)
    assert project.git("rev-parse", "main") == local


@pytest.mark.parametrize(("path", "mine"), [("notes.txt", "edited"), ("notes.txt", None), ("new.log", "ignored")])
def test_a_fast_forward_loses_nothing_of_the_checkout(user, monkeypatch, path, mine):
    monkeypatch.setenv("HOME", str(user.home))
    project = user.project(LINKED)
    old = project.git("rev-parse", "HEAD")
    project.write({path: "theirs"})
    project.git("add", "-f", path)
    project.commit()
    new, file = project.git("rev-parse", "HEAD"), project.path / path
    project.git("reset", "-q", "--hard", old)
    file.write_text(mine) if mine else file.unlink()
    with pytest.raises(ConflictError, match=path):
        landing.fast_forward(Repo(project.path), "main", old, new)
    assert (project.git("rev-parse", "main"), file.read_text() if file.exists() else None) == (old, mine)


def test_auto_merge_counts_lines_and_matches_fields(user, monkeypatch):
    monkeypatch.setenv("HOME", str(user.home))
    project = user.project(LINKED)
    project.commit({"notes.txt": "two\n"})

    def objection(**rules):
        return landing.objection(Repo(project.path), AutoMerge(**rules), "HEAD^", "HEAD", {"bump": "minor"})

    assert objection(paths=("*.txt",), max_lines=2, when={"bump": ["patch", "minor"]}) is None
    assert "max_lines" in objection(max_lines=1) and "when" in objection(when={"bump": "patch"})
