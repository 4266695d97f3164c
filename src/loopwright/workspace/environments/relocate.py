"""Make a copied environment refer to its new home, and to the worktree instead of the checkout."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

from loopwright.workspace import files

Moves = Mapping[Path, Path]


def moved(content: bytes, moves: Moves) -> bytes:
    """Replace whole paths in one pass, the longest first."""
    table = {os.fsencode(old): os.fsencode(new) for old, new in moves.items()}
    table |= {f"file://{quote(str(old))}".encode(): f"file://{quote(str(new))}".encode() for old, new in moves.items()}
    either = b"|".join(map(re.escape, sorted(table, key=len, reverse=True)))
    return re.sub(rb"(?:" + either + rb")(?![\w.-])", lambda found: table[found[0]], content)


def rewrite(paths: Iterable[Path], moves: Moves) -> None:
    for path in paths:
        if path.is_symlink():
            target = os.readlink(os.fsencode(path))
            if (new := moved(target, moves)) != target:
                path.unlink()
                os.symlink(new, path)
        elif path.is_file() and path.stat().st_size < 2**20:
            content = path.read_bytes()
            if b"\0" not in content and (new := moved(content, moves)) != content:
                files.write(path, new, path.stat().st_mode)
