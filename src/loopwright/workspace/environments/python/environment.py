"""Bring a worktree's venv in line with its manifests, and make the worktree's source win in it."""

import os
import re
import shutil
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement

from loopwright.core.text import some
from loopwright.workspace import files
from loopwright.workspace.environments.base import InstallError, digest, prepend_path
from loopwright.workspace.environments.installed import Installed, Unmet
from loopwright.workspace.environments.python import interpreter, own_source, requirements
from loopwright.workspace.environments.python.distributions import Distribution, distributions, orphans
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
        wishes, installed = self._wishes(self.place.worktree), distributions(self.search_path)
        missing = [str(wish) for wish in self._asked_for() if wish.name not in installed]
        if wishes.locked and not wishes.locked.keys() & installed.keys() - {"pip", "setuptools", "packaging"}:
            missing.append("what the lockfile lists")
        return Unmet(missing, self._off_manifest() + self._off_lock())

    def install(self) -> None:
        place = self.place
        old, new = self._wishes(place.checkout), self._wishes(place.worktree)
        built_with = self._own_requirements()
        if (place.worktree / self.folder / "uv.lock").exists() and shutil.which("uv"):
            place.run(["uv", "sync", "--inexact", "--python", str(self.venv / "bin/python")], self.folder)
        elif (place.worktree / self.folder / "poetry.lock").exists() and shutil.which("poetry"):
            place.run(["poetry", "install", "--no-interaction"], self.folder)
        else:
            main = os.path.join(self.folder, "requirements.txt")
            lists = [path for path, lines in new.lists.items() if path == main or lines != old.lists.get(path)]
            listed = self._parse(line for path in lists for line in new.lists[path])
            wanted = [str(wish) for wish in self._asked_for() if wish not in listed]
            wanted += [f"--requirement={place.worktree / path}" for path in lists if new.lists[path]]
            if old.build != new.build:
                wanted += [self._editable(folder) for folder in self._own_folders(self._own_distributions())]
            self._pip("install", *wanted)
        now, unmet = self._wishes(place.worktree), self.unmet()
        self.is_reusable = now.locked == new.locked
        # Extras and groups that the tool's own run leaves out.
        pinned = [wish for wish in self._parse(unmet.missing) if len(now.locked.get(wish.name, ())) == 1]
        self._pip("install", *unmet.wrong, *(f"{wish.name}=={min(now.locked[wish.name])}" for wish in pinned))
        before, after = (self._parse(wishes.required + wishes.optional) for wishes in (old, now))
        dropped = {wish.name for wish in before} | (old.locked.keys() - now.locked.keys())
        dropped = (dropped | (built_with - self._own_requirements())) - {wish.name for wish in after}
        own = {found.name for found in self._own_distributions()}
        others = {name: found for name, found in distributions(self.search_path).items() if name not in own}
        self.remove(orphans(others, dropped, after, self.python_version))

    def remove(self, unwanted: Sequence[Distribution]) -> None:
        self._pip("uninstall", *(found.name for found in unwanted if found.info.parent == self.packages))

    def finish(self) -> None:
        place, own = self.place, self._own_distributions()
        homes = [place.checkout, place.worktree]
        stale = [found for found in own if not own_source.point_at_source(found, self.packages, self._sources, homes)]
        rebuild = self._own_folders(stale) if stale else []
        if any(path.endswith(NATIVE_SOURCE) and Path(path).is_relative_to(self.folder) for path in place.changed):
            # Removed first, since a build may pass over an extension that no longer compiles.
            compiled = self._compiled_modules()
            for path in compiled:
                files.remove(path)
            rebuild = self._own_folders(own) if own or compiled else []
        for folder in rebuild:
            self.is_reusable = False
            self._pip("install", "--no-deps", "--force-reinstall", self._editable(folder))
        if wrong := self._off_manifest():
            raise InstallError(f"The installed packages are not those that the manifests ask for: {some(wrong)}.")

    def foreign_source(self) -> str | None:
        return own_source.foreign(self._own_distributions(), self._sources, self.venv, self.place, self.folder)

    def _own_distributions(self) -> list[Distribution]:
        own, homes = self._wishes(self.place.worktree).own, [self.place.checkout, self.place.worktree]
        found = distributions(self.search_path).values()
        return [each for each in found if each.name in own or each.folder_in(homes) is not None]

    def _own_requirements(self) -> set[str]:
        """As last built, which is the only way to know those of a setup.py."""
        return {wish.name for found in self._own_distributions() for wish in self._parse(found.requires())}

    def _own_folders(self, own: Sequence[Distribution]) -> list[str]:
        """Where these are built from. A setup.py can be built even if it was never installed."""
        place, named = self.place, self._wishes(self.place.worktree).own
        folders = {named.get(each.name, str(each.folder_in([place.checkout, place.worktree]))) for each in own}
        return sorted(folders) or [self.folder] * (place.worktree / self.folder / "setup.py").exists()

    def _editable(self, folder: str) -> str:
        return f"--editable={self.place.worktree / folder}"

    def _compiled_modules(self) -> list[Path]:
        """Those copied from the checkout, which know nothing of a change to their source."""
        place = self.place
        folders = {os.path.dirname(path) for path in place.tracked if path.endswith((".py", *NATIVE_SOURCE))}
        ours = (place.worktree / folder for folder in folders if Path(folder).is_relative_to(self.folder))
        found = (path for folder in ours if folder.resolve() == folder for path in folder.glob("*.*.so"))
        return [path for path in found if str(path.relative_to(place.worktree)) not in place.tracked]

    @cached_property
    def _sources(self) -> list[Path]:
        """The folders that the project's top-level modules may lie in."""
        projects = {self.folder, *map(os.path.dirname, self.manifests)}
        return [self.place.worktree / folder / layout for folder in sorted(projects) for layout in ("src", "lib", "")]

    @cached_property
    def manifests(self) -> list[str]:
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
        return requirements.read(top, self.folder, self.manifests)

    def _parse(self, lines: Iterable[str]) -> list[Requirement]:
        return list(requirements.parse(lines, self.python_version))

    def _asked_for(self) -> list[Requirement]:
        """What the project always needs, and what this tree has changed in its extras and groups."""
        old, new = self._wishes(self.place.checkout), self._wishes(self.place.worktree)
        changed = (Counter(new.optional) - Counter(old.optional)).keys()
        return [wish for wish in self._parse([*new.required, *changed]) if wish.name not in new.own]

    def _off_manifest(self) -> list[str]:
        installed = distributions(self.search_path)
        present = (wish for wish in self._asked_for() if wish.name in installed)
        return [str(w) for w in present if not w.specifier.contains(installed[w.name].version, prereleases=True)]

    def _off_lock(self) -> list[str]:
        """Pins for the packages that are installed in another version than the lockfile's."""
        wishes = self._wishes(self.place.worktree)
        asked = {wish.name: wish.specifier for wish in self._asked_for()}
        pins = []
        for name, found in distributions(self.search_path).items():
            versions = wishes.locked.get(name, set()) if name not in wishes.own else set()
            # A local build such as `2.1+cpu` is the locked version.
            if len(versions) == 1 and not versions & {found.version, found.version.partition("+")[0]}:
                (version,) = versions
                if name not in asked or asked[name].contains(version, prereleases=True):  # else the lock is behind
                    pins.append(f"{name}=={version}")
        return pins

    @property
    def python_version(self) -> str:
        return re.sub(r"[^\d.]", "", self.packages.parent.name) or "3"

    def _pip(self, action: str, *arguments: str) -> None:
        """pip where the environment has it, since it reads the user's pip settings."""
        if not arguments:
            return
        python = str(self.venv / "bin/python")
        has_pip = any((folder / "pip").is_dir() for folder in self.search_path)
        if not has_pip and shutil.which("uv"):
            self.place.run(["uv", "pip", action, "--python", python, *arguments], self.folder)
            return
        if not has_pip:
            self.place.run([python, "-m", "ensurepip"], self.folder)
        confirm = ["--yes"] * (action == "uninstall")
        self.place.run([python, "-m", "pip", "--disable-pip-version-check", action, *confirm, *arguments], self.folder)
