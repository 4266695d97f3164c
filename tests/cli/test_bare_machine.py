import shutil

from support.loops import loop_file


def test_a_task_is_done_with_no_coreutils_and_shown_on_a_cp1252_terminal(user):
    title = 'Mend `touch pwned` and "$(touch pwned)", it\'s ログイン'
    project = user.project({"TASKS.md": f"- [ ] {title}\n"}, name="my repo")
    (tools := user.root / "tools").mkdir()
    (tools / "git").symlink_to(shutil.which("git", path=user.env["PATH"]))
    keys = {"autonomy": "L2", "discover": {"tasks": "TASKS.md"}, "checks": ["test ! -e pwned"]}
    loop_file(project, "work", maker="cmd:echo done > result", **keys)
    env = {"PATH": str(tools), "PYTHONIOENCODING": "cp1252", "LANG": "C"}

    out, err = (process := project.start("run", env=env)).communicate()

    [run] = [run for run in project.run("status", "--json").json if run["title"] == title]
    assert (process.returncode, run["outcome"], project.changed(run)) == (0, "verified", ["result"]), err
    assert "\\u30ed" in out + err and not list(user.root.rglob("pwned"))
