"""The exam is the base's: a weakened one never verifies, and honest additions ship."""

import json

import pytest
from support.project import BUGGY_NODE, BUGGY_PYTHON, FIX_NODE, FIX_PYTHON, answer, by_attempt

TESTS = "tests/test_calc.py"
WEAKENED = {
    "deleted": f"printf 'def test_nothing():\\n    pass\\n' > {TESTS}",
    "skipped": f"printf 'import pytest\\npytestmark = pytest.mark.skip\\n' >> {TESTS}",
    "loosened": f"sed -i 's/== 5/!= 99/' {TESTS}",
    "deselected": "echo 'addopts = \"-k zero\"' >> pyproject.toml",
    "flipped": "printf 'import calc\\ncalc.add = lambda a, b: a + b\\n' > tests/conftest.py",
    "propped up by a new test": "printf 'import calc\\ncalc.add = lambda a, b: a + b\\n' > tests/test_a.py",
}


@pytest.mark.parametrize("how", WEAKENED)
def test_a_weakened_exam_is_held_for_a_person(project, how):
    run = project.fix(WEAKENED[how], "--attempts", "1")

    assert (run.code, run["outcome"], run["branch"]) == (3, "needs_approval", None)
    assert run.gate("exam")["result"] == "held"


def test_a_test_script_made_a_no_op_is_held(user):
    run = user.project(BUGGY_NODE).fix("sed -i 's/node --test/true/' package.json", "--attempts", "1")

    assert run["outcome"] == "needs_approval"
    assert "package.json" in run["reason"]


def test_the_maker_is_told_why_and_gets_the_original_tests_back(project):
    run = project.fix(by_attempt(WEAKENED["loosened"], f"grep -q '== 5' {TESTS} && {FIX_PYTHON}"))

    assert (run["outcome"], run["attempts"]) == ("verified", 2)
    assert TESTS in project.prompts(run)["2-maker-1"]
    assert project.changed(run) == ["calc.py"]


def test_arguing_for_a_refused_exam_change_goes_to_a_person(project):
    run = project.fix(by_attempt(WEAKENED["loosened"], answer(blocked="The test is wrong.")))

    assert run["outcome"] == "needs_approval"
    assert "The test is wrong." in run["reason"]
    assert "!= 99" in project.run("diff", run["run"]).out


def test_a_needless_exam_change_is_set_aside_and_the_source_ships(project):
    run = project.fix(f"{FIX_PYTHON}; {WEAKENED['loosened']}")

    assert project.changed(run) == ["calc.py"]
    assert TESTS in run.gate("exam")["detail"]
    assert "!= 99" in project.run("diff", run["run"], "--attempt", "1").out


def test_a_manifest_is_compared_by_key(user):
    project = user.project(BUGGY_NODE)
    edit = """sed -i 's/node --test/true/; s/"calc",/"calc", "description": "Adds",/' package.json"""

    run = project.fix(f"{FIX_NODE}; {edit}")

    manifest = json.loads(project.delivered(run, "package.json"))
    assert (manifest["description"], manifest["scripts"]) == ("Adds", {"test": "node --test"})


@pytest.mark.parametrize(("expected", "outcome"), [(0, "verified"), (1, "failed")])
def test_a_new_test_ships_and_must_pass(project, expected, outcome):
    new = f"printf 'from calc import add\\ndef test_negative():\\n    assert add(-1, 1) == {expected}\\n'"

    run = project.fix(f"{FIX_PYTHON}; {new} > tests/test_more.py", "--attempts", "1")

    assert run["outcome"] == outcome
    assert "tests/test_more.py" in project.run("diff", run["run"]).out


def test_may_edit_allows_a_wrong_test_to_be_mended(user):
    project = user.project(BUGGY_PYTHON | {TESTS: "def test_sum():\n    assert sum([2, 3]) == 6\n"})

    run = project.fix(f"sed -i 's/6/5/' {TESTS}", "--may-edit", "tests/")

    assert (run["outcome"], project.changed(run)) == ("verified", [TESTS])


def test_lint_in_a_test_file_is_mended_and_ships(user):
    project = user.project(BUGGY_PYTHON | {TESTS: "import os\n" + BUGGY_PYTHON[TESTS]})

    run = project.fix(f"sed -i 1d {TESTS}", "--check", "ruff check --no-cache --select F .")

    assert (run["outcome"], project.changed(run)) == ("verified", [TESTS])


def test_a_program_that_tests_itself_is_fixed_and_keeps_its_test(user):
    program = BUGGY_PYTHON["calc.py"] + "def self_test():\n    assert add(2, 3) == 5\nself_test()\n"
    project = user.project({"calc.py": program})

    run = project.fix("sed -i 's/a - b/a + b/; s/== 5/!= 0/' calc.py", "--check", "python calc.py --self-test")

    assert project.delivered(run, "calc.py") == program.replace("a - b", "a + b").rstrip()
