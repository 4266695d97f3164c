"""Python's checks are found, each with the file that it came from."""

import pytest
from support.project import BUGGY_PYTHON, FIX_PYTHON
from support.python import FIX, SOURCE, make_venv, offer_wheels, pyproject

from loopwright.discover.checks import detect

PYTEST = "python -m pytest -q"
UNITTEST = (
    "import unittest\nfrom calc import add\n\n"
    "class TestAdd(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
)
LAYOUTS = {
    "settings": (["pytest"], {"tox.ini": "[pytest]", "test_a.py": ""}, [(PYTEST, "", "tox.ini")]),
    "no settings": (["pytest"], {"tests/test_a.py": UNITTEST}, [(PYTEST, "", "tests/test_a.py")]),
    "unittest": (
        [],
        {"tests/test_a.py": UNITTEST},
        [("python -m unittest discover -s tests", "", "tests/test_a.py, and no pytest")],
    ),
    "django": ([], {"manage.py": "", "shop/tests.py": ""}, [("python manage.py test", "", "manage.py")]),
    "linters that are configured and installed": (
        ["pytest", "ruff", "mypy", "pyright"],
        {"pyproject.toml": "[tool.ruff]\n[tool.mypy]", ".flake8": "", "src/a.py": "", "test_a.py": ""},
        [
            (PYTEST, "", "test_a.py"),
            ("ruff check --no-fix .", "", "pyproject.toml"),
            ("mypy src", "", "pyproject.toml"),
        ],
    ),
    "subfolders": (
        ["pytest"],
        dict.fromkeys(["test_a.py", "api/setup.py", "api/test_b.py", "examples/x/setup.py"], ""),
        [(f"{PYTEST} --ignore=api", "", "test_a.py"), (PYTEST, "api", "api/test_b.py")],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_checks_are_found_with_their_reasons(user, monkeypatch, layout):
    installed, files, expected = LAYOUTS[layout]
    monkeypatch.setenv("PATH", str(user.bin))
    project = user.project(files)
    project.write({f".venv/lib/python3.11/site-packages/{name}-1.dist-info/RECORD": "" for name in installed})
    project.write({".venv/pyvenv.cfg": ""})

    assert [(check.command, check.folder, check.why) for check in detect(project.path, list(files), "")] == expected


@pytest.mark.parametrize(
    "tests", [["tests/test_a.py"], ["tests/__init__.py", "tests/a_test.py"], ["a/tests/test_a.py"]]
)
def test_the_unittest_command_finds_the_tests(user, tests):
    offer_wheels(user)
    code = {path: UNITTEST * ("__init__" not in path) for path in tests}
    project = user.project({"calc.py": BUGGY_PYTHON["calc.py"], **code})
    make_venv(project)

    assert project.fix(FIX_PYTHON)["outcome"] == "verified"


def test_projects_in_subfolders_each_run_in_their_own_venv(user):
    offer_wheels(user)
    needs = "import dep\ndef test_dep():\n    assert dep.VERSION == {}\n"
    files = {f"api/{path}": text for path, text in (SOURCE | {"pyproject.toml": pyproject()}).items()}
    files |= {"api/tests/test_dep.py": needs.format(1), "jobs/test_dep.py": needs.format(2), "jobs/setup.cfg": ""}
    project = user.project(files)
    make_venv(project, "pytest", "dep==1", "-e./api", at="api/.venv")
    make_venv(project, "pytest", "dep==2", at="jobs/.venv")

    run = project.run("fix", "--maker", f"cmd:cd api && {FIX}")

    assert run.code == 0, run.out + run.err
    assert "(found: api/tests/test_calc.py)" in run.err and "(found: jobs/test_dep.py)" in run.err


@pytest.mark.parametrize(("more", "outcome"), [("true", "verified"), ("echo 'import sys' > new.py", "failed")])
def test_a_detected_linter_that_was_red_must_only_not_get_worse(user, more, outcome):
    project = user.project(BUGGY_PYTHON | {"ruff.toml": 'lint.select = ["F"]\n', "old.py": "import os\n"})

    run = project.fix(f"{FIX_PYTHON}; {more}", "--attempts", "1")

    assert run["outcome"] == outcome
    assert "was red already: 1 finding before" in run.gate("checks")["detail"]
