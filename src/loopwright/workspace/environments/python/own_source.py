"""The project's own code among the installed packages: it must be the worktree's, never a copy or the checkout's."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments.base import Place, contents
from loopwright.workspace.environments.python.distributions import Distribution
from loopwright.workspace.environments.python.interpreter import packages_of

WHERE_FROM = """
import sys
del sys.path[0]
import importlib.util, json
def origin(name):
    spec = importlib.util.find_spec(name)
    return spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
with open(sys.argv[1], "w") as file:
    json.dump([sys.path, {name: origin(name) for name in sys.argv[2:]}], file)
"""


def point_at_source(own: Distribution, packages: Path, sources: Sequence[Path], homes: Sequence[Path]) -> bool:
    """Put the worktree's source in place of an installed copy. False if that takes a build."""
    if own.is_editable:
        pointers = added_paths(packages / name for name in own.files(".pth"))
        return own.folder_in(homes) is not None and all(path.exists() for path in pointers)
    code = own.files(".py")
    tops = {path.partition("/")[0] for path in code}
    found = {next((folder for folder in sources if (folder / top).exists()), None) for top in tops}
    if not found or None in found or own.files(".so"):
        return False
    for path in code:
        files.remove(files.inside(packages.resolve(), path))
    # Not links, through which an uninstall would delete the source. Named to be read first.
    files.write(packages / f"0-{own.name}.pth", b"".join(sorted(os.fsencode(f"{home}\n") for home in found)))
    return True


def added_paths(pth_files: Iterable[Path]) -> list[Path]:
    lines = ((file, line.strip()) for file in pth_files for line in os.fsdecode(contents(file)).splitlines())
    return [file.parent / line for file, line in lines if line and not line.startswith(("#", "import ", "import\t"))]


def foreign(own: Sequence[Distribution], sources: Sequence[Path], venv: Path, place: Place, folder: str) -> str | None:
    """Ask the interpreter itself where each of the project's modules would come from."""
    ours = {module for found in own for module in found.modules()}
    asked = {
        name
        for source in sources
        for path in (*source.glob("*/__init__.py"), *source.glob("*.py"))
        # Only an install leads into src/, whereas any project may have its own `tests` or `utils` at the top.
        if (name := path.relative_to(source).parts[0].removesuffix(".py")) in ours or source.name == "src"
    }
    if not asked and all(map(_is_packages, added_paths(packages_of(venv).glob("*.pth")))):
        return None
    answer = place.private / "origins.json"
    modules = sorted(name for name in asked if name.isidentifier() and not name.startswith("__"))
    place.run([str(venv / "bin/python"), "-c", WHERE_FROM, str(answer), *modules], folder)
    search_path, origins = json.loads(answer.read_bytes())
    for entry in search_path:
        if (place.worktree / folder / entry).resolve().is_relative_to(place.checkout):
            return f"Python's search path holds {entry}"
    for name, origin in origins.items():
        path = (place.worktree / folder / (origin or "")).resolve()
        is_library = any(parent.name.startswith("python3") or _is_packages(parent) for parent in path.parents)
        is_elsewhere = path.is_relative_to(venv) or not path.is_relative_to(place.worktree)
        if is_elsewhere and (name in ours or not is_library):
            return f"Python would import `{name}` from {origin}"
    return None


def _is_packages(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages")
