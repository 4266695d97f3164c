"""Which Python the user runs a project with."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from loopwright.workspace.environments.python.requirements import LOCKS

VENV_NAMES = (".venv", "venv", "env", ".env")
NAMED_PROGRAM = re.compile(r"""([^\s'";&|=(]*/bin)/([\w.-]+)""")
QUESTION = """
import json, os, site, sys, sysconfig
user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
print(json.dumps([
    os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "%d.%d" % sys.version_info[:2],
    [path for path in sys.path if path in user + site.getsitepackages()],
    [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)]
    + [os.path.join(site.getuserbase(), "bin") for _ in user],
]))
"""


@dataclass(frozen=True)
class Interpreter:
    base: Path
    version: str
    packages: tuple[Path, ...]
    scripts: tuple[Path, ...]
    spelling: str = ""
    """Its folder as a check writes it, such as `~/venvs/app/bin`."""


def venv_in(folder: Path, commands: Sequence[str] = ()) -> str | None:
    """The venv in a project's folder: one that a check names, the active one, or one with a usual name."""
    active = os.environ.get("VIRTUAL_ENV") or os.path.dirname(os.path.dirname(shutil.which("python") or ""))
    beside = [active] if folder in (Path(active).parent, Path(active.partition("/.direnv/")[0])) else []
    named = [os.path.dirname(spelling) for spelling, _ in NAMED_PROGRAM.findall(" ".join(commands))]
    venvs = (Path(os.path.normpath(folder / name)) for name in (*named, *beside, *VENV_NAMES))
    found = (venv for venv in venvs if folder in venv.parents and (venv / "pyvenv.cfg").is_file())
    return next((str(venv.relative_to(folder)) for venv in found), None)


def shares_venv(checkout: Path, folder: str) -> bool:
    """A project with no lockfile of its own runs in the venv of a folder above it."""
    has_lock = any((checkout / folder / name).exists() for name in LOCKS)
    return not has_lock and any(venv_in(checkout / parent) for parent in Path(folder).parents)


def named_in(commands: Sequence[str], project: Path, checkout: Path) -> Interpreter | None:
    """A Python outside the checkout that a check names by its path, or by the path of one of its tools."""
    for spelling, program in NAMED_PROGRAM.findall(" ".join(commands)):
        folder = Path(os.path.normpath(project / os.path.expanduser(os.path.expandvars(spelling))))
        if program.startswith("python"):
            python = shutil.which(folder / program)
        elif program == "pytest" or folder.with_name("pyvenv.cfg").is_file():
            python = shutil.which(folder / "python") or shutil.which(folder / "python3")
        else:
            continue
        if python and not folder.is_relative_to(checkout) and (found := ask(str(python), project)):
            return replace(found, spelling=spelling)
    return None


def outside(project: Path) -> Interpreter | None:
    """The Python that the user's tools would start in this folder."""
    active = os.environ.get("VIRTUAL_ENV")
    found = shutil.which(f"{active}/bin/python") if active else _poetry_python(project)
    found = found or shutil.which("python") or shutil.which("python3")
    return ask(found, project) if found else None


@cache
def _poetry_python(project: Path) -> str | None:
    if not (project / "poetry.lock").exists() or not shutil.which("poetry"):
        return None
    asked = ["poetry", "env", "info", "--executable"]
    answer = subprocess.run(asked, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    return shutil.which(answer.stdout.strip()) if not answer.returncode else None


@cache
def ask(python: str, project: Path) -> Interpreter | None:
    # In the project's folder, since a version manager's shim looks there.
    question = "import sys; del sys.path[0]" + QUESTION
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONSAFEPATH")}
    answer = subprocess.run(
        [python, "-c", question],
        cwd=project,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=60,
    )
    if answer.returncode:
        return None
    base, version, packages, scripts = json.loads(answer.stdout.splitlines()[-1])
    return Interpreter(Path(base), version, tuple(map(Path, packages)), tuple(map(Path, scripts)))


def packages_of(venv: Path) -> Path:
    return next(venv.glob("lib/py*/site-packages"), venv)
