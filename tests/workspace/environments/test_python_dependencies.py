"""The gates see exactly the dependencies that a tree asks for."""

import functools
import http.server
import shlex
import threading

import pytest
from support.project import by_attempt
from support.python import FIX, SOURCE, fingerprint, make_venv, offer_wheels, pyproject

# Records what each run of the checks sees. Version 4 of `dep` breaks the tests.
WITNESS = """
import importlib, importlib.util

def test_dependencies():
    names = filter(importlib.util.find_spec, ["dep", "helper", "inner"])
    seen = " ".join(name + str(importlib.import_module(name).VERSION) for name in names)
    with open({log!r}, "a") as log:
        print(seen, file=log)
    assert "dep4" not in seen
"""
TOOLS = ["pip", "requirements", "setup.py", "pip outside", "uv", "uv outside", "poetry", "poetry outside"]


class Managed:
    """A project whose dependencies one tool manages."""

    def __init__(self, user, tool, index, *dependencies):
        tool, _, is_outside = tool.partition(" ")
        at = "../outer" if is_outside else ".venv"
        self.tool, self.index, self.log = tool, index, user.spy / "seen"
        witness = {"tests/test_dependencies.py": WITNESS.format(log=str(self.log))}
        self.project = project = user.project(SOURCE | witness | self.manifests(*dependencies))
        self.venv = make_venv(project, "pytest", *["pip"] * (tool not in ("uv", "poetry")), at=at).resolve()
        if is_outside:
            user.env["VIRTUAL_ENV"] = str(self.venv)
        if tool in ("uv", "poetry"):
            project.sh(*(["uv", "sync", "--active"] if tool == "uv" else ["poetry", "install"]))
            project.commit()
        else:
            lists = ["-rrequirements.txt"] * (tool == "requirements")
            project.sh(self.venv / "bin/pip", "install", "-e.", *lists)

    def manifests(self, *dependencies):
        if self.tool == "requirements":
            listed = "".join(f"{line}\n" for line in dependencies)
            return {"pyproject.toml": pyproject(), "requirements.txt": "-r base.txt\n", "base.txt": listed}
        if self.tool == "setup.py":
            return {"setup.py": f"import setuptools\nsetuptools.setup(name='calc', install_requires={dependencies})\n"}
        if self.tool == "poetry":
            pins = (line.partition("==") for line in dependencies)
            return {
                "pyproject.toml": '[tool.poetry]\nname = "calc"\nversion = "1"\n'
                f'[[tool.poetry.source]]\nname = "local"\nurl = "{self.index}"\n'
                '[tool.poetry.dependencies]\npython = ">=3.11"\n'
                + "".join(f'{name} = "{version or "*"}"\n' for name, _, version in pins)
            }
        groups = '[dependency-groups]\ndev = ["pytest"]\n[tool.uv]\nenvironments = ["os_name == \'posix\'"]\n'
        groups += "override-dependencies = [\"colorama; os_name == 'nt'\"]\n"
        return {"pyproject.toml": pyproject(*dependencies, more=groups * (self.tool == "uv"))}

    def asking_for(self, *dependencies, lock=True):
        """Shell text that changes the dependencies, without installing them, and fixes the bug."""
        edits = [f"printf %s {shlex.quote(text)} > {path}" for path, text in self.manifests(*dependencies).items()]
        return " && ".join([*edits, *[f"{self.tool} lock"] * (lock and self.tool in ("uv", "poetry")), FIX])

    def seen(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def managed(user):
    wheels = offer_wheels(user)
    for wheel in list(wheels.iterdir()):  # laid out as an index too, which poetry needs
        (folder := user.root / "index" / wheel.name.partition("-")[0]).mkdir(parents=True, exist_ok=True)
        (folder / wheel.name).symlink_to(wheel)
    user.env["POETRY_KEYRING_ENABLED"] = "false"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=user.root / "index")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield lambda tool, *dependencies: Managed(user, tool, f"http://127.0.0.1:{server.server_port}", *dependencies)
        server.shutdown()


@pytest.mark.parametrize("tool", TOOLS)
def test_a_breaking_bump_is_refused_and_a_bump_with_a_drop_is_exact(managed, tool):
    calc = managed(tool, "dep==1", "helper")
    before = fingerprint(calc.venv)

    run = calc.project.fix(by_attempt(calc.asking_for("dep==4", "helper"), calc.asking_for("dep==2")))

    assert (run["outcome"], run["attempts"]) == ("verified", 2), run["reason"]
    assert list(dict.fromkeys(calc.seen())) == ["dep1 helper1 inner1", "dep4 helper1 inner1", "dep2"]
    assert fingerprint(calc.venv) == before


@pytest.mark.parametrize("tool", ["pip", "uv", "poetry"])
def test_an_added_dependency_is_installed(managed, tool):
    calc = managed(tool, "dep==1")

    run = calc.project.fix(calc.asking_for("dep==1", "helper"))

    assert (run["outcome"], calc.seen()[-1]) == ("verified", "dep1 helper1 inner1"), run["reason"]


def test_a_dropped_dependency_stays_while_another_needs_it(managed):
    calc = managed("pip", "inner", "helper", "pluggy")

    run = calc.project.fix(calc.asking_for("helper"))

    assert (run["outcome"], calc.seen()[-1]) == ("verified", "helper1 inner1"), run["reason"]


@pytest.mark.parametrize("tool", ["requirements", "uv", "poetry"])
def test_a_venv_that_is_behind_its_manifest_is_not_what_gets_tested(managed, tool):
    calc = managed(tool, "dep==1")
    calc.project.write(calc.manifests("dep==2"))
    if tool != "requirements":
        calc.project.sh(tool, "lock")
    before = fingerprint(calc.venv)

    run = calc.project.fix(FIX)

    assert (run["outcome"], set(calc.seen())) == ("verified", {"dep2"}), run["reason"]
    assert fingerprint(calc.venv) == before


def test_a_lockfile_that_is_left_behind_is_named_on_every_run(managed):
    calc = managed("uv", "dep==1")

    for _ in range(2):
        run = calc.project.fix(calc.asking_for("dep==2", lock=False))

        assert (run["outcome"], calc.seen()[-1]) == ("verified", "dep2")
        assert "installing would rewrite uv.lock" in [gate["detail"] for gate in run["evidence"]]


def test_a_version_that_does_not_exist_is_refused(managed):
    calc = managed("pip", "dep==1")

    run = calc.project.fix(calc.asking_for("dep==9"), "--attempts", "1")

    assert run["outcome"] == "failed"
    assert "cannot be installed" in run.gate("checks")["detail"]


def test_a_later_run_takes_the_install_from_the_store(managed, user):
    calc = managed("pip", "dep==1")
    calc.project.fix(calc.asking_for("dep==2"))
    (user.root / "wheels/dep-2-py3-none-any.whl").unlink()
    calc.log.unlink()

    run = calc.project.fix(calc.asking_for("dep==2"))

    assert (run["outcome"], calc.seen()[0], calc.seen()[-1]) == ("verified", "dep1", "dep2")
