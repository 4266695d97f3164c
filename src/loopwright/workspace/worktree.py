"""A reusable folder that holds one tree at a time.

It is not registered with the user's repository, so there is no shared git state to race on or to prune.
The runner's git keeps its index and attributes in `admin`, out of the agent's reach. The `.git` inside
the folder is a throwaway that borrows the user's objects: the agent may commit or stash there at will,
and the runner never reads it.
"""

import hashlib
import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.git import Git, GitError
from loopwright.workspace.repo import Repo
from loopwright.workspace.snapshot import stage_all

# `binary` is a macro, which an agent could otherwise define anew.
NO_CONVERSION = b"[attr]binary -diff -merge -text\n* !text !eol !crlf !filter !ident !working-tree-encoding\n"
SETTINGS = ("core.bare=false", "core.trustCtime=true", "core.checkStat=default", "checkout.workers=0")


class Worktree:
    def __init__(self, repo: Repo, path: Path, admin: Path) -> None:
        self.repo, self.path, self.admin = repo, path, admin
        self.git = Git(path, settings=SETTINGS).using(
            GIT_DIR=admin, GIT_WORK_TREE=path, GIT_OBJECT_DIRECTORY=repo.common_dir / "objects"
        )

    @property
    def exists(self) -> bool:
        """Not if it was deleted, or swapped for a link to someone else's folder."""
        return self.path.is_dir() and not self.path.is_symlink() and self.admin.is_dir()

    def reset(self, tree: str, base: str, keep: Sequence[str] = ()) -> None:
        """Hold exactly `tree`, with nothing left over but the folders in `keep`."""
        if not self.exists:
            files.remove(self.admin)
            files.remove(self.path)
            self.path.mkdir(parents=True)
        self._prepare_admin(base)
        try:
            self._check_out(tree, keep)
        except GitError:  # the last occupant left something that git cannot undo
            files.remove(self.path)
            self.path.mkdir()
            (self.admin / "index").unlink(missing_ok=True)
            self._check_out(tree, keep)
        self._lend_git(base)

    def stand_alone(self, base: str, tree: str) -> None:
        """Give the throwaway `.git` its own copy of this commit and this tree, and nothing else of the repository."""
        lent = self.path / ".git"
        for borrowed in ("objects/info/alternates", "packed-refs", "shallow"):
            (lent / borrowed).unlink(missing_ok=True)
        pack = self.repo.git.raw("pack-objects", "--quiet", "--revs", "--stdout", stdin=f"{base}\n{tree}\n".encode())
        Git(self.path).using(GIT_DIR=lent).raw("index-pack", "--stdin", stdin=pack)

    def snapshot(self) -> str:
        if not self.exists:  # nothing is left but what it was last known to hold
            return replace(self.git, cwd=self.admin).using(GIT_WORK_TREE=self.admin)("write-tree")
        (self.admin / "index.lock").unlink(missing_ok=True)
        try:
            return stage_all(self.git)
        except GitError:
            files.make_writable(self.path)
            return stage_all(self.git)

    def fill_submodules(self, commit: str) -> None:
        """Lay out each submodule that the user has checked out, at the commit that is recorded."""
        if not (self.path / ".gitmodules").exists():
            return
        for path, entry in self.repo.files(commit).submodules().items():
            if (self.repo.root / path / ".git").exists():
                admin = self.admin / "modules" / hashlib.sha256(os.fsencode(path)).hexdigest()[:10]
                inner = Worktree(Repo(self.repo.root / path), files.inside(self.path, path), admin)
                if inner.path.is_symlink():
                    continue
                inner.reset(entry.object, entry.object)
                files.remove(inner.path / ".git")  # so that the outer git has nothing to look into
                inner.fill_submodules(entry.object)

    def _check_out(self, tree: str, keep: Sequence[str]) -> None:
        files.remove(self.path / ".git")
        self.git("read-tree", "--reset", "-u", tree)
        self.git("clean", "-ffdxq", *("-e/" + re.sub(r"([*?\[\\ ])", r"\\\1", path) for path in keep))

    def _prepare_admin(self, base: str) -> None:
        common = self.repo.common_dir
        config = f"[lfs]\nstorage = {_quoted(common / 'lfs')}\n[include]\npath = {_quoted(common / 'config')}\n"
        self._lay_out(self.admin, base, config)
        (self.admin / "index.lock").unlink(missing_ok=True)  # ours, since we hold the slot
        (self.admin / "info/exclude").write_bytes(_contents(common / "info/exclude"))
        attributes = NO_CONVERSION + self._attributes(base) + _contents(common / "info/attributes")
        (self.admin / "info/attributes").write_bytes(attributes)

    def _attributes(self, base: str) -> bytes:
        """The base's rules, rooted at the top. In info/attributes they outrank any that an agent writes."""
        found = self.repo.files(base)
        paths = sorted((path for path in found if f"/{path}".endswith("/.gitattributes")), key=len)
        rules = []
        for path, content in zip(paths, self.repo.read([found[path] for path in paths]), strict=True):
            folder = os.fsencode(path.removesuffix(".gitattributes").replace(" ", "[[:space:]]"))
            for line in map(bytes.strip, content.removeprefix(BOM_UTF8).splitlines()):
                if not folder:
                    rules.append(line)
                elif line and not line.startswith((b"#", b"[attr]", b'"')):
                    rules.append(folder + (line.lstrip(b"/") if b"/" in line.split()[0] else b"**/" + line))
        return b"\n".join([*rules, b""])

    def _lend_git(self, base: str) -> None:
        lent, common = self.path / ".git", self.repo.common_dir
        self._lay_out(lent, base, "[user]\nname = Agent\nemail = agent@localhost\n")
        files.write(lent / "objects/info/alternates", os.fsencode(common / "objects") + b"\n")
        files.write(lent / "packed-refs", self._tags)
        shutil.copy2(self.admin / "index", lent / "index")
        if (common / "shallow").exists():
            shutil.copy(common / "shallow", lent)

    @cached_property
    def _tags(self) -> bytes:
        """Builds take their version from `git describe`."""
        return self.repo.git.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")

    def _lay_out(self, git_dir: Path, head: str, config: str) -> None:
        for folder in ("refs", "info"):
            (git_dir / folder).mkdir(parents=True, exist_ok=True)
        (git_dir / "HEAD").write_text(head + "\n")
        layout = f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {self.repo.object_format}\n"
        (git_dir / "config").write_bytes(os.fsencode(layout + config))


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _contents(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
