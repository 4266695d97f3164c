"""Idle slots and overgrown caches go. Work never does."""

import os

import pytest
from support.project import FIX_PYTHON

from loopwright.core.locks import try_lock
from loopwright.workspace import housekeeping
from loopwright.workspace.pool import Slot
from loopwright.workspace.repo import Repo


def make_slot(user, name, *files, idle=True):
    folder = user.state / "repos" / name / "0"
    for path in ("tidied", *files):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    if idle:
        os.utime(folder / "tidied", (0, 0))
    return folder


def test_a_run_removes_only_slots_that_are_idle_and_owe_nothing(project, user):
    idle = make_slot(user, "idle", "gate/tree/file", "../install-cache/file")
    held = make_slot(user, "held")
    others = [held, make_slot(user, "recent", idle=False), make_slot(user, "crashed", "maker.unsaved")]

    with try_lock(held.with_name("0.lock")):
        assert project.fix(FIX_PYTHON)["outcome"] == "verified"

    assert not idle.exists() and not idle.with_name("install-cache").exists()
    assert all(folder.exists() for folder in others)


@pytest.fixture
def slot(project, user, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(user.state))
    monkeypatch.setattr(housekeeping, "LARGEST_CACHE", 2**19)
    return Slot(Repo(project.path), 0)


def fill(folder, size):
    folder.mkdir(parents=True)
    (folder / "file").write_bytes(os.urandom(size))
    return folder


def test_a_cache_is_emptied_once_it_is_too_large(slot):
    large, small = fill(slot.folder / "gate/cache", 2**20), fill(slot.folder / "maker/cache", 10)

    housekeeping.tidy(slot)

    assert (large.exists(), small.exists()) == (False, True)


def test_a_link_in_a_worktree_does_not_lead_it_to_the_users_files(slot, user):
    theirs = fill(user.home / "project/target", 2**20)
    (slot.folder / "maker/tree").mkdir(parents=True)
    (slot.folder / "maker/tree/calc").symlink_to(theirs.parent)

    housekeeping.tidy(slot)

    assert theirs.exists()
