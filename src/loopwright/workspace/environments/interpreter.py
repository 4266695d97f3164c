"""Which Python the user runs a project with."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

VENV_NAMES = (".venv", "venv", "env", ".env")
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


def venv_in(folder: Path) -> str | None:
    return next((name for name in VENV_NAMES if (folder / name / "pyvenv.cfg").is_file()), None)


def outside_interpreter(project: Path) -> Interpreter | None:
    """The Python that the user's shell would start in this folder."""
    active = os.environ.get("VIRTUAL_ENV")
    found = shutil.which(f"{active}/bin/python") if active else None
    found = found or shutil.which("python") or shutil.which("python3")
    return _ask(found, project) if found else None


@cache
def _ask(python: str, project: Path) -> Interpreter | None:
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
