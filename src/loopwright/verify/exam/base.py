"""The files of the base, read on demand."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from loopwright.verify.names import is_test
from loopwright.verify.syntax import language_of
from loopwright.workspace.repo import Repo


def decoded(content: bytes) -> str:
    """Loses nothing, so that a file can be written back."""
    return content.decode(errors="surrogateescape")


def joined(folder: str, path: str) -> str:
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole


class Base:
    def __init__(self, repo: Repo, tree: str) -> None:
        self.repo, self.files = repo, repo.files(tree)
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str:
        return self.texts([path])[0]

    def texts(self, paths: Sequence[str]) -> list[str]:
        unread = [path for path in paths if path not in self._texts]
        self._texts.update(zip(unread, map(decoded, self.repo.read([self.files.get(p) for p in unread])), strict=True))
        return [self._texts[path] for path in paths]

    @cached_property
    def folders(self) -> set[str]:
        return {"", *(path[: slash.start()] for path in self.files for slash in re.finditer("/", path))}

    @cached_property
    def test_code(self) -> str:
        return "\n".join(self.texts([path for path in self.files if language_of(path) and is_test(path)]))

    def imports_own_code(self, path: str) -> bool:
        """A file that imports nothing of the project can only be testing itself."""
        text = self.text(path)
        if not path.endswith(".py"):
            return bool(re.search(r"""(from|require\(|import\(?)\s*['"]\.""", text))
        modules = set(re.findall(r"^[^\S\n]*(?:from|import)\s+(\.|\w+)", text, re.MULTILINE))
        own = {part for file in self.files if file.endswith(".py") and file != path for part in file[:-3].split("/")}
        return bool(modules & {".", *own})
