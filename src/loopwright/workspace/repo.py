"""The user's repository: its objects and refs. Nothing here touches the checkout's files or index."""

import hashlib
import io
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from loopwright.core import fleet
from loopwright.core.errors import UsageError
from loopwright.core.home import state_home, work_home
from loopwright.workspace.git import Git, GitError, nul_joined
from loopwright.workspace.listing import SUBMODULE, Entry, Listing

PLAIN_DIFF = ("--no-ext-diff", "--no-textconv")
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
MOST_EDITS = 2000

# Shared by all the runs of this process.
_read_whole: dict[Path, tuple[str, Listing]] = {}
_reading = threading.Lock()


@dataclass(frozen=True)
class Change:
    """A rename is a deletion and an addition, so that both sides are judged."""

    path: str
    old: Entry | None
    new: Entry | None


class Repo:
    def __init__(self, folder: Path) -> None:
        asked = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
        try:
            *paths, self.object_format = Git(folder)("rev-parse", *asked, "--show-object-format").split("\n")
        except GitError as error:
            if "not a git repository" in error.message or "must be run in a work tree" in error.message:
                raise UsageError(
                    f"{folder} is not inside a git checkout.",
                    "Go to your project, or start one with `git init && git add -A && git commit -m start`.",
                ) from None
            raise
        self.root, self.git_dir, self.common_dir = map(Path, paths)
        self.git = Git(self.root)
        self._remembered = lru_cache(maxsize=64)(self.git)

    @cached_property
    def key(self) -> str:
        """Its name in the journal. Where machines share a journal, their clones of one remote share a name."""
        url = self.git.optional("config", "remote.origin.url") if fleet.database_url() else None
        is_relative = url and url.startswith(".")
        return fleet.name_of_remote(str(self.root / url) if url and is_relative else url) if url else str(self.root)

    @cached_property
    def state(self) -> Path:
        """This checkout's slots, locks and caches."""
        owner = os.fsencode(f"{state_home()}:{self.root}")
        return work_home() / "repos" / hashlib.sha256(owner).hexdigest()[:10]

    def resolve(self, revision: str) -> str | None:
        return self.git.optional("rev-parse", "--verify", "--quiet", "--end-of-options", revision)

    def default_branch(self) -> str | None:
        """The remote's, where it is known, else the first of the usual names that exists."""
        remote = self.git.optional("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
        names = (remote, "origin/main", "origin/master", "main", "master", "trunk")
        return next((name for name in names if name and self.resolve(name)), None)

    def fork_point(self, head: str, since: str | None) -> str:
        """Where `head` left `since`, or the default branch, so that later commits there are not judged as undone."""
        name = since or self.default_branch() or head
        commit = self.resolve(f"{name}^{{commit}}")
        if not commit:
            raise UsageError(f"--base {name}: there is no such commit.", "In CI, fetch the base branch first.")
        return self.git.optional("merge-base", commit, head) or (commit if since else head)

    def tree_of(self, commit: str) -> str:
        return self._about(commit)("rev-parse", f"{commit}^{{tree}}")

    def _about(self, *revisions: str) -> Callable[..., str]:
        """What git says of objects that are named by their ids never changes, so it is asked once."""
        return self._remembered if all(map(OBJECT_ID.fullmatch, revisions)) else self.git

    def files(self, tree: str) -> Listing:
        """Everything in a tree or commit, which must be given by its id. One is read whole, and serves for the rest."""
        with _reading:
            if known := _read_whole.get(self.common_dir):
                with suppress(GitError):  # git has since dropped the known one
                    if len(changes := self.changes(known[0], tree)) <= MOST_EDITS:
                        return known[1].edited({change.path: change.new for change in changes})
            _read_whole.clear()
            _read_whole[self.common_dir] = tree, Listing.read(self.git, tree)
            return _read_whole[self.common_dir][1]

    def changes(self, old: str, new: str) -> list[Change]:
        def entry(mode: str, name: str) -> Entry | None:
            return Entry(mode, name) if int(mode) else None

        if old == new:
            return []
        said = self._about(old, new)("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new)
        words = said.split("\0")[:-1]
        found = []
        for about, path in zip(words[::2], words[1::2], strict=True):
            old_mode, new_mode, old_object, new_object, _ = about[1:].split()
            found.append(Change(path, entry(old_mode, old_object), entry(new_mode, new_object)))
        return found

    def diff(self, old: str, new: str, *options: str) -> bytes:
        return self.git.raw("diff-tree", "-r", *PLAIN_DIFF, *(options or ("-p", "-M")), old, new)

    def sizes(self, entries: Sequence[Entry]) -> list[int]:
        asked = "".join(f"{entry.object}\n" for entry in entries).encode()
        answers = self.git("cat-file", "--batch-check=%(objectsize)", stdin=asked).splitlines()
        return [int(answer) if answer.isdigit() else 0 for answer in answers]

    def read(self, entries: Sequence[Entry | None]) -> list[bytes]:
        """The contents of many files in one call. Empty for one that is absent or a submodule."""
        blobs = [entry.object if entry and entry.mode != SUBMODULE else None for entry in entries]
        if not any(blobs):
            return [b""] * len(blobs)
        asked = "".join(f"{blob}\n" for blob in blobs if blob).encode()
        stream = io.BytesIO(self.git.raw("cat-file", "--batch=%(objectsize)", stdin=asked))
        return [stream.read(int(stream.readline()) + 1)[:-1] if blob else b"" for blob in blobs]

    def store(self, content: bytes, mode: str) -> Entry:
        return Entry(mode, self.git("hash-object", "-w", "--stdin", stdin=content))

    def edited(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """The tree with these paths replaced, or removed where the entry is None."""
        if not edits:
            return tree
        gone = Entry("0", "0" * len(tree))
        removals_first = sorted(edits.items(), key=lambda edit: edit[1] is not None)
        lines = (f"{(entry or gone).mode} {(entry or gone).object}\t{path}" for path, entry in removals_first)
        with self.private_index() as git:
            git("read-tree", tree)
            git("update-index", "--replace", "-z", "--index-info", stdin=nul_joined(lines))
            return git("write-tree")

    @contextmanager
    def private_index(self) -> Iterator[Git]:
        self.state.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.state, prefix="index-") as folder:
            yield self.git.using(GIT_INDEX_FILE=Path(folder, "index"))

    def commit(self, tree: str, parent: str | None, message: str, also: str | None = None) -> str:
        """Unsigned and without hooks: either may need a person, and a hook could change the judged tree."""
        git = self.git.using(**self._identity)
        parents = [word for each in (parent, also) if each for word in ("-p", each)]
        return git("commit-tree", "--no-gpg-sign", *parents, tree, stdin=message.encode(errors="replace"))

    def keep(self, ref: str, commit: str) -> None:
        self.git.using(**self._identity)("update-ref", ref, commit)

    def move(self, ref: str, commit: str, old: str | None) -> None:
        """Fails unless the ref is still at `old`, or absent where that is None."""
        self.git.using(**self._identity)("update-ref", ref, commit, old or "")

    def unmerged_branches(self) -> set[str]:
        """Those of runs, which a person has neither deleted nor merged into the checkout."""
        places = ["refs/heads/", *["refs/remotes/origin/"] * bool(fleet.database_url())]
        listed = self.git(
            "for-each-ref", "--format=%(refname)", "--no-merged=HEAD", *(f"{p}loopwright/" for p in places)
        )
        return {ref[ref.index("loopwright/") :] for ref in listed.split()}

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.git.optional("merge-base", "--is-ancestor", older, newer) is not None

    @cached_property
    def _identity(self) -> dict[str, str]:
        if self.git.optional("config", "user.name") and self.git.optional("config", "user.email"):
            return {}
        stand_in = {"NAME": "Loopwright", "EMAIL": "loopwright@localhost"}
        return {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in stand_in.items()}
