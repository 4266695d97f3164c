"""The project's own code among the installed packages: it must be the worktree's, never a copy or the checkout's."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from loopwright.workspace import files
from loopwright.workspace.environments.base import Place, contents

WHERE_FROM = """
import importlib.util, json, sys
def origin(name):
    spec = importlib.util.find_spec(name)
    return spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
with open(sys.argv[1], "w") as file:
    json.dump([sys.path, {name: origin(name) for name in sys.argv[2:]}], file)
"""


@dataclass(frozen=True)
class Distribution:
    info: Path
    version: str

    @cached_property
    def _direct_url(self) -> dict[str, Any]:
        return dict(json.loads(contents(self.info / "direct_url.json") or b"{}"))

    @property
    def is_editable(self) -> bool:
        return bool(self._direct_url.get("dir_info", {}).get("editable"))

    def folder_in(self, homes: Sequence[Path]) -> Path | None:
        """The folder of the repository that it was installed from."""
        source = Path(unquote(self._direct_url.get("url", "").removeprefix("file://")))
        found = (source.relative_to(home) for home in homes if source.is_relative_to(home))
        return next(found, None) if "dir_info" in self._direct_url else None

    def code(self) -> list[str]:
        rows = csv.reader(contents(self.info / "RECORD").decode(errors="replace").splitlines())
        return [row[0] for row in rows if row and row[0].endswith((".py", ".so")) and not row[0].startswith("..")]


def distributions(search_path: Sequence[Path]) -> dict[str, Distribution]:
    found = {}
    for folder in reversed(search_path):
        for info in (*folder.glob("*.egg-info"), *folder.glob("*.dist-info")):
            name, _, rest = info.stem.partition("-")
            if rest:
                found[str(canonicalize_name(name))] = Distribution(info, rest.partition("-")[0])
    return found


def link(copy: Distribution, packages: Path, sources: Sequence[Path]) -> bool:
    """Put links to the source in place of an installed copy. False if the copy has parts that take a build."""
    code = copy.code()
    tops = {path.partition("/")[0] for path in code}
    homes = {top: next((folder for folder in sources if (folder / top).exists()), None) for top in tops}
    if any(not home for home in homes.values()) or any(path.endswith(".so") for path in code):
        return False
    for top, home in homes.items():
        assert home
        if (packages / top).resolve() != home / top:
            files.remove(packages / top)
            (packages / top).symlink_to(home / top)
    return True


def foreign(own: Sequence[Distribution], sources: Sequence[Path], venv: Path, place: Place, folder: str) -> str | None:
    """Ask the interpreter itself where each of the project's installed modules would come from."""
    if not own:
        return None
    modules = {path.parent.name for source in sources for path in source.glob("*/__init__.py")}
    modules |= {path.stem for source in sources for path in source.glob("*.py")}
    names = {path.partition("/")[0].removesuffix(".py") for found in own for path in found.code()}
    names |= {found.info.stem.partition("-")[0].lower() for found in own}
    answer = place.private / "origins.json"
    asked = sorted(name for name in modules & names if name.isidentifier())
    place.run([str(venv / "bin/python"), "-I", "-c", WHERE_FROM, str(answer), *asked], folder)
    search_path, origins = json.loads(answer.read_bytes())
    for entry in search_path:
        if Path(entry).resolve().is_relative_to(place.checkout):
            return f"Python's search path holds {entry}"
    for name, origin in origins.items():
        path = Path(origin or place.worktree).resolve()
        if path.is_relative_to(venv) or not path.is_relative_to(place.worktree):
            return f"Python would import `{name}` from {origin}"
    return None
