"""Each way in which the real Claude Code ends a call, and what the run makes of it."""

import signal
import socket
import time

import psutil
import pytest
from support.claude import DONE, FIXES, bash, charges, fix, says, scripted, shown
from support.messages_api import error, text
from support.project import FIX_PYTHON, finish, wait_for

pytestmark = pytest.mark.usefixtures("quick_check")


NO_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "0"}
SUBSCRIBER = {"ANTHROPIC_API_KEY": None, "CLAUDE_CODE_OAUTH_TOKEN": "dummy-oauth-token"}
STALL = DONE | {"stall": "stream"}
RESPONSE = 0.003
"""Sonnet's price for the mock's usual 1,000 tokens in and 100 out."""


def window(status, claim, resets):
    fields = {"status": status, "reset": resets, "representative-claim": claim, "overage-status": "rejected"}
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in fields.items()}


@pytest.mark.parametrize(
    ("step", "env", "outcome", "words"),
    [
        pytest.param(error(401, "bad key"), NO_RETRIES, "error", "claude auth login", id="401"),
        pytest.param(error(403, "not for you"), NO_RETRIES, "error", "not for you", id="403"),
        pytest.param(error(404, "model: nope"), NO_RETRIES, "error", "claude:MODEL", id="404"),
        pytest.param(error(429, "slow down"), NO_RETRIES, "limit", "no reset time", id="429"),
        pytest.param(error(529, "Overloaded"), NO_RETRIES, "error", "Overloaded", id="529"),
        pytest.param(error(500, "it broke"), NO_RETRIES, "error", "it broke", id="500"),
        pytest.param(
            error(400, "prompt is too long: 300000 tokens > 200000 maximum"), {}, "error", "too long", id="long"
        ),
        pytest.param(error(400, "Your credit balance is too low"), {}, "error", "Add credit", id="credit"),
        pytest.param(DONE, {"ANTHROPIC_API_KEY": None}, "error", "claude auth login", id="no-login"),
    ],
)
def test_a_provider_failure_costs_no_attempt_and_no_money(project, step, env, outcome, words):
    run, _ = fix(project, maker=[step], env=env)

    assert (run["outcome"], run["attempts"], run["next"]) == (outcome, 0, f"loopwright resume {run['run']}")
    assert words in run["reason"] and "success" not in run["reason"]
    assert charges(project, run) == [("reported", 0)]


def test_a_refused_connection_costs_no_attempt_and_no_money(project):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        run, _ = fix(project, env=NO_RETRIES | {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}"})

    assert (run["outcome"], run["attempts"], run["cost_usd"]) == ("error", 0, 0)
    assert "Connection refused" in run["reason"]


def test_a_refused_login_is_not_retried_for_minutes(project):
    run, model = fix(project, maker=[error(401, "bad key")])

    assert (run.code, run["attempts"], run["cost_usd"]) == (5, 0, 0)
    assert "401" in run["reason"] and "claude auth login" in run["reason"]
    assert len(model.requests) < 7  # left alone, Claude Code sends 11


def test_a_passing_fault_is_retried_within_the_call(project):
    run, _ = fix(project, "--reviewer", "none", maker=[error(401), error(529), *FIXES])

    assert (run["outcome"], charges(project, run)) == ("verified", [("reported", 2 * RESPONSE)])


def test_a_prompt_that_is_too_long_to_send_is_refused_before_any_call(project):
    project.commit(
        {".loops/defaults.yaml": "maker: {agent: claude, prompt: long.md}", "long.md": "many words " * 600_000}
    )

    run, model = fix(project)

    assert (run.code, model.requests) == (2, [])
    assert "long.md" in run["reason"]


@pytest.mark.parametrize("stop_reason", ["max_tokens", "refusal"])
def test_a_model_that_cannot_answer_is_an_error_and_is_paid_for(project, stop_reason):
    run, model = fix(project, maker=[text("I") | {"stop_reason": stop_reason}])

    assert (run["outcome"], run["attempts"]) == ("error", 0)
    assert run["cost_usd"] == pytest.approx(len(model.requests) * RESPONSE)


@pytest.mark.parametrize(("claim", "hours"), [("five_hour", 2), ("seven_day", 100)])
def test_a_subscription_limit_keeps_the_work_and_says_when_it_resets(project, claim, hours):
    resets = int(time.time()) + hours * 3600
    with scripted([bash(FIX_PYTHON), error(429, headers=window("rejected", claim, resets)), DONE]) as model:
        run = project.fix(env=model.env | SUBSCRIBER)
        (resumed,) = project.run("resume", run["run"], "--json", env=model.env | SUBSCRIBER).json

    assert (run.code, run["attempts"], run["resets_at"], run["cost_usd"]) == (4, 0, resets, RESPONSE)
    assert "Work can go on at" in run["reason"]
    assert (resumed["outcome"], resumed["attempts"]) == ("verified", 1)


def test_a_limit_during_the_review_does_not_repeat_the_maker(project):
    with scripted(reviewer=[error(429), says(verdict="approve", findings=[])]) as model:
        run = project.fix(env=model.env | NO_RETRIES)
        (resumed,) = project.run("resume", run["run"], "--json", env=model.env).json

    assert (run["outcome"], resumed["outcome"], len(model.asked["maker"])) == ("limit", "verified", 2)


def test_talk_of_a_limit_is_not_a_limit(project):
    event = '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":4000000000}}'
    warned = {"headers": window("allowed_warning", "five_hour", int(time.time()) + 3600)}
    maker = [bash(f"echo '{event}'; {FIX_PYTHON}") | warned, text("You've hit your limit · resets 2pm (UTC)")]

    run, _ = fix(project, maker=maker, env=SUBSCRIBER)

    assert (run["outcome"], run["resets_at"]) == ("verified", None)


def test_the_turn_cap_ends_a_call_and_its_work_is_judged(project):
    run, model = fix(project, "--turns", "3", maker=[bash(FIX_PYTHON)])

    assert (run["outcome"], len(model.asked["maker"])) == ("verified", 3)
    assert "turn limit" in shown(project, run)["history"][0]["note"]


def test_the_money_cap_ends_a_call_within_one_response(project):
    run, model = fix(project, "--usd", "0.01", maker=[bash("true")])

    assert (run.code, run["attempts"], len(model.requests)) == (4, 0, 3)
    assert charges(project, run) == [("reported", 0.009)]  # the maker's share is $0.008
    assert "--usd" in run["next"]


def test_answers_that_never_fit_the_schema_are_no_verdict(project):
    run, _ = fix(project, reviewer=[says(verdict="fine")])

    assert (run["outcome"], run["branch"]) == ("error", None)
    assert "did not fit the schema" in run["reason"]


def test_a_stalled_stream_is_ended_and_the_work_before_it_is_judged(project):
    run, _ = fix(project, "--idle", "8s", "--reviewer", "none", maker=[bash(FIX_PYTHON), STALL])

    assert run["outcome"] == "verified"
    assert "did not answer" in shown(project, run)["history"][0]["note"]
    assert charges(project, run) == [("streamed", 0.00501)]  # with the input of the stalled response


def test_a_response_that_is_cut_off_is_charged_for_the_text_that_came(project):
    run, _ = fix(project, "--idle", "8s", maker=[text("abc" * 10_000) | {"stall": "end"}])

    assert (run["outcome"], run["attempts"], charges(project, run)) == ("error", 0, [("streamed", 0.102)])


def test_a_silent_tool_costs_the_attempt(project):
    run, _ = fix(project, "--idle", "8s", "--attempts", "1", maker=[bash("tail -f /dev/null")])

    assert (run["outcome"], run["attempts"]) == ("failed", 1)
    assert "printed nothing" in shown(project, run)["history"][0]["note"]


def test_a_provider_that_never_answers_costs_no_attempt(project):
    run, _ = fix(project, "--idle", "8s", "--attempts", "1", maker=[DONE | {"stall": "headers"}])

    assert (run["outcome"], run["attempts"]) == ("error", 0)
    assert "did not answer" in run["reason"]


def signalled(project, number, *flags, maker=None):
    """Signal Claude Code itself, while its Bash tool runs."""
    ready = project.user.spy / "ready"
    with scripted([*(maker or []), bash(f"touch {ready}; sleep 100")]) as model:
        process = project.start(*project.fix_args(None, *flags), env=model.env)
        wait_for(ready.exists)
        started = psutil.Process(process.pid).children(recursive=True)
        next(child for child in started if child.name() == "claude").send_signal(number)
        run = finish(process)
    assert not [child for child in started if child.is_running()]
    return run


@pytest.mark.parametrize(
    ("number", "basis"), [(signal.SIGINT, "reported"), (signal.SIGTERM, "streamed"), (signal.SIGKILL, "streamed")]
)
def test_a_killed_call_is_charged_for_what_it_used(project, number, basis):
    run = signalled(project, number, maker=[bash("true")])

    assert (run["outcome"], run["attempts"]) == ("error", 0)
    assert charges(project, run) == [(basis, 2 * RESPONSE)]


def test_a_killed_call_of_an_unknown_model_is_charged_its_reservation(project):
    run = signalled(project, signal.SIGKILL, "--maker", "claude:house-model", maker=[bash("true")])

    assert charges(project, run) == [("reservation", 4)]


def test_a_finished_call_of_an_unknown_model_is_not_free(project):
    run, _ = fix(project, "--maker", "claude:house-model", "--reviewer", "none")

    assert run["outcome"] == "verified" and run["cost_usd"] > 0


def test_stopping_a_run_keeps_the_cost_that_claude_reports(project, user):
    with scripted([bash(f"{FIX_PYTHON}; touch {user.spy}/ready; sleep 100")]) as model:
        process = project.start(*project.fix_args(), env=model.env)
        wait_for((user.spy / "ready").exists)
        process.send_signal(signal.SIGINT)
        run = finish(process)

    assert (run.code, run["attempts"], run["cost_usd"]) == (130, 0, RESPONSE)
    assert "a + b" in project.run("diff", run["run"]).out


def test_a_flag_that_claude_refuses_is_an_error_that_quotes_it(project, user):
    real = (user.bin / "claude").resolve()
    (user.bin / "claude").unlink()
    (user.bin / "claude").write_text(f'#!/bin/sh\nexec "{real}" --no-such-flag "$@"\n')
    (user.bin / "claude").chmod(0o755)

    run, _ = fix(project)

    assert (run["outcome"], run["attempts"], run["cost_usd"]) == ("error", 0, 0)
    assert "--no-such-flag" in run["reason"] and "claude update" in run["reason"]
