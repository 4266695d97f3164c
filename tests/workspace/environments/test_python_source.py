"""The checks test the worktree's source, however the project is installed, and the user's environment never changes."""

import shutil

import pytest
from support.python import FIX, SOURCE, fingerprint, make_venv, offer_wheels, pyproject

IN_SUBPROCESSES = {
    "src/calc/cli.py": "from calc import add\n\ndef main():\n    print(add(2, 3))\n",
    "tests/test_processes.py": (
        "import subprocess, sys\n"
        "def test_isolated_python():\n"
        "    subprocess.run([sys.executable, '-Ic', 'import calc; assert calc.add(2, 3) == 5'], cwd='/', check=True)\n"
        "def test_script():\n    assert subprocess.check_output(['calc'], cwd='/') == b'5\\n'\n"
    ),
}
SCRIPT = '[project.scripts]\ncalc = "calc.cli:main"\n'
EXTENSION = {
    "setup.py": (
        "from setuptools import Extension, setup\n"
        "setup(ext_modules=[Extension('calc._fast', ['src/calc/_fast.c'], optional=True)])\n"
    ),
    "src/calc/_fast.c": (
        '#include <Python.h>\nstatic PyModuleDef about = {PyModuleDef_HEAD_INIT, "_fast"};\n'
        "PyMODINIT_FUNC PyInit__fast(void) {\n    PyObject *module = PyModule_Create(&about);\n"
        '    PyModule_AddIntConstant(module, "SIGN", -1);\n    return module;\n}\n'
    ),
    "src/calc/__init__.py": "from calc._fast import SIGN\n\ndef add(a, b):\n    return a + SIGN * b\n",
}


@pytest.fixture
def calc(user):
    offer_wheels(user)

    def make(backend="hatchling", more=None, name="calc"):
        return user.project(SOURCE | {"pyproject.toml": pyproject(backend=backend, more=SCRIPT)} | (more or {}), name)

    return make


@pytest.mark.parametrize(
    ("backend", "install", "at", "check"),
    [
        ("setuptools", ["-e."], ".venv", "pytest -n 2"),
        ("hatchling", ["-e."], ".venv", "'{venv}/bin/python' -m pytest -n 2"),
        ("setuptools", ["-e.", "-Ceditable_mode=strict"], ".venv", "pytest"),
        ("hatchling", ["."], ".venv", "pytest"),
        ("hatchling", ["-e."], "py311", "py311/bin/pytest"),
        ("setuptools", ["-e."], "../outer", "{user}/outer/bin/python -m pytest -n 2"),
        ("hatchling", ["."], "../home/outer", "~/outer/bin/pytest"),
    ],
)
def test_the_fix_is_seen_in_workers_and_subprocesses(calc, user, backend, install, at, check):
    project = calc(backend, IN_SUBPROCESSES, "my calc")
    venv = make_venv(project, "pytest-xdist", *install, at=at)
    before = fingerprint(venv)

    run = project.fix(FIX, "--check", check.format(venv=venv, user=user.root))

    assert run["outcome"] == "verified", run["reason"]
    assert "4 of 4 original tests passed" in run.gate("checks")["detail"]
    assert project.changed(run) == ["src/calc/__init__.py"]
    assert fingerprint(venv) == before


@pytest.mark.parametrize("install", ["-e.", "."])
def test_breaking_the_worktrees_module_fails_the_check(calc, install):
    project = calc(more={"tests/test_notes.py": "import os\ndef test_notes():\n    assert os.path.exists('NOTES')\n"})
    project.commit({"src/calc/__init__.py": "add = int.__add__\n"})
    make_venv(project, "pytest", install)

    run = project.fix("echo done > NOTES; echo 'add = int.__sub__' > src/calc/__init__.py", "--attempts", "1")

    assert run["outcome"] == "failed"
    assert "1 test broke that passed on the base: tests/test_calc.py::test_add" in run.gate("checks")["detail"]


@pytest.mark.parametrize(
    ("at", "install", "reinstall"),
    [
        (".venv", "-e.", "pip install -e ."),
        (".venv", ".", "uv pip uninstall calc && uv pip install -e ."),
        ("../outer", "-e.", "pip install -e ."),
    ],
)
def test_an_agent_that_reinstalls_changes_only_its_own_copy(calc, user, at, install, reinstall):
    project = calc()
    venv = make_venv(project, "pip", "pytest", install, at=at).resolve()
    before = fingerprint(venv)

    run = project.fix(f"{reinstall} && {FIX} && pytest && touch {user.spy}/green", env={"VIRTUAL_ENV": str(venv)})

    assert run["outcome"] == "verified", run["reason"]
    assert (user.spy / "green").exists()
    assert project.changed(run) == ["src/calc/__init__.py"]
    assert fingerprint(venv) == before


def test_an_editable_install_of_another_clone_gives_way(calc, user):
    project = calc()
    shutil.copytree(project.path, user.root / "clone")
    make_venv(project, "pytest", "-e../clone")

    assert project.fix(FIX)["outcome"] == "verified"


@pytest.mark.parametrize("how", ["pth", "PYTHONPATH", "link to the checkout"])
def test_source_that_cannot_win_is_an_error_before_any_call(calc, user, how):
    project = calc()
    packages = next(make_venv(project, "pytest", *["-e."] * (how == "PYTHONPATH")).glob("lib/*/site-packages"))
    elsewhere = user.root / "elsewhere"
    (shutil.copytree if how != "link to the checkout" else lambda to, at: at.symlink_to(to))(project.path, elsewhere)
    if how != "PYTHONPATH":
        (packages / "mine.pth").write_text(f"{elsewhere}/src\n")

    run = project.fix(FIX, env={"PYTHONPATH": f"{elsewhere}/src" if how == "PYTHONPATH" else None})

    assert (run["outcome"], project.prompts(run)) == ("error", {})
    assert f"{elsewhere}/src" in run["reason"]


@pytest.mark.parametrize(
    ("install", "maker", "outcome"),
    [
        ("-e.", "sed -i.bak s/-1/1/ src/calc/_fast.c; rm src/calc/*.bak", "verified"),
        ("-e.", "echo broken >> src/calc/_fast.c; sed -i.bak 's/+ SIGN/- SIGN/' src/calc/__init__.py", "failed"),
        (".", "sed -i.bak 's/+ SIGN/- SIGN/' src/calc/__init__.py; rm src/calc/*.bak", "verified"),
    ],
)
def test_a_compiled_module_is_built_from_the_worktree(calc, install, maker, outcome):
    project = calc("setuptools", EXTENSION)
    make_venv(project, "pytest", install)

    run = project.fix(maker, "--attempts", "1")

    assert run["outcome"] == outcome, run["reason"]


def test_an_edited_venv_reaches_neither_the_gates_nor_the_next_run(calc, user):
    project = calc(more={"src/calc/__init__.py": "import dep\n\ndef add(a, b):\n    return a + b * dep.VERSION\n"})
    make_venv(project, "pytest", "dep==2", "-e.")
    edit = "echo 'VERSION = 1' > $(echo .venv/lib/*/site-packages/dep/__init__.py); echo note > NOTES"

    first = project.fix(f"{edit}; pytest && touch {user.spy}/green", "--attempts", "1")
    second = project.fix(f"python -c 'import dep; print(dep.VERSION)' > {user.spy}/seen; echo a > b", "--attempts", "1")

    assert (user.spy / "green").exists()
    assert (first["outcome"], second["outcome"], (user.spy / "seen").read_text()) == ("failed", "failed", "2\n")
