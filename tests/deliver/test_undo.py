import pytest

from loopwright.core.errors import LoopwrightError
from loopwright.deliver import landing
from loopwright.deliver.apply import apply
from loopwright.workspace.repo import Repo

LINES = "one\ntwo\nthree\nfour\nfive\n"


@pytest.fixture
def moving(user, monkeypatch):
    """A checkout with work of its own, and a commit that edits, adds, and swaps files with folders."""
    for name in ("HOME", "LOOPWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    project = user.project(dict.fromkeys(("a", "file", "folder/inner", "mine", "z.large"), LINES))
    old = project.git("rev-parse", "HEAD")
    project.git("rm", "-rq", "file", "folder")
    project.commit(dict.fromkeys(("a", "added/new", "file/inner", "folder", "z.large"), LINES.replace("five", "5")))
    new = project.git("rev-parse", "HEAD")
    project.git("reset", "-q", "--hard", old)
    project.write({"mine": "staged\n"})
    project.git("add", "mine")
    return project, old, new


def state(project):
    files = (path for path in project.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_text() for path in files}, project.git("status", "--porcelain", "-uall")


def break_the_last_file(project):
    project.write({".git/info/attributes": "*.large filter=far\n"})
    for key, value in {"clean": "cat", "smudge": "false", "required": "true"}.items():
        project.git("config", f"filter.far.{key}", value)


def lock_the_branch(project):
    project.write({".git/refs/heads/main.lock": ""})


@pytest.mark.parametrize("spoil", [break_the_last_file, lock_the_branch])
def test_a_fast_forward_that_fails_half_way_leaves_the_checkout_as_it_was(moving, spoil):
    project, old, new = moving
    spoil(project)
    before = state(project)

    with pytest.raises(LoopwrightError, match=r"smudge|main\.lock"):
        landing.fast_forward(Repo(project.path), "main", old, new)

    assert state(project) == before


def test_so_does_an_apply_over_uncommitted_edits(moving):
    project, old, new = moving
    project.write({"z.large": LINES.replace("one", "my only copy")})
    break_the_last_file(project)
    before, repo = state(project), Repo(project.path)

    with pytest.raises(LoopwrightError, match="smudge"):
        apply(repo, old, repo.tree_of(new))

    assert state(project) == before and not list(project.path.glob(".git/loopwright-*"))
