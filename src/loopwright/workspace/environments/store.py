"""Installed environments, kept across runs and slots. The least recently used go first."""

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from loopwright.core.home import work_home
from loopwright.core.locks import try_lock
from loopwright.workspace import files
from loopwright.workspace.environments.relocate import Moves

MOST_ENTRIES = 16
MOST_BYTES = 5 * 2**30
LOCK_WAIT = 120


def fetch(key: str, roots: Sequence[Path], homes: Sequence[Path]) -> Moves | None:
    """Copy a stored environment into `roots`, and say which of its paths have moved."""
    entry = _folder() / key
    with try_lock(_folder() / "lock", LOCK_WAIT) as won:
        if not won or not (about := _about(entry)):
            return None
        os.utime(entry / "about.json")
        for number, root in enumerate(roots):
            files.remove(root)
            if (entry / str(number)).exists():
                files.copy(entry / str(number), root)
        return dict(zip(map(Path, about["homes"]), homes, strict=True))


def put(key: str, roots: Sequence[Path], homes: Sequence[Path]) -> None:
    size = sum(map(files.size, roots))
    with try_lock(_folder() / "lock", LOCK_WAIT) as won:
        if not won or size > MOST_BYTES or _about(_folder() / key):
            return
        _make_room(size)
        draft = Path(tempfile.mkdtemp(dir=_folder()))
        for number, root in enumerate(roots):
            if root.is_dir() and not root.is_symlink():
                files.copy(root, draft / str(number))
        (draft / "about.json").write_text(json.dumps({"homes": list(map(str, homes)), "bytes": size}))
        draft.rename(_folder() / key)


def _make_room(size: int) -> None:
    entries = {}
    for entry in _folder().glob("*/"):
        if _about(entry):
            entries[entry] = (entry / "about.json").stat().st_mtime
        else:
            files.remove(entry)
    for number, entry in enumerate(sorted(entries, key=entries.__getitem__, reverse=True), 2):
        size += _about(entry)["bytes"]
        if number > MOST_ENTRIES or size > MOST_BYTES:
            (entry / "about.json").unlink()
            files.remove(entry)


def _about(entry: Path) -> dict[str, Any]:
    """Empty for one that a run which died left half written, or half removed."""
    try:
        return dict(json.loads((entry / "about.json").read_bytes()))
    except (OSError, ValueError):
        return {}


def _folder() -> Path:
    return work_home() / "environments"
