import pytest
from engine.scenes import CHECK, QUICK, WRONG_EACH_TIME, calls, follow_advice, held, hold, release, returns, reviewer
from support.project import FIX_PYTHON, answer, by_attempt, finish

SPEND_ALL = 'echo "{\\"cost_usd\\": $LOOPWRIGHT_USD}" > "$LOOPWRIGHT_RESULT"'
APPROVE_FOR_ALL = 'echo "{\\"verdict\\": \\"approve\\", \\"cost_usd\\": $LOOPWRIGHT_USD}" > "$LOOPWRIGHT_RESULT"'


@pytest.mark.parametrize(
    ("flag", "value", "code"),
    [("--attempts", 2, 1), ("--usd", 2, 4), ("--usd-per-day", 2, 4), ("--calls-per-day", 2, 4)],
)
def test_each_limit_stops_the_run_and_raising_it_goes_on(project, flag, value, code):
    maker = f"{by_attempt(returns(7), returns(8), FIX_PYTHON)}; {answer(cost_usd=1)}"

    run = project.fix(maker, *QUICK, flag, value)
    resumed = project.run("resume", run["run"], flag, 4, "--json")[0]

    assert (run.code, run["attempts"], run["cost_usd"]) == (code, 2, 2)
    assert f"`loopwright resume {run['run']} {flag} 4`" in run["reason"]
    assert (resumed["outcome"], resumed["attempts"], resumed["cost_usd"]) == ("verified", 3, 3)


@pytest.mark.parametrize("flag", ["--usd-per-day", "--calls-per-day"])
def test_a_daily_limit_spans_runs_and_its_advice_works_after_an_overshoot(project, flag):
    maker = f"{FIX_PYTHON}; {answer(cost_usd=3)}"
    project.fix(maker, *QUICK, flag, 1)

    second = project.fix(maker, *QUICK, flag, 1)

    assert (second["outcome"], calls(project, second)) == ("limit", [])
    assert second["resets_at"] > second["created"]
    assert follow_advice(project, second)["outcome"] == "verified"


def test_the_defaults_stop_an_agent_that_never_succeeds(project):
    run = project.fix(WRONG_EACH_TIME, *QUICK)

    assert (run["outcome"], run["attempts"]) == ("failed", 5)
    assert "5 attempts, $5.00, 1h" in run.err


def test_time_stops_an_agent_that_prints_for_ever_and_raising_it_goes_on(project, user):
    run = project.fix(
        f"until [ -e {user.spy}/go ]; do echo busy; sleep 0.1; done; {FIX_PYTHON}", *QUICK, "--time", "4s"
    )
    release(user)

    assert (run.code, run["attempts"]) == (4, 0)
    assert project.run("resume", run["run"], "--time", "5m", "--json")[0]["outcome"] == "verified"


def test_a_silent_agent_is_ended_and_the_next_attempt_has_its_work(project):
    maker = by_attempt("echo half > half.txt; sleep 600", f"test -e half.txt && {FIX_PYTHON}")

    run = project.fix(maker, *QUICK, "--idle", "4s")

    assert (run["outcome"], project.changed(run)) == ("verified", ["calc.py", "half.txt"])


def test_a_fix_made_before_an_overrun_is_judged_and_not_paid_for_again(project):
    run = project.fix(f"{FIX_PYTHON}; sleep 600", *QUICK, "--time", "12s")

    resumed = project.run("resume", run["run"], "--time", "5m", "--json")[0]  # verifying may have overrun too

    assert (resumed["outcome"], len(calls(project, run))) == ("verified", 1)


def test_a_check_that_never_exits_is_ended_before_any_call(project):
    run = project.fix(FIX_PYTHON, "--check", "cat; sleep 600", "--idle", "1s")

    assert (run.code, calls(project, run)) == (5, [])


def test_an_agent_that_answers_and_lingers_keeps_its_result_and_cost(project):
    run = project.fix(f"{FIX_PYTHON}; {answer(summary='done', cost_usd=0.5)}; sleep 600 & sleep 600", *QUICK)

    assert (run["outcome"], run["cost_usd"]) == ("verified", 0.5)


def test_a_maker_that_spends_all_it_may_leaves_the_reviews_share(project):
    run = project.fix(f"{FIX_PYTHON}; {SPEND_ALL}", *QUICK, *reviewer(APPROVE_FOR_ALL))

    assert (run["outcome"], [call["cost_usd"] for call in calls(project, run)]) == ("verified", [4, 1])


def test_a_metered_agent_that_dies_without_a_cost_is_charged_its_reservation(project):
    run = project.fix(by_attempt(f"{returns(7)}; {answer(cost_usd=1)}", "kill -9 $$"), *QUICK)

    assert [(call["cost_usd"], call["cost_basis"]) for call in calls(project, run)] == [
        (1, "reported"),
        (4, "reservation"),
    ]


def test_racing_processes_are_granted_exactly_the_daily_budget(project):
    args = project.fix_args(f"{FIX_PYTHON}; {SPEND_ALL}", *QUICK, "--usd", 2, "--usd-per-day", 3)

    runs = [finish(process) for process in [project.start(*args) for _ in range(4)]]

    assert sorted((run["cost_usd"], run.code) for run in runs) == [(0, 4), (0, 4), (1, 0), (2, 0)]


@pytest.mark.parametrize("crashes", [False, True])
def test_another_run_cannot_spend_the_reviews_share_unless_its_owner_died(project, user, crashes):
    maker, daily = f"{FIX_PYTHON}; {SPEND_ALL}", ("--usd-per-day", 5)
    slow_when_green = f"{CHECK} && {{ {hold(user)}; }}"
    first = project.start(*project.fix_args(maker, "--check", slow_when_green, *daily, *reviewer(APPROVE_FOR_ALL)))
    held(user)
    second = project.start(*project.fix_args(maker, *QUICK, *daily))
    assert any("Waiting for other runs" in line for line in second.stderr)

    first.kill() if crashes else release(user)

    assert (finish(second)["cost_usd"], first.wait()) == ((1, -9) if crashes else (0, 0))
