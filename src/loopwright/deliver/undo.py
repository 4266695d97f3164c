"""git leaves a checkout half written when the disk fills or a filter fails. This puts it back."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.git import GitError
from loopwright.workspace.repo import Repo

# git has then written nothing, so whatever changed is a person's edit.
REFUSED = re.compile(r"would be (overwritten|removed)|would lose|not uptodate|index\.lock': File exists|fast-forward")


@contextmanager
def all_or_nothing(repo: Repo, paths: Sequence[Path]) -> Iterator[None]:
    """git replaces a file and never writes into it, so a hard link keeps the old one, and needs no free space."""
    new = [path for path in paths if not _is_file(path)]
    with tempfile.TemporaryDirectory(dir=repo.git_dir, prefix="loopwright-undo-") as folder:
        kept = {}
        for number, path in enumerate(paths):
            with suppress(OSError):  # it is new, or its file system has no hard links
                os.link(path, link := Path(folder, str(number)), follow_symlinks=False)
                kept[path] = link
        try:
            yield
        except GitError as error:
            if not REFUSED.search(error.message):
                _put_back(new, kept)
            raise


def _put_back(new: Sequence[Path], kept: dict[Path, Path]) -> None:
    for path in filter(_is_file, new):
        path.unlink()
    for path, link in kept.items():
        if path.is_dir() and not _is_file(path):  # git made it in the file's place
            files.remove(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        link.replace(path)


def _is_file(path: Path) -> bool:
    return path.is_symlink() or path.is_file()
