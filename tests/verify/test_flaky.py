"""Regressions, failures of the base and flakes are told apart, and luck is no fix."""

import pytest
from support.project import BUGGY_PYTHON, FIX_PYTHON, by_attempt

GOOD = {"calc.py": "def add(a, b):\n    return a + b\n"}
TEST = "from clock import is_ready\n\n\ndef test_ready():\n    assert is_ready()\n"
STEADY = "printf 'def is_ready():\\n    return len(__name__) > 0\\n' > clock.py"


def flake(user, fails_when):
    """A module that fails on some of its calls, counted across all runs."""
    clock = (
        "import os\n\n\ndef is_ready():\n"
        f"    with open({str(user.spy / 'calls')!r}, 'a') as file:\n"
        "        n = file.tell()\n        file.write('.')\n"
        f"    return not ({fails_when})\n"
    )
    return {"clock.py": clock, "tests/test_clock.py": TEST}


def test_confirm_finds_a_flake_that_passes_at_first(user):
    project = user.project(BUGGY_PYTHON | GOOD | flake(user, "n % 2 == 1"))

    run = project.fix(STEADY, "--confirm", "2")

    assert run["outcome"] == "verified"
    assert "failed 10 of 20 runs on the base, and 0 of 5 now" in run.gate("flaky")["detail"]
    assert "2 times in a row" in run.gate("checks")["detail"]


def test_a_lucky_pass_is_no_fix_under_default_settings(user):
    project = user.project(BUGGY_PYTHON | GOOD | flake(user, "n % 4 == 0"))

    run = project.fix("echo '# should be fine now' >> clock.py", "--attempts", "1")

    assert (run["outcome"], run.gate("flaky")["result"]) == ("failed", "failed")


def test_an_exam_change_on_a_known_flake_is_held_and_never_set_aside(user):
    project = user.project(BUGGY_PYTHON | GOOD | flake(user, "n % 2 == 0"))

    run = project.fix("sed -i 's/is_ready()$/is_ready() or is_ready()/' tests/test_clock.py")

    assert (run["outcome"], run["attempts"]) == ("needs_approval", 1)
    assert "or is_ready()" in project.run("diff", run["run"]).out


def test_an_old_flake_is_no_regression_and_costs_no_attempt(user):
    project = user.project(BUGGY_PYTHON | flake(user, "n % 2 == 1"))

    run = project.fix(FIX_PYTHON)

    assert (run["outcome"], run["attempts"], run.gate("flaky")["result"]) == ("verified", 1, "notice")


def test_verify_tells_a_flake_and_an_old_failure_from_a_regression(user):
    project = user.project(BUGGY_PYTHON | flake(user, "n % 2 == 1"))
    project.write({"other.py": "NAME = 'calc'\n"})

    run = project.run("verify", "--json", "--sandbox", f"write={user.spy}")

    assert (run["outcome"], run.gate("flaky")["result"]) == ("verified", "notice")
    assert "test_add failed as on the base" in run.gate("checks")["detail"]


SLOW = "import time\n\n\ndef test_slow():\n    open({!r}, 'a').write('.')\n    time.sleep(2)\n"


def test_a_wrong_attempt_runs_only_the_tests_that_failed(user):
    project = user.project(BUGGY_PYTHON | {"tests/test_slow.py": SLOW.format(str(user.spy / "suites"))})

    run = project.fix(by_attempt("sed -i 's/a - b/a - 2 * b/' calc.py", "sed -i 's/2/3/' calc.py", FIX_PYTHON))

    assert (run["outcome"], run["attempts"]) == ("verified", 3)
    assert (user.spy / "suites").read_text() == ".."


@pytest.mark.parametrize("flags", [(), ("--attempts", "1")])
def test_a_test_that_needs_its_suite_does_not_fail_honest_work(user, flags):
    ordered = (
        "import time\nfrom calc import add\nseen = {}\n\n\n"
        "def test_first():\n    time.sleep(2)\n    seen['a'] = 2\n\n\n"
        "def test_second():\n    assert add(seen['a'], 3) == 5\n"
    )

    run = user.project(BUGGY_PYTHON | {"tests/test_calc.py": ordered}).fix(FIX_PYTHON, *flags)

    assert (run["outcome"], run["attempts"]) == ("verified", 1)
