"""The two ways in which a worktree gets a venv."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments import relocate
from loopwright.workspace.environments.base import Place, digest, listing, prepend_path
from loopwright.workspace.environments.python import own_source
from loopwright.workspace.environments.python.distributions import Distribution, distributions
from loopwright.workspace.environments.python.environment import Python
from loopwright.workspace.environments.python.interpreter import Interpreter, packages_of

# Where an editable install records the path of its source.
POINTERS = ("*.pth", "*.egg-link", "_*editable*.py", "_*_loader.py")
OUTER = "00-outer.pth"  # named to be read early
LAUNCHER = re.compile(rb"#!(?:/[^\n]*/python[\d.]*(?: -\w+)?\n|/bin/sh\n'''exec' [^\n]*python[^\n]*\n' '''\n)")
# A command such as `PYTHONPATH=src pytest` hides whatever was put on PYTHONPATH, but not this.
PROBE_PATH = "import os, sys; p = os.environ.get('LOOPWRIGHT_PYTHONPATH'); p and sys.path.insert(0, p)\n"


class Venv(Python):
    def relocate(self, moves: relocate.Moves) -> None:
        for script, content in _python_scripts(self.venv / "bin"):
            self.write_script(script.name, content)
        links = [path for path in self.packages.iterdir() if path.is_symlink()]
        pointers = [path for name in (*POINTERS, "*/direct_url.json") for path in self.packages.glob(name)]
        # Poetry records absolute paths, by which a reinstall would delete the user's own files.
        pointers += [path.with_name("RECORD") for path in pointers if path.name == "direct_url.json"]
        relocate.rewrite([*(self.venv / "bin").glob("[Aa]ctivate*"), *links, *pointers], moves)
        files.write(self.packages / "loopwright.pth", PROBE_PATH.encode())

    def write_script(self, name: str, body: bytes) -> None:
        # Started through sh, since a `#!` line cannot hold a space or a long path.
        python = shlex.quote(str(self.venv / "bin/python"))
        launcher = os.fsencode(f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n")
        files.write(self.venv / "bin" / name, launcher + body, 0o755)


class Copied(Venv):
    def __init__(self, place: Place, folder: str, name: str) -> None:
        super().__init__(place, folder)
        self.source = place.checkout / folder / name
        self.relative = os.path.join(folder, name)
        self.is_committed = f"{self.relative}/pyvenv.cfg" in place.tracked  # then the tree's own stays untouched
        self.venv = place.private / self.name if self.is_committed else place.worktree / self.relative

    @property
    def search_path(self) -> list[Path]:
        return [self.packages]

    def origin(self) -> str:
        return listing([self.source, packages_of(self.source)])

    def copy_from_checkout(self) -> None:
        files.inside(self.place.worktree, self.relative)
        files.copy(self.source, self.venv)
        self.relocate({self.place.checkout: self.place.worktree, self.source.resolve(): self.venv})


class Overlay(Venv):
    """Sees the outer packages read-only, with their editable installs pointed at the worktree."""

    def __init__(self, place: Place, folder: str, outer: Interpreter) -> None:
        super().__init__(place, folder)
        self.outer = outer
        self.venv = place.private / self.name
        self.views = place.private / f"{self.name}-views"  # outside the venv, where no installer removes anything

    @property
    def roots(self) -> list[Path]:
        return [self.venv, self.views]

    @property
    def search_path(self) -> list[Path]:
        return [self.packages, *own_source.added_paths([self.packages / OUTER])]

    @property
    def replaces(self) -> list[tuple[Path, Path]]:
        spelled = [Path(self.outer.spelling)] if self.outer.spelling else []
        return [(folder, self.venv / "bin") for folder in (*self.outer.scripts, *spelled)]

    def activate(self, env: dict[str, str], cache: Path) -> None:
        if str(self.outer.scripts[0]) not in env.get("PATH", "").split(os.pathsep):
            prepend_path(env, self.outer.scripts[0])  # for its compiled tools, such as ruff
        super().activate(env, cache)

    def remove(self, unwanted: Sequence[Distribution]) -> None:
        """An outer package cannot be uninstalled, so its folder gives way to links to all the others."""
        super().remove(unwanted)
        seen = list(self.outer.packages)
        for number, folder in enumerate(self.outer.packages if unwanted else ()):
            inside = distributions([folder])
            if gone := [inside.pop(found.name) for found in unwanted if found.name in inside]:
                hidden = _entries(gone) - _entries(inside.values())
                seen[number] = self.views / str(number) / folder.name
                seen[number].mkdir(parents=True)
                for entry in folder.iterdir():
                    if entry.name in hidden:
                        if entry.suffix == ".pth":
                            files.remove(self.packages / entry.name)
                    else:
                        (seen[number] / entry.name).symlink_to(entry)
        _write_outer(self.packages, seen)

    def origin(self) -> str:
        return digest([self.outer, listing(self.outer.packages)])

    def copy_from_checkout(self) -> None:
        outer = self.outer
        for root in self.roots:
            files.remove(root)
        config = f"home = {outer.base.parent}\ninclude-system-site-packages = false\n"
        files.write(self.venv / "pyvenv.cfg", os.fsencode(config))
        packages = self.venv / f"lib/python{outer.version}/site-packages"
        _write_outer(packages, outer.packages)
        for folder in reversed(outer.packages):
            for pointer in (path for name in POINTERS for path in folder.glob(name) if path.is_file()):
                files.write(packages / pointer.name, pointer.read_bytes())
        (self.venv / "bin").mkdir()
        for name in ("python", "python3", f"python{outer.version}"):
            (self.venv / "bin" / name).symlink_to(outer.base)
        self.relocate({self.place.checkout: self.place.worktree})
        for folder in reversed(outer.scripts):
            for script, body in _python_scripts(folder, only_for=outer.scripts):
                self.write_script(script.name, body)


def _write_outer(packages: Path, outer: Sequence[Path]) -> None:
    # As plain lines, the outer folders' own .pth files are not read.
    files.write(packages / OUTER, b"".join(os.fsencode(f"{path}\n") for path in outer))


def _entries(installed: Iterable[Distribution]) -> set[str]:
    """What these have put directly in their folder of packages."""
    tops = ([found.info.name, *(found.files() or found.modules())] for found in installed)
    return {path.partition("/")[0] for paths in tops for path in paths}


def _python_scripts(folder: Path, only_for: Sequence[Path] = ()) -> Iterator[tuple[Path, bytes]]:
    """Each script that starts a Python, and its text after the launcher."""
    for script in list(folder.glob("*")):
        if script.is_file() and not script.is_symlink() and os.access(script, os.R_OK):
            with script.open("rb") as file:
                launcher = LAUNCHER.match(head := file.read(2048))
                if launcher and (not only_for or any(os.fsencode(own) in launcher[0] for own in only_for)):
                    yield script, head[launcher.end() :] + file.read()
