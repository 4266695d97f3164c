"""Two workers serve every test here. They reach Temporal over TLS, with an API key, and send spans to a collector."""

import asyncio
import base64
import json
import re
import time
from types import SimpleNamespace
from unittest import mock
from uuid import uuid4

import pytest
from engine.standing.crew import FILES, agent, calls, listing, outcomes, work_loop
from starlette.testclient import TestClient
from support import fleet
from support.github import GitHubServer
from support.history import as_user, typed
from support.items import ADD_CALLER, LINKED, RENAME
from support.loops import loop_file
from support.project import User, answer, finish, wait_for

import loopwright
from loopwright.journal.postgres import ONE_WRITER
from loopwright.mcp.server import build
from loopwright.web.guard import Keys
from loopwright.web.server import application
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

# The server ends the connection in the first transaction that stores a run, and in the first that settles a call.
CUT_TRANSACTIONS = """
    CREATE SEQUENCE cut_runs; CREATE SEQUENCE cut_providers;
    CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF nextval('cut_' || TG_TABLE_NAME) = CAST(TG_ARGV[0] AS INTEGER) THEN
            PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(5); END IF;
        RETURN NULL; END $$;
    CREATE TRIGGER cut AFTER INSERT ON runs EXECUTE FUNCTION cut(2);
    CREATE TRIGGER cut AFTER INSERT ON providers EXECUTE FUNCTION cut(1)"""


@pytest.fixture(scope="module")
def team(tmp_path_factory, postgres_server, temporal):
    user, url = User(tmp_path_factory.mktemp("team")), postgres_server.new_database()
    hosted = user.project(FILES, "hosted")
    with (
        fleet.behind_tls(temporal) as secured,
        fleet.collecting_spans() as (endpoint, spans),
        GitHubServer(hosted) as hub,
    ):
        user.env |= {"LOOPWRIGHT_DATABASE_URL": url, **secured}
        traced = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_BSP_SCHEDULE_DELAY": "300"}
        try:
            workers = fleet.start_workers(user, "ab", env=traced)
            yield SimpleNamespace(user=user, url=url, workers=workers, spans=spans, hosted=hosted, github=hub)
        finally:
            for process in user.started:
                process.kill()
                process.wait()


@pytest.fixture
def user(team):
    for file in team.user.spy.iterdir():
        file.unlink()
    return team.user


@pytest.fixture
def project(user):
    """While a test has it, `typed` runs a command there, in this process."""
    project = user.project(FILES | LINKED | {".gitignore": ""}, f"project-{uuid4().hex[:6]}")
    project.remote = fleet.add_remote(project)
    with as_user(project):
        yield project
        typed("stop", "--all")  # a test that fails must not keep the workers from the next


def push(project):
    project.commit()
    project.git("push", "-q")


def meeting(user):
    """Shell text that waits until both workers have an agent at work."""
    at = f"{user.spy}/at"
    return f"touch {at}-{fleet.Worker.NAME}; until [ -e {at}-a -a -e {at}-b ]; do sleep 0.1; done"


def held(user):
    return f"touch {user.spy}/at-{fleet.Worker.NAME}-$n; until [ -e {user.spy}/go ]; do sleep 0.1; done"


def by_item(said):
    return {run["title"].removeprefix("job-"): run for run in said.json}


def test_the_same_commands_show_and_steer_what_workers_did(team, user, project, temporal):
    peek = f"{{ env; cat /proc/$PPID/environ /proc/{team.workers[0].process.pid}/environ; }} >> {user.spy}/seen"
    ask = f"[ -e {user.spy}/told ] || {answer(blocked='Which one?')}"
    maker = agent(user, a=f"{peek}; {answer(cost_usd=0.25)}", ask=ask)
    granted = ["LOOPWRIGHT_DATABASE_URL", "TEMPORAL_API_KEY"]
    found = listing(project, "a", "ask", "b", b=["a"])
    work_loop(project, discover=found, maker=maker, parallel=2, env=granted, checks=[f"{peek}; true"])
    fleet.sql(team.url, CUT_TRANSACTIONS)

    passed = project.run("run", "--json")

    assert outcomes(passed) == {"a": "verified", "b": "verified", "ask": "blocked"}, passed.err
    assert fleet.sql(team.url, "SELECT r.last_value, p.last_value FROM cut_runs r, cut_providers p") == [(4, 4)]
    a, ask, b = (by_item(passed)[name] for name in ("a", "ask", "b"))
    assert project.git("-C", project.remote, "diff", "--name-only", "main", b["branch"]).split() == ["a", "b"]
    assert not list(user.state.glob("runs/*/calls"))

    assert [run["run"] for run in typed("inbox", "--json").json] == [ask["run"]]
    assert len(typed("status", "--json").json) == 3 and "work" in typed("status").out
    assert "Starting on the worker" in typed("logs", a["run"], "-f").out
    assert "$0.25" in typed("cost").out and "1 file" in typed("digest").out
    assert "+done" in typed("diff", a["run"]).out and "verified" in typed("show", b["run"]).out
    found = {each["topic"]: each for each in typed("doctor", "--json")["findings"]}
    assert "2 workers" in found["fleet"]["detail"] and found["journal"]["level"] == "ok"
    assert loopwright.Project().get(a["run"]).cost_usd == 0.25 and "+done" in loopwright.Project().diff(b["run"])
    told = asyncio.run(build(project.path, {}).call_tool("evidence", {"run": a["run"]}))
    assert "+done" in str(told.structured_content)
    keys, origin = Keys(), "http://127.0.0.1:7777"
    browser = TestClient(application(Repo(project.path), keys, 7777), origin + keys.home)
    browser.get(f"{origin}/?token={keys.token}")
    for page, text in {
        "": "job-a",
        "inbox": "job-ask",
        "runs": "job-b",
        "cost": "0.25",
        f"runs/{a['run']}": "done",
    }.items():
        assert text in browser.get(page).raise_for_status().text

    (user.spy / "told").touch()
    assert project.run("answer", ask["run"], "That one.", "--json")["outcome"] == "verified"
    assert not list(user.state.glob("runs/*/calls"))
    assert project.run("apply", b["run"]).code == 0 and (project.path / "a").exists()
    assert project.run("run", "--json").json == [] and sorted(calls(user)) == ["a", "ask", "ask", "b"]

    history = temporal.ask("workflow", "show", "--workflow-id", f"run-{a['run']}", "--output", "json").stdout
    payloads = {base64.b64decode(data) for data in re.findall(r'"data": *"(.*?)"', history)}
    assert payloads == {json.dumps(a["run"]).encode()} and "job-a" not in history and project.path.name not in history

    seen = (user.spy / "seen").read_text()
    logs = [
        file.read_text() for pattern in ("worker-*.log", "worker-*/runs/**/*.log") for file in user.root.glob(pattern)
    ]
    assert "LOOPWRIGHT_ROLE" in seen
    assert not [text for text in (seen, passed.err, *logs) if fleet.PASSWORD in text or fleet.API_KEY in text]

    def spans():
        def says(span):
            return {each.key: each.value.string_value for each in span.attributes}

        return {span.name: span for span in team.spans if says(span)["loopwright.run"] == b["run"]}

    wait_for(lambda: "run" in spans())
    traced = spans()
    assert traced.keys() == {"run", "prepare", "make", "call maker", "verify", "review", "deliver"}
    assert traced["call maker"].parent_span_id == traced["make"].span_id
    assert traced["make"].parent_span_id == traced["run"].span_id


def test_a_report_and_a_red_base_are_worked_on_and_a_secret_stays_with_its_worker(user, project):
    secret = "ghp_" + "a1B2" * 9
    loop_file(project, "look", autonomy="L1", maker=f"cmd:{answer(report='All is well.')}")
    leaks = f"cmd:case $LOOPWRIGHT_ATTEMPT in 1) echo {secret[:4]}''{secret[4:]} > key;; *) rm key;; esac; touch mended"
    work_loop(project, "green", discover="red", maker=leaks, checks=["test -e mended"])
    push(project)

    passed = project.run("run", "--json")

    runs = {run["loop"]: run for run in passed.json}
    assert runs.keys() == {"look", "green"}, passed.err
    assert (runs["look"]["outcome"], runs["look"]["report"]) == ("reported", "All is well.")
    assert (runs["green"]["outcome"], runs["green"]["attempts"]) == ("verified", 2), runs["green"]["reason"]
    everything = project.sh("sh", "-c", f"git -C {project.remote} cat-file --batch-all-objects --batch | strings")
    assert "mended" in everything and secret not in everything
    assert "not on this machine" in typed("diff", runs["green"]["run"], "--attempt", "1").err
    assert project.run("run", "green", "--json").json == []  # the mend still waits on its branch


def test_a_worker_keeps_its_work_while_the_remote_refuses_it_and_a_person_approves_it(team, user, project):
    project.commit({"tests/test_a.py": "def test_a():\n    assert 1\n"})
    push(project)
    refusals, hook = user.spy / "refusals", project.remote / "hooks/pre-receive"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\necho >> {refusals}; [ $(wc -l < {refusals}) -gt 3 ]")
    hook.chmod(0o755)
    maker = agent(user, "rm tests/test_a.py")
    work_loop(project, discover=listing(project, "a"), maker=maker, limits={"attempts": 1})

    (run,) = typed("run", "--json").json

    assert run["outcome"] == "needs_approval" and calls(user) == ["a"], run["reason"]
    assert [worker for worker in team.workers if f"{run['run']} stays here" in worker.log.read_text()]
    put = Remote.put

    def put_while_another_writes(*args):
        fleet.sql(team.url, ONE_WRITER)  # it would wait until the server ended a transaction that was open
        put(*args)

    with mock.patch.object(Remote, "put", put_while_another_writes):
        approved = typed("approve", run["run"], "--json")
    assert project.git("-C", project.remote, "show", f"{approved['branch']}:a") == "done"


def test_a_run_that_a_worker_cannot_begin_is_tried_again_and_temporal_is_not_told_why(team, project, temporal):
    work_loop(project, discover=listing(project, "a"), maker="cmd:touch a")
    project.git("-C", project.remote, "symbolic-ref", "HEAD", "refs/heads/none")
    command = project.start("run", "--json")
    wait_for(lambda: any("no default branch" in worker.log.read_text() for worker in team.workers))
    (run,) = typed("status", "--json").json

    def told():
        return temporal.ask("workflow", "describe", "--workflow-id", f"run-{run['run']}", "--output", "json").stdout

    failure = wait_for(lambda: "lastFailure" in (said := told()) and said)
    assert "LoopwrightError" in failure and "default branch" not in failure and project.path.name not in failure
    project.git("-C", project.remote, "symbolic-ref", "HEAD", "refs/heads/main")
    assert finish(command).json[0]["outcome"] == "verified"


def test_merges_of_two_workers_go_in_one_at_a_time(user, project):
    maker = agent(user, rename=f"{meeting(user)}; {RENAME}", call=f"{meeting(user)}; {ADD_CALLER}")
    merging = {"autonomy": "L3", "auto_merge": {"max_lines": 9}, "checks": ["! grep -rvxFf defined calls"]}
    work_loop(project, discover=listing(project, "rename", "call"), maker=maker, parallel=2, **merging)
    push(project)
    before = project.git("rev-parse", "main")

    first, second = sorted(project.run("run", "--json").json, key=lambda run: not run["merged"])

    assert project.git("-C", project.remote, "rev-list", f"{before}..main") == first["merged"]
    assert not second["merged"] and "red together" in second["reason"]
    assert project.git("rev-parse", "main") == before


def test_a_worker_opens_the_pull_request(team, user):
    work_loop(team.hosted, discover=listing(team.hosted, "a"), maker=agent(user), publish="pr")

    (run,) = team.hosted.run("run", "--json").json

    assert run["outcome"] == "verified" and len(team.github.sent("POST", "pulls")) == 1
    assert team.github.git("show", f"{run['branch']}:a") == "done"


def test_a_schedule_has_a_worker_make_passes_and_a_providers_pause_holds_for_all(user, project):
    limited = answer(usage_limit={"resets_at": time.time() + 3600})
    work_loop(project, discover=listing(project, "a", "b"), maker=agent(user, limited), schedule="2s")
    refused = typed("schedule", "install", "--to", "temporal")
    assert refused.code == 2 and ".loops/work.md is not pushed" in refused.err
    push(project)

    for _ in range(2):
        assert typed("schedule", "install", "--to", "temporal", "--json")["loops"] == ["work"]
    wait_for(lambda: calls(user))
    wait_for(lambda: "usage limit" in typed("schedule", "list", "--to", "temporal").out)

    assert typed("schedule", "remove", "--to", "temporal", "--json")["removed"]
    assert typed("schedule", "list", "--to", "temporal", "--json").json == []
    assert [run["outcome"] for run in typed("status", "--json").json] == ["limit"] and calls(user) == ["a"]


@pytest.mark.parametrize("cron", ["30 7 13 * 5", "0 9 */2 * 1", "15 8,20 * 3-11 sun"])
def test_temporal_fires_when_cron_would(project, cron):
    from loopwright.core import timing
    from loopwright.engine import temporal

    work_loop(project, maker="cmd:true", schedule=cron, timezone="Asia/Tokyo")
    push(project)
    now = time.time()
    typed("schedule", "install", "--to", "temporal")

    name = next(iter(typed("schedule", "install", "--to", "temporal", "--print", "--json")["files"]))
    times = temporal.ask(temporal.client().get_schedule_handle(name).describe()).info.next_action_times
    expected = timing.slots(cron, "Asia/Tokyo", now)
    assert len(times) == 10 and [at.timestamp() for at in times] == [next(expected) for _ in times]
    work_loop(project, maker="cmd:true", schedule="0 0 L * *")
    assert "install it again" in typed("schedule", "list", "--to", "temporal").out
    assert "no `L`" in typed("schedule", "install", "--to", "temporal").err
    typed("schedule", "remove", "work", "--to", "temporal")


@pytest.mark.parametrize(
    ("keys", "variables", "said"),
    [
        ({"state": "branch"}, {}, "`state: branch` has no use"),
        ({"maker": "python:json:dumps"}, {}, "a worker cannot run it"),
        ({}, {"TEMPORAL_API_KEY": "Another-Api-Key"}, "wrong key"),
        ({}, {"TEMPORAL_TLS_SERVER_CA_CERT_PATH": None}, "cannot be used"),
        ({}, {"LOOPWRIGHT_DATABASE_URL": "app:Unsaid-Passw0rd"}, "is no address"),
        ({}, {"LOOPWRIGHT_DATABASE_URL": "postgresql://127.0.0.1:Unsaid/Passw0rd@127.0.0.1"}, "%2F for a /"),
    ],
)
def test_what_a_fleet_cannot_do_is_refused_before_any_call(user, project, keys, variables, said):
    work_loop(project, **{"maker": agent(user)} | keys)

    refused = project.run("run", "work", env=variables)

    assert refused.code and said in refused.err + refused.out and not calls(user)
    assert not re.search("Another-Api-Key|Unsaid", refused.err + refused.out)


def test_stop_ends_running_and_queued_runs_and_their_pass(user, project):
    work_loop(project, discover=listing(project, "a", "b", "c", "d"), maker=agent(user, held(user)), parallel=3)
    command = project.start("run", "--json")
    wait_for(lambda: len(calls(user)) == 2 and len(typed("status", "--json").json) == 3)
    (queued,) = (run for name, run in by_item(typed("status", "--json")).items() if name not in calls(user))
    assert queued["outcome"] is None

    assert {run["outcome"] for run in typed("stop", "--all", "--json").json} == {"interrupted"}

    assert outcomes(finish(command)) == dict.fromkeys("abc", "interrupted") and len(calls(user)) == 2
    assert "+done" in typed("diff", by_item(typed("status", "--json"))["a"]["run"]).out


def test_a_signal_drains_a_worker_and_a_second_hands_its_run_to_another(team, user, project):
    """It ends the workers, so it comes last."""
    kept = f"[ -e begun ] && touch went-on; touch begun; {held(user)}"
    work_loop(project, discover=listing(project, "x"), maker=agent(user, kept))
    command = project.start("run", "--json")
    wait_for(lambda: list(user.spy.glob("at-*")))
    first, second = sorted(team.workers, key=lambda worker: not (user.spy / f"at-{worker.name}-x").exists())

    first.signal()
    first.wait_until("Draining").signal()
    first.wait_for_end()
    wait_for((user.spy / f"at-{second.name}-x").exists)
    second.signal()
    second.wait_until("Draining")
    (user.spy / "go").touch()
    second.wait_for_end()

    (run,) = finish(command).json
    assert run["outcome"] == "verified" and calls(user) == ["x", "x"]
    assert "went-on" in project.git("-C", project.remote, "ls-tree", run["branch"])
