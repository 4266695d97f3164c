"""Commits on the base that the loop has not seen."""

import time

from loopwright.core.records import Item
from loopwright.core.text import clip, one_line, plain
from loopwright.workspace.repo import Repo

PREFIX = "commit:"
FIRST_LOOK_DAYS = 7
FIRST_LOOK_COMMITS = 50


def items(repo: Repo, base: str, seen: str) -> list[Item]:
    """Oldest first. Never the loop's own, which would feed it for ever."""
    recent = [f"--since=@{time.time() - FIRST_LOOK_DAYS * 86400:.0f}", f"-n{FIRST_LOOK_COMMITS}"]
    span = [f"^{seen}"] if seen and repo.resolve(f"{seen}^{{commit}}") else recent
    shape = ("--format=%x01%H%x00%an%x00%s%x00%b%x00", "--name-only", "--no-show-signature", "--no-renames")
    log = repo.git("log", "--first-parent", "--diff-merges=first-parent", "--reverse", *shape, *span, base, "--")
    found = []
    for entry in f"\n{log}".split("\n\x01")[1:]:
        commit, author, subject, body, files = [*entry.split("\0"), "", "", "", ""][:5]
        if "\nLoopwright-Run: " not in f"\n{body}" and len(commit) == len(base):
            text = plain(f"{clip(body, 1500)}\nFiles: {clip(' '.join(files.split()), 600)}".strip())
            found.append(
                Item(PREFIX + commit[:12], one_line(subject), text, {"commit": commit, "author": plain(author)})
            )
    return found
