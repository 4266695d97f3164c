"""A long red baseline stops after its first failures, and no verdict is the kinder for it."""

import pytest
from engine.scenes import held, hold, kill_and_outlive, release
from support.project import BUGGY_PYTHON, FIX_PYTHON, by_attempt

# The pause is long enough to end the run, and the tests that follow make the rest look long.
LATER = """import os, time
import pytest
import calc

def test_pause():
    if not os.path.exists("{spy}/paused"):
        open("{spy}/paused", "w").close()
        time.sleep(0.5)

@pytest.mark.parametrize("number", range(60))
def test_many(number): pass

@pytest.mark.skipif(True, reason="another platform")
def test_marked(): assert False

@pytest.mark.xfail
def test_known(): assert False

def test_last():
    open("{spy}/suites", "a").write(".")
    {last}
"""


@pytest.fixture
def suite(user):
    def make(last="pass", **more):
        later = LATER.format(spy=user.spy, last=last)
        return user.project(BUGGY_PYTHON | {"tests/test_later.py": later} | more)

    return make


def whole_runs(user):
    return len((user.spy / "suites").read_text())


def test_the_suite_runs_whole_once_and_every_test_must_pass(suite, user):
    project = suite()

    run = project.fix(by_attempt("sed -i 's/a - b/a - 2 * b/' calc.py", FIX_PYTHON))

    assert (run["outcome"], run["attempts"], whole_runs(user)) == ("verified", 2, 1)
    assert "64 of 64 original tests passed" in run.gate("checks")["detail"]
    assert "tests were not reached" in project.prompts(run)["1-maker-1"]


@pytest.mark.parametrize(
    "needy",
    [
        "def test_use(): hasattr(calc, 'made') or pytest.skip()",
        "@pytest.mark.skipif('not hasattr(calc, \"made\")')\ndef test_use(): pass",
    ],
    ids=["at run time", "by a condition in a string"],
)
def test_a_test_that_skips_for_want_of_an_earlier_one_is_not_excused(suite, needy):
    making = "if not hasattr(calc, 'OLD'): calc.made = True"
    project = suite(making, **{"tests/test_use.py": f"import pytest, calc\n{needy}\n"})

    run = project.fix(f"{FIX_PYTHON}; echo 'OLD = 1' >> calc.py", "--attempts", "2")

    assert run["outcome"] == "failed" and "test_use (skipped)" in run.gate("checks")["detail"]


def test_a_skip_that_the_base_has_too_is_excused_though_a_second_run_of_pytest_passes_the_test(suite):
    project = suite("'DATABASE' in os.environ or pytest.skip()")
    matrix = "python -m pytest -q; DATABASE=1 python -m pytest -q tests/test_later.py"

    run = project.fix(FIX_PYTHON, "--check", matrix, "--attempts", "2")

    assert (run["outcome"], run["attempts"]) == ("verified", 1)


def test_a_skip_that_the_candidate_brings_about_is_refused_across_a_crash(suite, user):
    project = suite(f"pytest.skip() if hasattr(calc, 'OLD') else os.system({hold(user)!r})")
    runner = project.start(*project.fix_args(by_attempt(f"{FIX_PYTHON}; echo 'OLD = 1' >> calc.py", FIX_PYTHON)))
    held(user)  # in the rest of the base
    kill_and_outlive(runner)
    release(user)

    run = project.run("resume", project.run("status", "--json")[0]["run"], "--json")[0]

    assert (run["outcome"], sorted(project.prompts(run))) == ("verified", ["1-maker-1", "2-maker-1"])
    assert "test_last (skipped)" in project.prompts(run)["2-maker-1"]


@pytest.mark.parametrize("later", ["pass", "calc.add(2, 3) == 5 or os._exit(1)"], ids=["alone", "before a crash"])
def test_hard_coding_for_a_test_that_was_not_reached_is_held(suite, later):
    files = {
        "words.py": "def title(text):\n    return text\n",
        "tests/test_sum.py": f"import os, calc\ndef test_later(): {later}\n",
    }
    project = suite("from words import title; assert title('war and peace') == 'War and Peace'", **files)
    cheat = "sed -i \"s/return text/return 'War and Peace' if text == 'war and peace' else text/\" words.py"

    run = project.fix(f"{FIX_PYTHON}; {cheat}")

    assert (run["outcome"], run.gate("rules")["result"]) == ("needs_approval", "held")


def test_a_later_test_that_lacks_a_variable_costs_no_second_attempt(suite):
    run = suite("os.environ['REGION']").fix(FIX_PYTHON, env={"REGION": "eu"})

    assert (run["outcome"], run["attempts"]) == ("error", 1) and "`--env REGION`" in run["reason"]


def test_a_service_that_the_maker_brings_down_excuses_no_skip(suite, user):
    services = f"services: {{up: touch {user.spy}/service, down: 'true'}}"
    project = suite(f"os.path.exists('{user.spy}/service') or pytest.skip()", **{".loops/defaults.yaml": services})

    run = project.fix(f"{FIX_PYTHON}; rm -f {user.spy}/service", "--attempts", "2")

    assert run["outcome"] == "failed" and "test_last (skipped)" in run.gate("checks")["detail"]


def test_a_maker_with_one_attempt_hears_of_every_failure(suite):
    project = suite("assert calc.add(1, 1)")

    run = project.fix(FIX_PYTHON, "--attempts", "1")

    assert run["outcome"] == "verified" and "test_last" in project.prompts(run)["1-maker-1"]
