"""Installed environments are kept for later, within bounds."""

import os

import pytest

from loopwright.workspace.environments import store


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPWRIGHT_HOME", str(tmp_path / "state"))
    (root := tmp_path / "venv").mkdir()
    (root / "package").write_bytes(os.urandom(2**20))
    return root


def kept(root):
    return sorted(entry.name for entry in root.parent.glob("state/environments/*/"))


def test_a_fetched_copy_is_its_own_and_says_what_moved(root, tmp_path):
    store.put("key", [root], [tmp_path / "old"])

    for copy in (tmp_path / "first", tmp_path / "second"):
        assert store.fetch("key", [copy], [tmp_path / "new"]) == {tmp_path / "old": tmp_path / "new"}
        assert (copy / "package").read_bytes() == (root / "package").read_bytes()
        (copy / "package").write_text("edited")
    assert store.fetch("other", [root], []) is None


@pytest.mark.parametrize(("bound", "value"), [("MOST_ENTRIES", 2), ("MOST_BYTES", 2.5 * 2**20)])
def test_the_least_recently_used_goes_first(root, monkeypatch, bound, value):
    monkeypatch.setattr(store, bound, value)
    for age, key in enumerate("ab"):
        store.put(key, [root], [])
        os.utime(root.parent / "state/environments" / key / "about.json", (age, age))
    store.fetch("a", [root], [])

    store.put("c", [root], [])

    assert kept(root) == ["a", "c"]


def test_one_that_is_too_large_is_not_kept(root, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 1000)

    store.put("a", [root], [])

    assert kept(root) == []


@pytest.mark.parametrize("about", [None, "", "{}"])
def test_what_a_crash_left_is_replaced(root, about):
    (entry := root.parent / "state/environments/a").mkdir(parents=True)
    if about is not None:
        (entry / "about.json").write_text(about)
    assert store.fetch("a", [root], []) is None

    store.put("a", [root], [])

    assert store.fetch("a", [root], []) == {}
