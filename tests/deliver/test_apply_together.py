from support.items import ADD_CALLER, LINKED, RENAME, run_pass, scripted_loop


def test_changes_that_are_red_together_apply_nothing(user):
    project = user.project(LINKED)
    scripted_loop(project, {"rename": RENAME, "caller": ADD_CALLER}, parallel=2)
    refused = project.run("apply", *(run["run"] for run in run_pass(project).values()))
    assert (refused.code, project.git("status", "--short")) == (1, "") and "red together" in refused.err


def test_all_leaves_out_a_conflict_with_what_comes_after_it(user):
    project = user.project(LINKED)
    items = {
        "a": "echo a > a",
        "b": {"do": "echo b > a", "after": ["a"]},
        "clash": "echo theirs > notes.txt",
        "last": {"do": "echo z > z", "after": ["a", "clash"]},
        "free": "echo f > f",
    }
    scripted_loop(project, items, parallel=2)
    ids = {name: run["run"] for name, run in run_pass(project).items()}
    project.write({"notes.txt": "mine\n"})
    assert project.run("apply", ids["b"], "--json")["applied"] == ["a"]
    for written in (["f"], None):
        done = project.run("apply", "--all", "--json")
        assert {run["run"]: run.get("conflict") for run in done.json if run["applied"] != written or not written} == {
            ids["clash"]: "it conflicts in notes.txt",
            ids["last"]: f"it comes after {ids['clash']}",
        }
        assert done.code == 1
    again = project.run("apply", ids["a"], ids["b"])
    assert again.code == 0 and "Nothing is left" in again.out
    assert project.git("status", "--short").split() == ["M", "notes.txt", "??", "a", "??", "f"]
    assert [(project.path / name).read_text() for name in ("a", "notes.txt")] == ["b\n", "mine\n"]


def test_all_takes_only_the_newest_result_of_an_item_that_changed(user):
    project = user.project(LINKED)
    for word in ("stale", "fresh"):
        scripted_loop(project, {"a": f"echo {word} > a"})
        run_pass(project)
    assert (project.run("apply", "--all").code, (project.path / "a").read_text()) == (0, "fresh\n")
    assert "Nothing is left" in project.run("apply", "--all").out
