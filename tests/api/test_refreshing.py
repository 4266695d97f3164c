import os
import time

import psutil
import pytest
from starlette.testclient import TestClient
from support.history import add_run, as_user, typed
from support.loops import loop_file
from support.machines import with_remote
from support.project import wait_for

from loopwright import Project
from loopwright.api import refreshing, syncing
from loopwright.core.records import Outcome
from loopwright.journal.shelf import Shelf
from loopwright.mcp.server import Tools
from loopwright.web.guard import Keys
from loopwright.web.server import application
from loopwright.workspace.repo import Repo


def test_a_view_goes_on_without_the_remote_and_is_no_look(project, monkeypatch):
    monkeypatch.setattr(refreshing, "PATIENCE", 600)
    loop_file(project, "work", state="branch")
    project.git("remote", "add", "origin", str(project.user.root / "gone.git"))
    with as_user(project) as journal:
        add_run(journal, project.path, "a", time.time() - 5)
        keys = Keys()
        page = TestClient(application(Repo(project.path), keys, 80), "http://127.0.0.1").get(
            "/digest", params={"token": keys.token}
        )
        assert "runs may be missing" in page.text and "I am caught up" not in page.text
        digest = typed("digest", "--json")
        assert digest["outcomes"] == {"verified": 1} and "cannot be reached" in digest.err
        assert Shelf(journal, str(project.path)).looks() is None

        hung = ["sleep", f"600.{time.time_ns()}"]
        project.git("config", "remote.origin.uploadpack", f"{' '.join(hung)} #")
        monkeypatch.setattr(refreshing, "PATIENCE", 0.5)
        status = typed("status", "--json")
    assert (status.code, status[0]["run"]) == (0, "a") and "was not read in 0.5 s" in status.err
    wait_for(lambda: hung not in [each.info["cmdline"] for each in psutil.process_iter(["cmdline"])])


def test_python_and_mcp_read_another_machines_runs_and_warn_when_they_cannot(project, monkeypatch):
    monkeypatch.setattr(refreshing, "PATIENCE", 600)
    loop_file(project, "work", state="branch")
    with_remote(project)
    with as_user(project) as journal:
        asks = {"loop": "work", "item": "one", "outcome": Outcome.BLOCKED, "base": project.git("rev-parse", "HEAD")}
        add_run(journal, project.path, "k3f9", time.time() - 5, **asks)
        syncing.sync(project.path)
        api, tools = Project(project.path), Tools(project.path, {})
        reads = [
            lambda: api.inbox()[0].id,
            lambda: api.runs()[0].id,
            lambda: api.get("k3f9").id,
            lambda: tools.inbox()["runs"][0]["run"],
            lambda: tools.status()["runs"][0]["run"],
            lambda: tools.evidence("k3f9")["run"],
        ]
        for number, read in enumerate(reads):
            os.environ["LOOPWRIGHT_HOME"] = str(project.user.root / f"machine-{number}")
            assert read() == "k3f9"

        project.git("remote", "set-url", "origin", str(project.user.root / "gone.git"))
        with pytest.warns(RuntimeWarning, match="runs may be missing"):
            assert len(api.inbox()) == 1
        assert "runs may be missing" in tools.status("k3f9")["untrusted"]["warning"]
