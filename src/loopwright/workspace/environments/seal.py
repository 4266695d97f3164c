"""Notice any change to a copied environment, without reading it: no process can set a file's ctime."""

import marshal
import os
from collections.abc import Sequence
from pathlib import Path

from loopwright.workspace import files

FOLDER = 0
TOOL_CACHES = (".cache", ".vite", ".vite-temp")


class Seal:
    def __init__(self, file: Path) -> None:
        self.file = file

    def write(self, key: str, roots: Sequence[Path]) -> None:
        state = {path: stamp for path, stamp in scan(roots).items() if not _is_tool_cache(path)}
        self.file.parent.mkdir(parents=True, exist_ok=True)
        draft = self.file.with_suffix(".draft")
        draft.write_bytes(marshal.dumps((key, state)))
        draft.replace(self.file)

    def restore(self, key: str, roots: Sequence[Path]) -> bool:
        """Remove what was added since the seal. False if that is not enough, and a new copy is needed."""
        try:
            sealed_key, sealed = marshal.loads(self.file.read_bytes())
            found = scan(roots) if sealed_key == key else None
        except (OSError, ValueError, EOFError):
            found = None
        if found is None or any(found.get(p) != stamp and not p.endswith(".pyc") for p, stamp in sealed.items()):
            self.file.unlink(missing_ok=True)
            return False
        for path, stamp in found.items():
            if sealed.get(path) != stamp:
                files.remove(Path(path))
        return True


def scan(roots: Sequence[Path]) -> dict[str, int]:
    pending = [str(root) for root in roots if root.is_dir() and root.resolve() == root]
    found = dict.fromkeys(pending, FOLDER)
    found |= {str(root): -1 for root in roots if root.is_symlink()}
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.is_dir(follow_symlinks=False):
                found[entry.path] = FOLDER
                if entry.name not in TOOL_CACHES:
                    pending.append(entry.path)
            else:
                found[entry.path] = entry.stat(follow_symlinks=False).st_ctime_ns
    return found


def _is_tool_cache(path: str) -> bool:
    return path.rpartition("/")[2] in TOOL_CACHES
