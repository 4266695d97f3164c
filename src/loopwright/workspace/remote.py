"""The repository's remote. A push never overwrites what this machine has not seen."""

import base64
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from urllib.parse import urlsplit

from loopwright.core import redact
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.locks import try_lock
from loopwright.workspace.git import Git, GitError
from loopwright.workspace.repo import Repo

# How the user's own git reaches the remote.
TRANSPORT = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_ASKPASS", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH")

PUSH = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")


class Remote:
    def __init__(self, repo: Repo, name: str = "origin") -> None:
        self.repo, self.name = repo, name

    @cached_property
    def url(self) -> str:
        """As it is configured, before any `insteadOf`."""
        if not (url := self.repo.git.optional("config", f"remote.{self.name}.url")):
            raise UsageError(f"This repository has no remote `{self.name}`.", f"Run `git remote add {self.name} URL`.")
        return url

    def fetch(self, *refspecs: str, prune: bool = False) -> None:
        with try_lock(self.repo.state / "fetch.lock", wait=300):
            options = (
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-auto-gc",
                "--prune" if prune else "--no-prune",
            )
            self._git("fetch", *options, "--", self.name, *refspecs)

    def tip(self, branch: str) -> str | None:
        """Where the branch is on the remote now, fetched. None if it is not there."""
        ref, mirror = f"refs/heads/{branch}", f"refs/remotes/{self.name}/{branch}"
        listed = dict(line.split("\t")[::-1] for line in self._git("ls-remote", "--", self.name, ref).splitlines())
        if ref not in listed:
            return None
        if self.repo.resolve(mirror) != listed[ref]:
            self.fetch(f"+{ref}:{mirror}")
        return self.repo.resolve(mirror)

    def has(self, ref: str) -> bool:
        return bool(self._git("ls-remote", "--", self.name, ref))

    def push(self, commit: str, branch: str, also: str = "") -> bool:
        """False if the branch holds commits that `commit` lacks. `also` is a run's ref, set along with it."""
        try:
            places = [f"{commit}:refs/heads/{branch}", *[f"+{commit}:{also}"] * bool(also)]
            self._git("push", *PUSH, *["--atomic"] * bool(also), "--", self.name, *places)
        except GitError:
            if (theirs := self.tip(branch)) and not self.repo.is_ancestor(theirs, commit):
                return False
            if theirs != commit:
                raise
        return True

    def default(self) -> tuple[str, str]:
        """Its default branch, and where that is."""
        listed = self._git("ls-remote", "--symref", "--", self.name, "HEAD").split()
        if listed[:1] != ["ref:"]:
            raise LoopwrightError("The remote has no default branch.", "Push one.")
        return listed[1].removeprefix("refs/heads/"), listed[3]

    def fetch_branches_of_runs(self) -> None:
        self.fetch(f"+refs/heads/loopwright/*:refs/remotes/{self.name}/loopwright/*", prune=True)

    def put(self, refs: Mapping[str, str]) -> None:
        """For the refs of a run, which only its owner writes. An empty commit deletes one."""
        if refs:
            self._git("push", *PUSH, "--", self.name, *(f"+{commit}:{ref}" for ref, commit in refs.items()))

    def swap(self, commit: str, branch: str, expected: str | None) -> bool:
        """Whatever the branch's history. False unless it is still at `expected`."""
        ref = f"refs/heads/{branch}"
        try:
            self._git("push", *PUSH, f"--force-with-lease={ref}:{expected or ''}", "--", self.name, f"{commit}:{ref}")
        except GitError:
            if (theirs := self.tip(branch)) == expected:
                raise
            return theirs == commit
        return True

    @cached_property
    def _git(self) -> Git:
        git = self.repo.git.using(**{name: os.environ[name] for name in TRANSPORT if name in os.environ})
        server = os.environ.get("GITHUB_SERVER_URL", "https://github.com").rstrip("/")
        token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
        if not token or urlsplit(self.url)[:2] != urlsplit(server)[:2]:
            return git
        # In the environment, so that it is neither in a process list nor in a file that an agent can read.
        secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        redact.remember([token, secret])
        header = f"http.{server}/.extraheader"
        config = {"KEY_0": header, "VALUE_0": "", "KEY_1": header, "VALUE_1": f"Authorization: Basic {secret}"}
        return replace(
            git, env={**git.env, "GIT_CONFIG_COUNT": "2"} | {f"GIT_CONFIG_{k}": v for k, v in config.items()}
        )
