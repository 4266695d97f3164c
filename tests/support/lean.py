"""A throw-away user's Python and wheels, made once for all tests. Starting pytest and pip is most of the suite."""

import hashlib
import os
import py_compile
import re
import shutil
import sys
import sysconfig
import tempfile
import venv
import zipfile
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".pytest_cache"
OURS = Path(sysconfig.get_path("purelib"))
# The other packages can be imported too. Without their records, pytest neither reads them nor loads their plugins.
RECORDED = ("pytest", "pytest_xdist", "pluggy", "execnet", "iniconfig", "packaging", "pygments", "pip", "loopwright")
NO_COLLECTOR = "import atexit, gc; gc.disable(); gc.collect = lambda *_: 0; atexit.register(gc.freeze)\n"
"""For a `.pth` file. Looking for cycles is a fifth of a short process's time."""
UNUSED = re.compile(r"pygments/lexers/(?!__init__|_mapping|python|diff)|/tests/|\.exe$")


def made_once(name, sources, make):
    """A folder that `make(draft, final)` fills. Workers may race for it, and the first to finish wins."""
    key = hashlib.sha1(repr([sorted(map(str, sources)), Path(__file__).read_text()]).encode()).hexdigest()[:8]
    final = CACHE / f"{name}-{key}"
    if not final.exists():
        CACHE.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=CACHE))
        make(draft, final)
        with suppress(OSError):
            draft.rename(final)
        shutil.rmtree(draft, ignore_errors=True)
    return final


@cache
def python_bin():
    """The folder that holds `python` and `pytest`."""
    entries = [entry for entry in OURS.iterdir() if entry.name not in ("__pycache__", "distutils-precedence.pth")]

    def make(draft, final):
        venv.create(draft, symlinks=True)
        packages = next(draft.glob("lib/*/site-packages"))
        for entry in entries:
            if entry.suffix != ".dist-info" or entry.name.partition("-")[0] in RECORDED:
                (packages / entry.name).symlink_to(entry)
        (packages / "no_collector.pth").write_text(NO_COLLECTOR)
        script = Path(sys.executable).with_name("pytest").read_text().partition("import ")
        (draft / "bin/pytest").write_text(f"#!{final}/bin/python\nimport {script[2]}")
        os.chmod(draft / "bin/pytest", 0o755)

    return made_once("python", entries, make) / "bin"


def compiled_wheels(folder):
    """These wheels with their bytecode, which each install and each build would otherwise compile anew."""
    wheels = list(folder.iterdir())

    def make(draft, _):
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(draft / wheel.name, "w") as new:
                record = next(name for name in old.namelist() if re.fullmatch(r"[^/]+\.dist-info/RECORD", name))
                for name in old.namelist():
                    if name != record and not UNUSED.search(name):
                        new.writestr(name, old.read(name))
                        if name.endswith(".py"):
                            new.write(_compiled(old.read(name), name, draft), cache_from_source(name))
                new.writestr(record, "".join(f"{name},,\n" for name in (*new.namelist(), record)))

    return list(made_once("wheels", wheels, make).glob("*.whl"))


def _compiled(code, name, scratch):
    (scratch / "source").write_bytes(code)
    by_hash = py_compile.PycInvalidationMode.CHECKED_HASH  # so that it is valid wherever it is installed
    return py_compile.compile(scratch / "source", scratch / "compiled", name, doraise=True, invalidation_mode=by_hash)
