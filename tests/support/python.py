"""Python projects with real environments, installed with no network from the tools' wheels and tiny ones."""

import hashlib
import os
import sys
import zipfile
from pathlib import Path

from support.lean import NO_COLLECTOR, compiled_wheels
from support.project import BUGGY_PYTHON, TOOLS

BACKENDS = {"setuptools": "setuptools.build_meta", "hatchling": "hatchling.build"}
PLAIN_PYTHON = os.path.realpath(sys.executable)
FIX = "sed -i.bak 's/a - b/a + b/' src/calc/__init__.py && rm src/calc/*.bak"
SOURCE = {
    ".gitignore": ".venv\n*.egg-info\n__pycache__\nbuild\n*.so\n",
    "src/calc/__init__.py": BUGGY_PYTHON["calc.py"],
    "tests/test_calc.py": BUGGY_PYTHON["tests/test_calc.py"],
}


def pyproject(*dependencies, backend="hatchling", more=""):
    return (
        f'[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{BACKENDS[backend]}"\n'
        f'[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.11"\n'
        f"dependencies = {list(dependencies)}\n{more}"
    )


def offer_wheels(user):
    """Make a folder of wheels the user's only source of packages. `helper` needs `inner`."""
    folder = user.root / "wheels"
    folder.mkdir()
    for wheel in compiled_wheels(TOOLS / "wheels"):
        (folder / wheel.name).symlink_to(wheel.resolve())
    for version in "1234":
        _build_wheel(folder, "dep", version)
    _build_wheel(folder, "inner", "1")
    _build_wheel(folder, "helper", "1", "Requires-Dist: inner\n")
    (user.home / ".pip").mkdir(exist_ok=True)
    (user.home / ".pip/pip.conf").write_text("[install]\ncompile = no\n")
    user.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "UV_OFFLINE": "1", "UV_FIND_LINKS": str(folder)}
    return folder


def _build_wheel(folder, name, version, metadata=""):
    info = f"{name}-{version}.dist-info"
    content = {
        f"{name}/__init__.py": f"VERSION = {version}\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    content[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*content, f"{info}/RECORD"))
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in content.items():
            wheel.writestr(path, text)


def make_venv(project, *packages, at=".venv"):
    venv = project.path / at
    project.sh("uv", "venv", "-q", "--python", PLAIN_PYTHON, venv)
    (next(venv.glob("lib/*/site-packages")) / "no_collector.pth").write_text(NO_COLLECTOR)
    if packages:
        project.sh("uv", "pip", "install", "-q", "--python", venv / "bin/python", *packages)
    return venv


def fingerprint(folder):
    """Every file's bytes and every link's target."""
    paths = (Path(top, name) for top, folders, names in os.walk(folder) for name in (*folders, *names))
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and hashlib.sha1(path.read_bytes()).digest()
        for path in paths
    }
