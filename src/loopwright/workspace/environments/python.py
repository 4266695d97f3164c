"""A Python project's environment: a copy of its venv, or a thin venv over an interpreter outside the checkout."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments import relocate
from loopwright.workspace.environments.base import Environment, Place, digest, listing, prepend_path
from loopwright.workspace.environments.interpreter import Interpreter, outside_interpreter, venv_in

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")
# Where an editable install records the path of its source.
POINTERS = ("*.pth", "*.egg-link", "_*editable*.py", "_*_loader.py")
LAUNCHER = re.compile(rb"#!(?:/[^\n]*/python[\d.]*(?: -\w+)?\n|/bin/sh\n'''exec' [^\n]*python[^\n]*\n' '''\n)")
# A command such as `PYTHONPATH=src pytest` hides whatever was put on PYTHONPATH, but not this.
PROBE_PATH = "import os, sys; p = os.environ.get('LOOPWRIGHT_PYTHONPATH'); p and sys.path.insert(0, p)\n"


class Python(Environment):
    venv: Path

    @property
    def roots(self) -> list[Path]:
        return [self.venv]

    @property
    def packages(self) -> Path:
        return _packages(self.venv)

    def activate(self, env: dict[str, str]) -> None:
        prepend_path(env, self.venv / "bin")
        env |= {"VIRTUAL_ENV": str(self.venv), "UV_PROJECT_ENVIRONMENT": str(self.venv), "UV_NO_SYNC": "1"}

    def settle_in(self, moves: relocate.Moves) -> None:
        for script, content in _python_scripts(self.venv / "bin"):
            self.write_script(script.name, content)
        links = [path for path in self.packages.iterdir() if path.is_symlink()]
        pointers = [path for name in (*POINTERS, "*/direct_url.json") for path in self.packages.glob(name)]
        relocate.rewrite([*(self.venv / "bin").glob("[Aa]ctivate*"), *links, *pointers], moves)
        files.write(self.packages / "loopwright.pth", PROBE_PATH.encode())

    def write_script(self, name: str, body: bytes) -> None:
        # Started through sh, since a `#!` line cannot hold a space or a long path.
        python = shlex.quote(str(self.venv / "bin/python"))
        launcher = os.fsencode(f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n")
        files.write(self.venv / "bin" / name, launcher + body, 0o755)


class Venv(Python):
    def __init__(self, place: Place, folder: str, name: str) -> None:
        super().__init__(place, folder)
        self.source = place.checkout / folder / name
        self.venv = place.worktree / folder / name

    def origin(self) -> str:
        return listing([self.source, _packages(self.source)])

    def copy_from_checkout(self) -> None:
        checkout, worktree = self.place.checkout, self.place.worktree
        files.copy(self.source, files.inside(worktree, str(self.venv.relative_to(worktree))))
        self.settle_in({checkout: worktree, self.source.resolve(): self.venv})


class Overlay(Python):
    """Sees the outer packages read-only, with their editable installs pointed at the worktree."""

    def __init__(self, place: Place, folder: str, outer: Interpreter) -> None:
        super().__init__(place, folder)
        self.outer = outer
        self.venv = place.private / self.name

    def origin(self) -> str:
        return digest([self.outer, listing(self.outer.packages)])

    def copy_from_checkout(self) -> None:
        outer = self.outer
        files.remove(self.venv)
        config = f"home = {outer.base.parent}\ninclude-system-site-packages = false\n"
        files.write(self.venv / "pyvenv.cfg", os.fsencode(config))
        packages = self.venv / f"lib/python{outer.version}/site-packages"
        # Named to be read first. As plain lines, the outer folders' own .pth files are not read.
        files.write(packages / "00-outer.pth", b"".join(os.fsencode(f"{path}\n") for path in outer.packages))
        for folder in reversed(outer.packages):
            for pointer in (path for name in POINTERS for path in folder.glob(name) if path.is_file()):
                files.write(packages / pointer.name, pointer.read_bytes())
        (self.venv / "bin").mkdir()
        for name in ("python", "python3", f"python{outer.version}"):
            (self.venv / "bin" / name).symlink_to(outer.base)
        self.settle_in({self.place.checkout: self.place.worktree})
        for folder in reversed(outer.scripts):
            for script, body in _python_scripts(folder, only_for=outer.scripts):
                self.write_script(script.name, body)


def find(place: Place, tracked: Sequence[str]) -> list[Environment]:
    projects = {"", *(os.path.dirname(path) for path in tracked if os.path.basename(path) in MANIFESTS)}
    found: list[Environment] = [
        Venv(place, folder, name) for folder in sorted(projects) if (name := venv_in(place.checkout / folder))
    ]
    needs_root = not venv_in(place.checkout) and any(path.endswith(".py") for path in tracked)
    if needs_root and (outer := outside_interpreter(place.checkout)):
        found.append(Overlay(place, "", outer))
    return found


def _packages(venv: Path) -> Path:
    return next(venv.glob("lib/py*/site-packages"), venv)


def _python_scripts(folder: Path, only_for: Sequence[Path] = ()) -> Iterator[tuple[Path, bytes]]:
    """Each script that starts a Python, and its text after the launcher."""
    for script in list(folder.glob("*")):
        if script.is_file() and not script.is_symlink() and os.access(script, os.R_OK):
            with script.open("rb") as file:
                launcher = LAUNCHER.match(head := file.read(2048))
                if launcher and (not only_for or any(os.fsencode(own) in launcher[0] for own in only_for)):
                    yield script, head[launcher.end() :] + file.read()
