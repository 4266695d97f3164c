import os

from loopwright.workspace.listing import SUBMODULE, Entry, Listing
from loopwright.workspace.repo import Repo

NAMES = ("a", "a.b", "a-b/c", "a0/b", "é", "\U0001f600", os.fsdecode(b"\xff"), "line\nbreak", "tab\tstop")


def by_git(repo, tree):
    lines = (line.split("\t", 1) for line in repo.git.names("ls-tree", "-r", "-z", tree))
    return {path: Entry(about[:6], about.split()[2]) for about, path in lines}


def test_a_listing_that_is_derived_from_another_says_what_git_says(project):
    repo = Repo(project.path)
    one, two, link = repo.store(b"1", "100644"), repo.store(b"2", "100755"), Entry(SUBMODULE, repo.resolve("HEAD"))
    empty = repo.git("mktree")
    first = repo.edited(empty, {**dict.fromkeys(NAMES, one), "lib": link, "gone": link})
    second = repo.edited(first, {"a": None, "a/b": one, "é": two, "gone": one, "new": link})

    for tree in (first, second, empty):
        for listing in (repo.files(tree), Listing.read(repo.git, tree)):
            expected = by_git(repo, tree)
            assert (dict(listing), len(listing)) == (expected, len(expected))
            assert set(listing.submodules()) == {path for path, entry in expected.items() if entry == link}
            assert not any(absent in listing for absent in ("", "a-b", "zz", "\ud800", "\U0010ffff"))


def test_a_tree_is_listed_after_git_has_dropped_the_one_read_before(project):
    repo = Repo(project.path)
    passing = repo.edited(repo.tree_of("HEAD"), {"draft": repo.store(b"x", "100644")})
    assert "draft" in repo.files(passing)
    project.git("prune", "--expire=now")

    head = repo.resolve("HEAD")
    assert dict(repo.files(head)) == by_git(repo, head)
