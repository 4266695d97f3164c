"""What needs the shared journal, and no Temporal."""

import math
import time

import psycopg
import pytest
from engine.standing.crew import FILES, agent, calls, listing, work_loop
from support import fleet
from support.history import add_run, as_user, typed
from support.project import answer, wait_for

from loopwright.agents.base import Action
from loopwright.api import fleet_jobs
from loopwright.core.errors import ConflictError
from loopwright.core.home import run_folder
from loopwright.deliver.landing import RemoteBase
from loopwright.engine import closing, ownership
from loopwright.engine.session import ASK_FLEET_EVERY, SAVE_CLOCK_EVERY, Session
from loopwright.engine.watcher import Watcher
from loopwright.journal import leases, postgres, remotes, retention
from loopwright.journal.ledger import Call
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import StopScope
from loopwright.workspace.repo import Repo


@pytest.fixture
def url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture
def project(user, url):
    project = user.project(FILES)
    project.remote = fleet.add_remote(project)
    user.env["LOOPWRIGHT_DATABASE_URL"] = url
    return project


def test_a_journal_that_stalls_does_not_keep_the_runner_from_metering_its_agent(project, url):
    class Transcript:
        def poll(self):
            return [Action("1", "Bash", "make")]

    with as_user(project) as journal:
        run = add_run(journal, "r", "k3f9", 1, outcome=None)
        with Session(journal, Repo(project.path), run, Watcher()) as session:
            assert not session.should_stop()
            with psycopg.connect(url) as stalling:
                stalling.execute("LOCK TABLE runs, events")
                time.sleep(ASK_FLEET_EVERY)
                run.seconds -= SAVE_CLOCK_EVERY

                assert not session.should_stop()
                closing.audit(session, Call(run.id, 1, "maker", "", 1, "codex"), Transcript())

            journal.request_stop(run.id, StopScope.RUN)
            wait_for(session.should_stop)
        assert [event.text for event in journal.events(run.id)] == ["Bash make"]


def test_a_pass_that_temporal_hands_out_again_is_not_made_again_and_one_that_fails_says_so(user, project):
    work_loop(project, maker=agent(user))
    project.commit()
    project.git("push", "-q")
    with as_user(project) as journal:
        key, due = str(project.remote), time.time()
        remote_id = remotes.register(journal.database, key, key)

        for _ in range(2):
            assert fleet_jobs.run_pass(remote_id, "work", Watcher(), tried_since=due) is None

        assert calls(user) == ["none"]
        project.remote.rename(user.root / "gone")
        with pytest.raises(Exception, match="ls-remote"):
            fleet_jobs.run_pass(remote_id, "work", Watcher(), None)
        assert "A worker failed" in LoopBook(journal.database, key, "work").state().last_note


def test_a_copied_run_goes_on_only_where_its_work_is(user, project, url):
    ask = f"[ -e asked ] || {answer(blocked='Which one?')}; touch asked"
    work_loop(project, discover=listing(project, "a"), maker=agent(user, ask))
    (run,) = project.run("run", "--json", env={"LOOPWRIGHT_DATABASE_URL": None}).json
    project.git("clone", "-q", project.remote, "../other")
    with as_user(project):
        typed("journal", "copy")

    refused = project.run("answer", run["run"], "That one.", cwd="../other")

    assert refused.code and "still on the machine whose journal was copied" in refused.err
    assert project.run("answer", run["run"], "That one.", "--json")["outcome"] == "verified"


def test_an_outage_takes_no_lease_from_its_holder(project, url, monkeypatch):
    monkeypatch.setattr(leases, "LASTS", "FALSE")  # as after a recovery that took longer than a lease lasts
    monkeypatch.setattr(leases, "SECONDS", 3600)
    monkeypatch.setattr(postgres, "broke_at", -math.inf)
    with as_user(project):
        fleet.sql(url, "INSERT INTO leases VALUES ('k3f9', 1, 1)")
        assert not ownership.is_live("k3f9")
        others = "datname = current_database() AND pid != pg_backend_pid()"
        fleet.sql(url, f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE {others}")

        with ownership.claim("k3f9") as won:
            assert not won and ownership.is_live("k3f9")


def test_a_fix_of_another_machine_can_be_stopped_and_not_decided(project):
    with as_user(project) as journal:
        theirs = {"base": project.git("rev-parse", "HEAD"), "tree": "1" * 40}
        add_run(journal, project.remote, "held", 1, outcome="needs_approval", **theirs)
        add_run(journal, project.remote, "busy", 1, outcome=None, **theirs)

        assert "stayed on the machine that made it" in typed("approve", "held").err
        assert journal.run("held").outcome == "needs_approval"
        assert not typed("stop", "--all").err and journal.stop_requested("busy")


def test_a_database_of_another_program_is_left_as_it_is(project, url):
    fleet.sql(url, "CREATE TABLE items (price INTEGER)")

    refused = project.run("status")

    assert refused.code and "not a journal" in refused.err
    assert fleet.sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("items",)]


def test_a_merge_does_not_bring_back_what_a_person_took_off_the_base(project):
    project.commit({"secret": "1"})
    project.git("push", "-q")
    with as_user(project):
        base = RemoteBase(Repo(project.path), "main")
        project.git("push", "-qf", "origin", "HEAD^:main")
        project.commit({"work": "1"})

        with pytest.raises(ConflictError):
            base.move(base.tip(), project.git("rev-parse", "HEAD"))

    assert "secret" not in project.git("-C", project.remote, "ls-tree", "main")


def test_an_agents_mcp_server_is_not_given_the_journals_address(project):
    servers = {"db": {"command": "true", "env": {"URL": "${LOOPWRIGHT_DATABASE_URL}"}}}
    work_loop(project, maker="cmd:true", mcp=servers)

    refused = project.run("run", "--json")

    assert "may not have $LOOPWRIGHT_DATABASE_URL" in refused.out + refused.err


def test_a_worker_drops_the_folders_of_runs_that_the_journal_has_pruned_and_no_others(project):
    with as_user(project) as journal:
        for name in ("pruned", "claimed", "kept"):
            add_run(journal, "r", name, 1)
        add_run(journal, "r", "unended", 1, outcome=None)
        add_run(journal, "r", "young", time.time())
        retention.forget_events(journal.database, ["pruned", "claimed", "young"])
        stay = ["claimed", "kept", "unended", "unknown", "young"]
        for name in ("pruned", *stay):
            (run_folder(name) / "calls").mkdir(parents=True)

        with ownership.claim("claimed"):
            fleet_jobs.drop_pruned_folders(Watcher())

        assert sorted(folder.name for folder in run_folder("kept").parent.iterdir()) == stay
