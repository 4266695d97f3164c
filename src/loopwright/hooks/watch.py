"""Notice that a denied file has changed, however it was written, and whether or not git ignores it.

A look costs one `stat` for each folder and each denied file. Only a folder that has changed is listed.
"""

from __future__ import annotations

import os
import re
import time
import zlib
from collections.abc import Mapping

from loopwright.hooks import deny

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from typing import Any

MOST_FOLDERS = 1000
"""The shallowest. The Stop hook's gates see what git sees in the others."""
NOT_WALKED = (".git", "node_modules", "__pycache__", ".tox", ".nox")
GENERATED_MARKS = {"pyvenv.cfg", "CACHEDIR.TAG"}
# Claude Code and Loopwright write these themselves.
THEIR_OWN = r"\.claude/(worktrees|settings\.local\.|scheduled_tasks|loopwright/local|agent-memory)|\.loops/\.?STATE\."
SETTLED_AFTER = 20_000_000
"""Nanoseconds. A second write within one tick of the file system's clock leaves the same time."""


def look(root: str, rules: deny.Rules, seen: dict[str, Any]) -> dict[str, int | None]:
    """Bring `seen` up to date. Returns each changed file with the checksum that it had, or None if it is new."""
    folders, known = seen.setdefault("folders", {"": 0}), seen.setdefault("files", {})
    before = {path: checksum for path, (_, checksum) in known.items()}
    pending = list(folders)
    for folder in pending:
        try:
            stamp = os.stat(f"{root}/{folder}").st_mtime_ns
            if stamp == folders[folder]:
                continue
            entries = list(os.scandir(f"{root}/{folder}"))
        except OSError:
            if folder:
                del folders[folder]
            continue
        folders[folder] = _settled(stamp)
        if folder and any(entry.name in GENERATED_MARKS for entry in entries):
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.name in NOT_WALKED or path in known or f"{path}/" in folders or re.match(THEIR_OWN, path):
                continue
            if not entry.is_dir(follow_symlinks=False):
                if deny.is_denied(path, rules):
                    known[path] = [0, None]
            elif len(folders) < MOST_FOLDERS:
                folders[f"{path}/"] = 0
                pending.append(f"{path}/")
    for path, (stamp, _) in list(known.items()):
        try:
            if (now := os.stat(f"{root}/{path}").st_ctime_ns) != stamp:
                known[path] = [_settled(now), _checksum(f"{root}/{path}")]
        except OSError:
            del known[path]
    return {path: before.get(path) for path in {*before, *known} if before.get(path) != checksum_of(seen, path)}


def checksum_of(seen: Mapping[str, Any], path: str) -> int | None:
    return seen["files"][path][1] if path in seen["files"] else None


def _settled(stamp: int) -> int:
    return stamp if time.time_ns() - stamp > SETTLED_AFTER else 0


def _checksum(path: str) -> int:
    if not os.path.isfile(path):  # a pipe would never end
        return 0
    with open(path, "rb") as file:
        return zlib.crc32(file.read(2**20), os.path.getsize(path) % 2**32)
