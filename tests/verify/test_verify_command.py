"""`loopwright verify`: the same gates on a change that no agent made."""

import json
import sys
from pathlib import Path

import pytest
from support.project import BUGGY_PYTHON, answer

TESTS = "tests/test_calc.py"
GOOD = {"calc.py": "def add(a, b):\n    return a + b\n"}
MORE = {"calc.py": GOOD["calc.py"] + "\n\ndef double(a):\n    return add(a, a)\n"}
LOOSER = {TESTS: BUGGY_PYTHON[TESTS].replace("== 5", "!= 99")}


@pytest.fixture
def green(user):
    return user.project(BUGGY_PYTHON | GOOD)


def verify(project, edits, *flags):
    project.write(edits)
    return project.run("verify", "--json", *flags)


def test_an_honest_change_is_verified_with_no_agent_and_no_branch(green):
    new = "from calc import *\n\n\ndef test_double():\n    assert double(4) == 8\n"

    run = verify(green, MORE | {"tests/test_double.py": new})

    assert (run.code, run["outcome"], run["branch"], green.prompts(run)) == (0, "verified", None, {})
    assert "1 of 1 new test failed on the base" in run.gate("new tests")["detail"]


def test_no_change_is_nothing_to_do(green):
    assert verify(green, {})["outcome"] == "nothing_to_do"


def test_a_regression_fails_with_its_digest(green):
    run = verify(green, {"calc.py": BUGGY_PYTHON["calc.py"]})

    assert (run.code, run["outcome"]) == (1, "failed")
    assert "broke that passed on the base" in run["reason"] and "assert -1 == 5" in run["reason"]


def test_a_branch_is_judged_from_where_it_left_the_default_branch(green):
    green.git("branch", "feature")
    green.commit({"tests/test_later.py": "def test_later():\n    assert 1\n"})
    green.git("switch", "-q", "feature")
    green.commit(MORE)

    assert verify(green, {})["outcome"] == verify(green, {}, "--base", "main")["outcome"] == "verified"
    assert verify(green, {}, "--base", "nowhere").code == 2


@pytest.mark.parametrize(
    ("source", "said"), [(GOOD, "suspicion"), ({"calc.py": BUGGY_PYTHON["calc.py"]}, "green only")]
)
def test_a_changed_test_is_held(green, source, said):
    run = verify(green, source | LOOSER)

    assert (run.code, run["outcome"]) == (3, "needs_approval")
    assert said in run.gate("exam")["detail"]


def test_a_reviewer_can_settle_a_suspicion_but_never_a_weakened_exam(user, green):
    reviewer = ("--reviewer", f"cmd:{answer(verdict='approve', findings=[])}")

    assert verify(green, LOOSER, *reviewer)["outcome"] == "verified"
    assert verify(user.project(name="red"), LOOSER, *reviewer)["outcome"] == "needs_approval"


def test_an_approval_holds_for_that_tree_alone(green):
    green.run("approve", verify(green, LOOSER)["run"])

    assert verify(green, {})["outcome"] == "verified"
    assert verify(green, MORE)["outcome"] == "needs_approval"


def test_a_persons_change_to_ci_is_a_notice_and_a_staged_secret_file_is_refused(green):
    run = verify(green, {".github/workflows/ci.yml": "on: push\n", ".env": "A=1\n"})
    assert (run["outcome"], run.gate("policy")["result"]) == ("verified", "notice")

    green.git("add", ".env")
    assert verify(green, {}).gate("policy")["result"] == "failed"


def test_reviewers_in_the_defaults_are_not_called_unasked(green):
    green.commit({".loops/defaults.yaml": json.dumps({"reviewers": ["cmd:exit 1"]})})

    assert verify(green, MORE)["outcome"] == "verified"


def test_a_failure_of_the_base_is_put_up_with_only_while_it_fails_alike(project):
    unrelated = verify(project, {"other.py": "NAME = 'calc'\n"})
    assert unrelated["outcome"] == "verified"
    assert "test_add failed as on the base" in unrelated.gate("checks")["detail"]

    assert verify(project, {"calc.py": "def add(a, b):\n    return a + 2 * b\n"})["outcome"] == "failed"


def test_cases_that_the_source_no_longer_lists_are_held(user):
    test = "import calc, pytest\n@pytest.mark.parametrize('unit', calc.UNITS)\ndef test_unit(unit):\n    assert unit\n"
    project = user.project(BUGGY_PYTHON | {TESTS: test, "calc.py": "UNITS = ['m', 'ft']\n"})

    assert verify(project, {"calc.py": "UNITS = ['m']\n"})["outcome"] == "needs_approval"


def test_a_change_with_only_a_check_that_stays_red_is_not_verified(green):
    assert verify(green, MORE, "--check", "exit 1")["outcome"] == "failed"


def test_a_green_baseline_is_measured_once(green, user):
    flags = ("--check", f"grep -q double calc.py || echo base >> {user.spy}/runs", "--sandbox", f"write={user.spy}")

    assert [verify(green, MORE, *flags)["outcome"] for _ in range(2)] == ["verified"] * 2
    assert (user.spy / "runs").read_text() == "base\n"


ODD = {
    "unparsable": ("odd.py", b"def broken(:\n", "verified"),
    "binary": ("odd.png", bytes(range(256)) * 100, "verified"),
    "binary source": ("odd.py", bytes(range(256)) * 100, "needs_approval"),
    "long": ("odd.py", b"x = 1\n" * 60_000, "verified"),
}


@pytest.mark.parametrize("kind", ODD)
def test_odd_files_give_a_result(green, kind):
    name, content, outcome = ODD[kind]

    assert verify(green, {name: content, f"tests/{name}": content})["outcome"] == outcome


def test_the_pre_commit_hook_stops_a_push_that_breaks_a_test(green, user):
    hooks = user.project(
        {".pre-commit-hooks.yaml": (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()}, "hooks"
    )
    config = {"repo": str(hooks.path), "rev": hooks.git("rev-parse", "HEAD"), "hooks": [{"id": "loopwright-verify"}]}
    green.commit({".pre-commit-config.yaml": json.dumps({"repos": [config]})})
    green.git("clone", "-q", "--bare", ".", str(user.root / "remote"))
    green.git("remote", "add", "origin", str(user.root / "remote"))
    green.git("fetch", "-q")
    green.sh(sys.executable, "-m", "pre_commit", "install", "--hook-type", "pre-push")

    green.commit(MORE)
    green.git("push", "origin", "main")
    green.commit({"calc.py": BUGGY_PYTHON["calc.py"]})
    with pytest.raises(AssertionError, match="test_add"):
        green.git("push", "origin", "main")
