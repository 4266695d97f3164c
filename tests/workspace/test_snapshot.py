import sys

import pytest
from support.project import BUGGY_PYTHON, FIX_PYTHON, Project

pytestmark = pytest.mark.usefixtures("quick_check")


def belongings(project):
    """Every file of the checkout and of its git folder, but for the objects and refs that a run adds."""
    files = (path for path in project.path.rglob("*") if path.is_file())
    theirs = (path for path in files if not {"objects", "loopwright"} & set(path.relative_to(project.path).parts))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in theirs}


def in_base(project, run):
    return set(project.git("ls-tree", "-r", "--name-only", run["base"]).splitlines())


def test_a_dirty_checkout_is_taken_in_and_left_untouched(project):
    names = ("staged", "edited", "assumed", "skipped")
    project.commit(dict.fromkeys((*names, "gone", "assumed-gone"), "old"))
    project.write({"edited": "stashed"})
    project.git("stash")
    project.git("update-index", "--assume-unchanged", "assumed", "assumed-gone")
    project.git("update-index", "--skip-worktree", "skipped")
    project.write(dict.fromkeys((*names, "untracked"), "new"))
    project.git("add", "staged")
    project.sh("rm", "gone", "assumed-gone")
    before = belongings(project)

    run = project.fix(f"{FIX_PYTHON}; git stash; git stash pop; git checkout -b mine; git commit -am mine")

    assert run["outcome"] == "verified"
    assert belongings(project) == before
    assert {project.delivered(run, name) for name in (*names, "untracked")} == {"new"}
    assert not {"gone", "assumed-gone"} & in_base(project, run)
    assert project.changed(run) == ["calc.py"]
    assert project.git("rev-parse", f"{run['base']}^") == project.git("rev-parse", "HEAD")


def test_denied_files_reach_neither_the_snapshot_nor_the_objects(project):
    project.commit({".env.test": "committed"})
    project.write({"staged/.env": "staged", "intended/.env": ""})
    project.git("add", "staged/.env")
    project.git("add", "-N", "intended/.env")
    private = (".env", ".env.test", ".env-live", "live.env", "staged/.env", "intended/.env", "a/b.pem", "private/notes")
    project.write({**dict.fromkeys(private, "hunter2"), ".env.example": "KEY="})

    run = project.fix(FIX_PYTHON, "--deny", "private/")

    assert in_base(project, run) == {*BUGGY_PYTHON, ".env.test", ".env.example"}
    assert project.delivered(run, ".env.test") == "committed"
    assert project.git("hash-object", ".env") not in project.git("cat-file", "--batch-all-objects", "--batch-check")


def test_a_folder_that_became_a_link_is_taken_in_as_a_link(project):
    project.commit({"mine/a": "a", "agents/a": "a"})
    project.sh("sh", "-c", "mv mine moved && ln -s moved mine")

    run = project.fix(f"{FIX_PYTHON}; rm -r agents; ln -s moved agents")

    assert run["outcome"] == "verified", run.err
    assert (project.delivered(run, "mine"), project.delivered(run, "agents")) == ("moved", "moved")


def linked_worktree(project):
    project.git("worktree", "add", "-q", "../linked")
    return Project(project.user, project.user.root / "linked"), {}


def shallow_clone(project):
    project.commit({"more": "history"})
    project.git("clone", "-q", "--depth=1", project.path.as_uri(), "../shallow")
    return Project(project.user, project.user.root / "shallow"), {}


def sparse_checkout(project):
    project.commit({"far/away": "kept"})
    project.git("sparse-checkout", "set", "--sparse-index", "tests")
    return project, {}


def split_index(project):
    project.git("update-index", "--split-index")
    return project, {}


def subfolder(project):
    return project, {"cwd": "tests"}


def detached_head(project):
    project.git("checkout", "-q", "--detach")
    return project, {}


def no_identity(project):
    (project.user.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    return project, {}


def inherited_variables(project):
    other = project.user.project({"other": ""}, "other").path
    paths = {"DIR": ".git", "WORK_TREE": "", "INDEX_FILE": ".git/index", "OBJECT_DIRECTORY": ".git/objects"}
    return project, {"env": {f"GIT_{name}": str(other / path) for name, path in paths.items()}}


def sha256_objects(project):
    project.sh("sh", "-c", "rm -rf .git && git init -q --object-format=sha256")
    project.commit()
    return project, {}


def japanese_paths_with_a_venv(project):
    user = project.user
    project = user.project({**BUGGY_PYTHON, ".gitignore": ".venv/\n", "説明 書.txt": ""}, "私の 計算")
    project.sh(sys.executable, "-m", "venv", "--without-pip", ".venv")
    packages = next(project.path.glob(".venv/lib/*/site-packages"))
    (packages / "pytest.pth").write_text(f"{pytest.__path__[0]}/..\n")
    return project, {"env": {"LOOPWRIGHT_HOME": str(user.root / "状態 置き場")}}


@pytest.mark.parametrize(
    "arrange",
    [
        *(linked_worktree, shallow_clone, sparse_checkout, split_index, subfolder, detached_head),
        *(no_identity, inherited_variables, sha256_objects, japanese_paths_with_a_venv),
    ],
)
def test_a_fix_is_delivered_and_applied_with(project, arrange):
    project, how = arrange(project)
    project.write({"draft.txt": "uncommitted"})

    run = project.fix(f"git log --oneline && git status --short && {FIX_PYTHON}", "--apply", **how)

    assert (run.code, run["outcome"]) == (0, "verified"), run.err
    assert project.git("diff", "--name-only", "HEAD", run["branch"]).split() == ["calc.py", "draft.txt"]
    assert project.git("status", "--short").splitlines() == [" M calc.py", "?? draft.txt"]
    project.git("fsck", "--strict")


@pytest.fixture
def with_submodule(project):
    library = project.user.project({"five.py": "FIVE = 5\n"}, "library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.path), "lib")
    project.commit({"tests/test_lib.py": "from lib.five import FIVE\n\n\ndef test_five():\n    assert FIVE == 5\n"})
    return project


def test_checks_see_a_submodule_as_it_is_committed_and_say_so(with_submodule):
    with_submodule.write({"lib/five.py": "FIVE = 6\n"})

    run = with_submodule.fix(f"test -f lib/five.py && {FIX_PYTHON}", "--apply")

    assert (run.code, with_submodule.changed(run)) == (0, ["calc.py"])
    assert "uncommitted edits inside the submodule lib" in run.err
    assert (with_submodule.path / "lib/five.py").read_text() == "FIVE = 6\n"


@pytest.mark.parametrize("edit", ["rm -r lib", "cd lib; git init; git add .; git commit -m moved"])
def test_an_agent_cannot_move_or_drop_a_submodule(with_submodule, edit):
    run = with_submodule.fix(f"{FIX_PYTHON}; {edit}", "--attempts", "1")

    assert "lib is a submodule" in run.gate("policy")["detail"]


def test_it_works_inside_a_submodule(project):
    outer = project.user.project({"readme": ""}, "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(project.path), "calc")

    run = outer.fix(FIX_PYTHON, "--apply", cwd="calc")

    assert run.code == 0
    assert outer.git("-C", "calc", "status", "--short") == " M calc.py"
