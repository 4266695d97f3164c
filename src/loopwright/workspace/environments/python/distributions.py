"""The packages that are installed, as their own records describe them."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from loopwright.workspace.environments.base import contents
from loopwright.workspace.environments.python import requirements


@dataclass(frozen=True)
class Distribution:
    name: str
    version: str
    info: Path

    @cached_property
    def _direct_url(self) -> dict[str, Any]:
        return dict(json.loads(self._read("direct_url.json") or "{}"))

    @property
    def is_editable(self) -> bool:
        return bool(self._direct_url.get("dir_info", {}).get("editable"))

    @property
    def was_asked_for(self) -> bool:
        return (self.info / "REQUESTED").exists()

    def folder_in(self, homes: Sequence[Path]) -> Path | None:
        """The folder of the repository that it was installed from."""
        source = Path(unquote(self._direct_url.get("url", "").removeprefix("file://")))
        found = (source.relative_to(home) for home in homes if source.is_relative_to(home))
        return next(found, None) if "dir_info" in self._direct_url else None

    def files(self, *endings: str) -> list[str]:
        """Those in the folder of packages."""
        paths = (row[0] for row in csv.reader(self._read("RECORD").splitlines()) if row)
        return [path for path in paths if path.endswith(endings or "") and ".." not in path and path[:1] != "/"]

    def modules(self) -> set[str]:
        tops = {path.partition("/")[0].removesuffix(".py") for path in self.files(".py")}
        return {*tops, *self._read("top_level.txt").split(), self.name.replace("-", "_")}

    def requires(self) -> list[str]:
        return re.findall(r"(?m)^Requires-Dist: (.*)", self._read("METADATA").partition("\n\n")[0])

    def _read(self, name: str) -> str:
        return contents(self.info / name).decode(errors="replace")


def distributions(search_path: Sequence[Path]) -> dict[str, Distribution]:
    found = {}
    for folder in reversed(search_path):
        for info in (*folder.glob("*.egg-info"), *folder.glob("*.dist-info")):
            spelling, _, rest = info.stem.partition("-")
            if rest:
                name = str(canonicalize_name(spelling))
                found[name] = Distribution(name, rest.partition("-")[0], info)
    return found


def orphans(
    installed: Mapping[str, Distribution], dropped: Iterable[str], wanted: Sequence[Requirement], python: str
) -> list[Distribution]:
    """What was dropped, and what came only with it, unless something that stays still needs it."""

    def closure(wishes: Iterable[Requirement]) -> set[str]:
        pending, seen = list(wishes), set()
        for wish in pending:
            if wish.name in installed and (key := (wish.name, frozenset(wish.extras))) not in seen:
                seen.add(key)
                pending += requirements.parse(installed[wish.name].requires(), python, wish.extras)
        return {name for name, _ in seen}

    gone = installed.keys() & dropped
    gone |= {name for name in closure(requirements.parse(gone, python)) if not installed[name].was_asked_for}
    needed = closure([*wanted, *requirements.parse(installed.keys() - gone, python)]) if gone else set()
    return [installed[name] for name in sorted(gone - needed)]
