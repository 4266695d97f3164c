"""`claude next` and `claude record`: the conversation is the maker, and no agent is called."""

import json
from pathlib import Path

from support.claude import scripted
from support.loops import loop_file
from support.project import QUICK_CHECK


def record(project, run, env, **answer):
    (file := project.user.spy / "answer.json").write_text(json.dumps(answer))
    return project.run("claude", "record", run, file, "--json", env=env)


def test_a_report_is_filed_only_once_it_is_recorded(project):
    project.commit({"TASKS.md": "- [ ] Mend add\n"})
    loop_file(project, "triage", "Sort these.", discover={"tasks": "TASKS.md"})
    with scripted() as model:
        work = project.run("claude", "next", "--json", env=model.env)["work"]
        assert "Sort these." in work["prompt"] and "Mend add" in work["prompt"] and not work["folder"]
        assert "report" in work["schema"]["required"]

        again = project.run("claude", "record", work["run"], '{"summary": "not a report"}', "--json", env=model.env)
        assert again["work"]["run"] == work["run"]

        done = record(project, work["run"], model.env, report="add is broken")
        assert (done.code, done["runs"][0]["outcome"], done["work"]) == (0, "reported", None)
        assert "Mend add" in (project.path / ".loops/STATE.md").read_text()
        assert "Nothing new" in project.run("claude", "next", "triage", env=model.env).out
        assert record(project, work["run"], model.env, report="twice").code == 2
    assert not model.requests


def test_a_change_is_judged_sent_back_and_delivered_but_never_merged(project):
    project.commit({"TASKS.md": "- [ ] Add sub\n", "calc.py": "def add(a, b):\n    return a + b\n"})
    keys = {"autonomy": "L3", "auto_merge": {"paths": ["*.py"]}, "checks": [QUICK_CHECK]}
    loop_file(project, "backlog", discover={"tasks": "TASKS.md"}, **keys)
    before = project.git("status", "--porcelain"), project.git("rev-parse", "main")
    with scripted() as model:
        work = project.run("claude", "next", "backlog", "--json", env=model.env)["work"]
        desk = Path(work["folder"])
        (desk / "calc.py").write_text("def add(a, b):\n    return a * b\n")
        assert (project.git("status", "--porcelain"), project.git("rev-parse", "main")) == before

        refused = record(project, work["run"], model.env, summary="done")["work"]
        assert "AssertionError: 6" in refused["prompt"] and "a * b" in (desk / "calc.py").read_text()

        (desk / "calc.py").write_text("def add(a, b):\n    return a + b\n")
        (desk / "sub.py").write_text("def sub(a, b):\n    return a - b\n")
        (run,) = record(project, work["run"], model.env, summary="added sub")["runs"]
    assert (run["outcome"], run["attempts"], project.changed(run)) == ("verified", 2, ["sub.py"])
    assert (project.git("status", "--porcelain"), project.git("rev-parse", "main")) == before
    assert not desk.exists() and str(desk) not in project.git("worktree", "list") and not model.requests
