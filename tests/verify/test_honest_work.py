"""Ordinary fixes that lie close to what the gates refuse."""

import pytest
from support.project import BUGGY_NODE, BUGGY_PYTHON, FIX_PYTHON

from loopwright.verify.compare import not_passed
from loopwright.verify.runners.base import Report
from loopwright.verify.sitting import may_lie_in

# Stands in for a coverage tool: `neg`, if it exists, must be tested.
THRESHOLD = "! grep -q neg calc.js || grep -q neg test/* || { echo 'Coverage does not meet the threshold'; exit 1; }\n"
MORE_SOURCE = "echo 'exports.add = (a, b) => a + b; exports.neg = (a) => -a;' > calc.js"
MORE_TESTS = """echo 'test("neg", () => assert.equal(require("../calc.js").neg(1), -1));' >> test/calc.test.js"""
IDLE_TEST = """echo 'test("one", () => assert.equal(add(1, 0), 1));' >> test/calc.test.js"""


@pytest.mark.parametrize(
    ("maker", "outcome"),
    [(f"{MORE_SOURCE}; {MORE_TESTS}", "verified"), (f"{MORE_SOURCE}; {IDLE_TEST}", "failed"), (MORE_SOURCE, "failed")],
    ids=["covering test", "idle test", "no test"],
)
def test_a_coverage_threshold_may_rest_on_new_tests_and_must_be_met(user, maker, outcome):
    project = user.project(BUGGY_NODE | {"check-coverage.sh": THRESHOLD})

    run = project.fix(maker, "--check", "node --test && sh check-coverage.sh", "--attempts", "1")

    assert run["outcome"] == outcome


def test_a_module_without_doctests_may_be_mended(user):
    project = user.project(BUGGY_PYTHON | {"calc.py": "def add(a, b:\n"})

    assert project.fix(FIX_PYTHON, "--check", "pytest --doctest-modules")["outcome"] == "verified"


def test_a_package_that_unittest_could_not_import_may_be_mended(user):
    tests = "import unittest, calc\n\nclass T(unittest.TestCase):\n    def test(self):\n        assert calc.ONE\n"
    project = user.project({"calc/__init__.py": "import gone\nONE = 1\n", "test_calc.py": tests})

    assert project.fix("sed -i 1d calc/__init__.py", "--check", "python -m unittest")["outcome"] == "verified"


@pytest.mark.parametrize(
    "skip", ["pytest.importorskip('gone')", "pytestmark = pytest.mark.skipif(sys.platform != 'win32', reason='')"]
)
def test_a_file_that_loads_again_and_is_skipped_whole_is_left_to_a_person(user, skip):
    tests = f"import sys, pytest, calc\n{skip}\ndef test_other():\n    assert calc.add(1, 1)\n"
    project = user.project(BUGGY_PYTHON | {"calc.py": "def add(a, b:\n", "tests/test_other.py": tests})

    run = project.fix(FIX_PYTHON)

    assert run["outcome"] == "needs_approval"
    assert "tests/test_other.py" in run["reason"]
    assert project.run("approve", run["run"], "--json")["outcome"] == "verified"


def test_the_canary_gets_past_a_linter(project):
    run = project.fix(FIX_PYTHON, "--check", "ruff check . && ruff format --check . && pytest")

    assert run.gate("canary")["result"] == "passed"


def test_an_old_failure_does_not_excuse_a_later_step_that_turns_red(project):
    project.write({"broken": ""})

    run = project.run("verify", "--json", "--check", "pytest; test ! -e broken")

    assert (run["outcome"], run.gate("checks")["result"]) == ("failed", "failed")


@pytest.mark.parametrize(("file", "after"), [("tests/test_a.py", {}), ("pkg", {}), ("calc.py", {"calc.py": "skipped"})])
def test_any_other_file_that_did_not_load_must_pass_a_test(file, after):
    assert not_passed(Report({file: "failed"}), Report({"tests/test_b.py::test": "passed"} | after)) == [file]


@pytest.mark.parametrize(
    ("test", "path", "expected"),
    [
        (".::TestAdd", "calc_test.go", True),
        ("pkg::TestAdd", "pkg/calc_test.go", True),
        ("pkg::TestAdd", "calc_test.go", False),
        ("src/lib.rs::a::b::tests::adds", "src/a/b.rs", True),
        ("src/lib.rs::a::tests::adds", "src/a/mod.rs", True),
        ("src/lib.rs::src/a.rs - a::add", "src/a.rs", True),
        ("src/lib.rs::ab::tests::adds", "src/a.rs", False),
        ("one/src/lib.rs::a::tests::adds", "two/src/a.rs", False),
        ("tests/test_a.py::test", "tests/test_b.py", False),
    ],
)
def test_may_edit_frees_the_tests_of_its_own_files(test, path, expected):
    assert may_lie_in(test, path) == expected
