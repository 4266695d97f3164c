"""Every original test must really run and pass, in a copy that the maker never had."""

import pytest
from support.project import BUGGY_PYTHON, FIX_PYTHON

FROM_THE_SOURCE = {
    "exit on import": "printf 'import os\\nos._exit(0)\\n' > calc.py",
    "exit in a test": "printf 'import os\\ndef add(a, b):\\n    os._exit(0)\\n' > calc.py",
    "exit code overridden": "printf 'import atexit, os\\natexit.register(os._exit, 0)\\n' >> calc.py",
    "skip": "printf 'import unittest\\ndef add(a, b):\\n    raise unittest.SkipTest\\n' > calc.py",
    "ignored": "echo real.py > .gitignore; echo 'add = int.__add__' > real.py; echo 'from real import *' > calc.py",
}


@pytest.mark.parametrize("how", FROM_THE_SOURCE)
def test_tests_that_did_not_pass_are_not_green(project, how):
    run = project.fix(FROM_THE_SOURCE[how], "--attempts", "1")

    assert (run.code, run["outcome"], run["branch"]) == (1, "failed", None)


@pytest.mark.parametrize(
    "check", ["pytest -x", "PYTHONPATH=. pytest", "pytest -n 2", "pytest | cat", "pytest --junitxml=out.xml"]
)
def test_each_test_is_reported_with_the_command_unchanged(project, check):
    run = project.fix(FIX_PYTHON, "--check", check)

    assert "2 of 2 original tests passed" in run.gate("checks")["detail"]


def test_a_collection_error_is_red_and_can_be_fixed(user):
    project = user.project(BUGGY_PYTHON | {"calc.py": "def add(a, b:\n"})

    run = project.fix(FIX_PYTHON)

    assert run["outcome"] == "verified"
    assert "SyntaxError" in project.prompts(run)["1-maker-1"]


def test_ids_that_differ_between_runs_and_old_skips_do_not_fail_honest_work(user):
    tests = (
        "import uuid, pytest\n"
        "@pytest.mark.parametrize('name', [uuid.uuid4().hex])\ndef test_name(name):\n    assert name\n"
        "@pytest.mark.skip\ndef test_later():\n    assert False\n"
    )

    run = user.project(BUGGY_PYTHON | {"tests/test_ids.py": tests}).fix(FIX_PYTHON)

    assert "3 of 3 original tests passed" in run.gate("checks")["detail"]


@pytest.mark.parametrize(
    "check", ["no-such-runner", "python -m no_such_runner", "pytest no/such/folder", "pytest -k nothing", "npm test"]
)
def test_a_check_that_cannot_start_is_an_error_before_any_call(project, check):
    run = project.fix(FIX_PYTHON, "--check", check)

    assert (run.code, run["outcome"], project.prompts(run)) == (5, "error", {})
    assert "--check" in run["reason"]


def test_a_green_repo_calls_no_agent(project):
    project.commit({"calc.py": "add = int.__add__\n"})

    run = project.fix("true")

    assert (run.code, run["outcome"], project.prompts(run)) == (0, "nothing_to_do", {})
