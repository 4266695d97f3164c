"""Write `.loops/STATE.md`, the one file that a pass puts in the checkout."""

import re

from loopwright.core.errors import LoopwrightError
from loopwright.core.text import one_line
from loopwright.workspace.repo import Repo

PATH, DRAFT = ".loops/STATE.md", ".loops/.STATE.draft"
HEADER = "<!-- Written by Loopwright after each pass. Edits are lost: keep notes in MEMORY.md. -->\n"
MARKUP = re.compile(r"[\\`*\[\]<>&~]|(?<![^\W_])_|_(?![^\W_])|^[#+-]")


def as_text(text: str, limit: int) -> str:
    """One line, which Markdown shows as it is."""
    return MARKUP.sub(r"\\\g<0>", one_line(text, limit))


def write(repo: Repo, text: str) -> None:
    """One writer at a time."""
    path, draft = repo.root / PATH, repo.root / DRAFT
    if path.exists() and not path.read_text("utf-8", errors="replace").startswith(HEADER):
        raise LoopwrightError("someone else wrote the one that is there.", "Move your notes to .loops/MEMORY.md.")
    if repo.git("ls-files", "--", PATH):
        raise LoopwrightError("git tracks it.", f"Run `git rm --cached {PATH}`.")
    _have_git_ignore(repo)
    draft.unlink(missing_ok=True)
    with draft.open("x", encoding="utf-8") as file:
        file.write(HEADER + text)
    draft.replace(path)


def _have_git_ignore(repo: Repo) -> None:
    exclude = repo.common_dir / "info/exclude"
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("a+b") as file:
        file.seek(0)
        present = file.read().splitlines()
        if missing := [line for path in (PATH, DRAFT) if (line := f"/{path}".encode()) not in present]:
            file.write(b"\n".join([b"", *missing, b""]))
