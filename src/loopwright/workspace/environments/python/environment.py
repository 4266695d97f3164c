"""Bring a worktree's venv in line with its manifests, and make the worktree's source win in it."""

import os
import re
import shutil
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from loopwright.workspace.environments.base import digest, prepend_path
from loopwright.workspace.environments.installed import Installed, Unmet
from loopwright.workspace.environments.python import interpreter, own_source, requirements
from loopwright.workspace.environments.python.own_source import Distribution
from loopwright.workspace.environments.python.requirements import LIST, LOCKS, MANIFESTS, Wishes

NATIVE_SOURCE = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs")


class Python(Installed):
    used_by = re.compile(r"python|pytest|\b(uv|poetry|ruff|mypy|flake8)\b")
    venv: Path

    @property
    @abstractmethod
    def search_path(self) -> Sequence[Path]:
        """The folders of packages that it sees, its own first."""

    @property
    def roots(self) -> list[Path]:
        return [self.venv]

    @property
    def packages(self) -> Path:
        return interpreter.packages_of(self.venv)

    def activate(self, env: dict[str, str], cache: Path) -> None:
        prepend_path(env, self.venv / "bin")
        env |= {"VIRTUAL_ENV": str(self.venv), "UV_PROJECT_ENVIRONMENT": str(self.venv), "UV_NO_SYNC": "1"}
        env |= {"UV_LINK_MODE": "copy", "POETRY_CACHE_DIR": str(cache / "poetry"), "POETRY_KEYRING_ENABLED": "false"}

    def key(self, top: Path) -> str:
        wishes = self._wishes(top)
        locked = sorted((name, sorted(versions)) for name, versions in wishes.locked.items())
        return digest([wishes.required, wishes.optional, wishes.build, locked])

    def unmet(self) -> Unmet:
        wishes, unmet = self._wishes(self.place.worktree), Unmet()
        installed = {name: found.version for name, found in own_source.distributions(self.search_path).items()}
        for wish in requirements.parse(wishes.required + self._new_wishes(), self._version):
            if wish.name not in installed:
                unmet.missing.append(str(wish))
            elif wish.name not in wishes.names and not wish.specifier.contains(installed[wish.name], prereleases=True):
                unmet.wrong.append(str(wish))
        if wishes.locked and not wishes.locked.keys() & installed.keys() - {"pip", "setuptools", "packaging"}:
            unmet.missing.append("what the lockfile lists")
        return unmet if not self.is_as_checkout else Unmet(unmet.missing, unmet.wrong + self._off_lock())

    def install(self) -> None:
        project = self.place.worktree / self.folder
        old, new = self._wishes(self.place.checkout), self._wishes(self.place.worktree)
        if dropped := sorted(self._names(old) - self._names(new) & own_source.distributions([self.packages]).keys()):
            self._pip("uninstall", *dropped)  # whatever still needs one brings it back below
        if (project / "uv.lock").exists() and shutil.which("uv"):
            self.place.run(["uv", "sync", "--inexact", "--python", str(self.venv / "bin/python")], self.folder)
        elif (project / "poetry.lock").exists() and shutil.which("poetry"):
            self.place.run(["poetry", "install", "--no-interaction"], self.folder)
        else:
            main = os.path.join(self.folder, "requirements.txt")
            lists = [path for path, lines in new.lists.items() if path == main or lines != old.lists.get(path)]
            listed = {line for path in lists for line in new.lists[path]}
            wanted = [wish for wish in new.required + self._new_wishes() if wish not in listed and wish[0] != "-"]
            wanted += [f"--requirement={self.place.worktree / path}" for path in lists if new.lists[path]]
            wanted += ["--editable=."] * (old.build != new.build and self._builds_itself())
            if wanted:
                self._pip("install", *wanted)
        if rest := self._off_lock() + self.unmet().wrong:  # extras and groups that the tool's own run leaves out
            self._pip("install", *rest)

    def finish(self) -> None:
        place = self.place
        own = self._own_distributions()
        rebuild = [
            found for found in own if not found.is_editable and not own_source.link(found, self.packages, self._sources)
        ]
        # A compiled module, copied from the checkout, knows nothing of a change to its source.
        if any(path.endswith(NATIVE_SOURCE) and Path(path).is_relative_to(self.folder) for path in place.changed):
            rebuild = own
        for found in rebuild:
            folder = found.folder_in([place.checkout, place.worktree])
            self._pip(
                "install", "--no-deps", f"--editable={place.worktree / (self.folder if folder is None else folder)}"
            )
        super().finish()

    def foreign_source(self) -> str | None:
        return own_source.foreign(self._own_distributions(), self._sources, self.venv, self.place, self.folder)

    def _own_distributions(self) -> list[Distribution]:
        names, homes = self._wishes(self.place.worktree).names, [self.place.checkout, self.place.worktree]
        found = own_source.distributions(self.search_path).items()
        return [each for name, each in found if name in names or each.folder_in(homes) is not None]

    @cached_property
    def _sources(self) -> list[Path]:
        """The folders that the project's top-level modules may lie in."""
        projects = {self.folder, *map(os.path.dirname, self._manifests)}
        return [self.place.worktree / folder / layout for folder in sorted(projects) for layout in ("src", "lib", "")]

    def _builds_itself(self) -> bool:
        return bool(self._own_distributions()) or (self.place.worktree / self.folder / "setup.py").exists()

    @cached_property
    def _manifests(self) -> list[str]:
        place = self.place
        lists = (p for p in place.tracked if p.endswith(".txt") and LIST.fullmatch(p) and "docs/" not in p)
        found = [p for p in (*place.named(*MANIFESTS, *LOCKS), *lists) if Path(p).is_relative_to(self.folder)]
        # A folder with its own venv or lockfile is another project, and one under the tests is a fixture.
        folders = {os.path.dirname(path) for path in found} - {self.folder}
        apart = [
            folder
            for folder in folders
            if interpreter.venv_in(place.checkout / folder)
            or any((place.checkout / folder / lock).exists() for lock in LOCKS)
            or re.search(r"(^|/)(tests?|examples?|fixtures)/", folder)
        ]
        return sorted({path for path in found if not any(Path(path).is_relative_to(folder) for folder in apart)})

    def _wishes(self, top: Path) -> Wishes:
        return requirements.read(top, self.folder, self._manifests)

    def _new_wishes(self) -> list[str]:
        old = self._wishes(self.place.checkout).optional
        return [wish for wish in self._wishes(self.place.worktree).optional if wish not in old]

    def _names(self, wishes: Wishes) -> set[str]:
        return {wish.name for wish in requirements.parse(wishes.required + wishes.optional, self._version)}

    def _off_lock(self) -> list[str]:
        """Pins for the packages that are installed in another version than the lockfile's."""
        wishes = self._wishes(self.place.worktree)
        asked = {wish.name: wish.specifier for wish in requirements.parse(wishes.required, self._version)}
        pins = []
        for name, found in own_source.distributions(self.search_path).items():
            versions = wishes.locked.get(name, set()) if name not in wishes.names else set()
            if len(versions) == 1 and found.version not in versions:
                (version,) = versions
                if name not in asked or asked[name].contains(version, prereleases=True):  # else the lock is behind
                    pins.append(f"{name}=={version}")
        return pins

    @property
    def _version(self) -> str:
        return re.sub(r"[^\d.]", "", self.packages.parent.name) or "3"

    def _pip(self, action: str, *arguments: str) -> None:
        """pip where the environment has it, since it reads the user's pip settings."""
        python = str(self.venv / "bin/python")
        has_pip = any((folder / "pip").is_dir() for folder in self.search_path)
        if not has_pip and shutil.which("uv"):
            self.place.run(["uv", "pip", action, "--python", python, *arguments], self.folder)
            return
        if not has_pip:
            self.place.run([python, "-m", "ensurepip"], self.folder)
        confirm = ["--yes"] * (action == "uninstall")
        self.place.run([python, "-m", "pip", "--disable-pip-version-check", action, *confirm, *arguments], self.folder)
