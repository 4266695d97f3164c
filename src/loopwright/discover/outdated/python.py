"""Outdated dependencies of a Python project: requirements files, and pyproject.toml with or without a lockfile."""

import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from loopwright.discover.outdated import base, python_index, python_uses, versions
from loopwright.discover.outdated.base import Bump, Survey
from loopwright.discover.outdated.python_index import Question
from loopwright.discover.outdated.python_uses import Use
from loopwright.workspace.environments.base import contents
from loopwright.workspace.environments.python import requirements
from loopwright.workspace.environments.python.distributions import distributions
from loopwright.workspace.environments.python.environment import Python
from loopwright.workspace.environments.python.requirements import LOCKS, lookup

MADE_BY = re.compile(r"(?m)^#\s+((?:uv pip compile|pip-compile|uv export)\b.*)")
INDEX = re.compile(r"(?m)^(-i|--index-url|--extra-index-url)[ =]+(\S+)")


@dataclass
class Dependency:
    """The places that are bumped together, since they share one environment."""

    uses: list[Use] = field(default_factory=list)
    compiled: list[str] = field(default_factory=list)
    """The generated requirements files that pin it."""
    is_locked: bool = False


class Project:
    def __init__(self, survey: Survey, environment: Python) -> None:
        self.survey, self.environment, self.folder = survey, environment, environment.folder
        self.paths = list(environment.manifests)
        self.wishes = requirements.read(survey.top, self.folder, self.paths)
        self.lock = next((name for name in LOCKS if os.path.join(self.folder, name) in self.paths), "")
        self.documents = {path: self._toml(path) for path in self.paths if path.endswith((".toml", ".lock"))}
        self.root = self.documents.get(os.path.join(self.folder, "pyproject.toml"), {})
        self.installed = distributions(environment.search_path)
        self.python = environment.python_version
        self.lists = {
            path: list(python_uses.in_list(path, self._text(path), self.python)) for path in self.wishes.lists
        }

    def bumps(self) -> Iterator[Bump]:
        found = self._dependencies()
        has_pip = "pip" in self.installed and self.lock != "uv.lock"
        tool = python_index.with_uv if shutil.which("uv") and not has_pip else python_index.with_pip
        ask = partial(tool, self.survey, self.folder, self.environment.venv / "bin/python")
        offers = base.for_each(partial(self._offer, ask), found)
        keys = set()
        for question, dependency in found.items():
            current, releases = offers[question]
            paths = list(dict.fromkeys([*(use.manifest for use in dependency.uses), *dependency.compiled]))
            if not current or (paths[0], question.name) in keys:
                continue
            newer = versions.newest_of_each_size(current, releases)
            keys |= {(paths[0], question.name)} if newer else set()
            for size, latest in newer.items():
                update = self._update(dependency, latest, [each for each in newer.values() if each < latest])
                manager = self.lock.removesuffix(".lock") if dependency.is_locked else "pip"
                yield Bump("python", manager, paths, question.name, str(current), str(latest), size, update)

    def _offer(
        self, ask: Callable[[Question], list[Version]], question: Question
    ) -> tuple[Version | None, list[Version]]:
        """The current release, and those that are old enough."""
        releases, cutoff = ask(question), self.survey.cutoff
        # With no pin, an install takes the newest release that the range admits.
        current = question.current or max(question.range.filter(releases), default=None)
        if cutoff and current and versions.newest_of_each_size(current, releases):
            try:
                releases = ask(replace(question, current=current, before=cutoff.isoformat()))
            except python_index.Undated:
                self.survey.undated(question.name)
        return current, releases

    def _dependencies(self) -> dict[Question, Dependency]:
        uses = list(self._pinned_uses())
        pins = {use.name: pin for use, pin, _ in reversed(uses) if pin}
        grouped: dict[object, tuple[Question, Dependency]] = {}
        for use, pin, compiled in uses:
            if question := self._question(use, pin or pins.get(use.name)):
                _, dependency = grouped.setdefault(
                    (use.name, question.current, question.range), (question, Dependency())
                )
                dependency.uses.append(use)
                dependency.compiled += [compiled] * bool(compiled)
                dependency.is_locked |= self._is_locked(use)
        return {question: each for question, each in grouped.values() if self._reaches_all_pins(question.name, each)}

    def _reaches_all_pins(self, name: str, dependency: Dependency) -> bool:
        """A pin that stayed behind would win over the lockfile, and the checks would meet the old version."""
        own = {use.manifest for use in dependency.uses}
        others = [p for p, uses in self.lists.items() if p not in own and any(u.name == name and u.pin for u in uses)]
        dependency.compiled += filter(self._compile_command, others)
        if dependency.is_locked and not set(others) <= set(dependency.compiled):
            self.survey.pass_over(name, "pinned in a requirements file too")
            return False
        return True

    def _pinned_uses(self) -> Iterator[tuple[Use, Version | None, str]]:
        """Each with the version that it is held at, and the generated file that holds it there."""
        uses = [
            use for path, each in self.documents.items() for use in python_uses.in_pyproject(path, each, self.python)
        ]
        pins: dict[tuple[str, str], list[tuple[Version | None, str]]] = {}
        for path, listed in self.lists.items():
            if command := self._compile_command(path):
                for source in self._sources(path, command):
                    if source.endswith(".in") and all(use.manifest != source for use in uses):
                        uses += python_uses.in_list(source, self._text(source), self.python)
                    for use in listed:
                        pins.setdefault((source, use.name), []).append((use.pin, path))
            elif "--hash" in self._text(path):
                self.survey.pass_over(path, "generated, by no command that it names")
            else:
                uses += listed
        for use in uses:
            locked = self.wishes.locked.get(use.name, ()) if self._is_locked(use) else ()
            held = max(map(Version, locked), default=use.pin)
            yield from ((use, *each) for each in pins.get((use.manifest, use.name), [(held, "")]))

    def _question(self, use: Use, pin: Version | None) -> Question | None:
        if use.name in self.wishes.own or self.survey.is_ignored(use.name):
            return None
        if not pin and not any(each.operator not in (">", ">=", "!=") for one in use.admitted for each in one):
            return None  # it always installs the newest
        indexes = python_uses.source_of(use, [self.documents.get(use.manifest, {}), self.root])
        if indexes is None:
            self.survey.pass_over(use.name, "not a range of a registry's versions")
        elif use.is_optional and self._is_locked(use) and use.name not in self.installed:
            self.survey.pass_over(use.name, "neither installed nor checked here")
        else:
            named = INDEX.findall(self._text(use.manifest))
            main = [url for flag, url in named if "extra" not in flag][-1:] or [""] * bool(named)
            indexes = [*main, *(url for flag, url in named if "extra" in flag)] or indexes
            supported = lookup(self.root, "project.requires-python") or lookup(
                self.root, "tool.poetry.dependencies.python"
            )
            oldest = re.search(r"3\.\d+", str(supported)) if self._is_locked(use) and not use.has_marker else None
            wanted = SpecifierSet() if pin else use.admitted[-1]
            return Question(use.name, pin, wanted, tuple(indexes), oldest[0] if oldest else "")
        return None

    def _update(self, dependency: Dependency, version: Version, earlier: Sequence[Version]) -> str:
        uses, pin = dependency.uses, f"{dependency.uses[0].name}=={version}"
        moved = [use.moved_to(version) for use in uses]
        changed = [new if new != use.range else "" for use, new in zip(uses, moved, strict=True)]
        steps = python_uses.edits(uses, changed, earlier, self.folder)
        if dependency.is_locked and self.lock == "uv.lock":
            steps.append(f"uv lock --upgrade-package {shlex.quote(pin)}")
        elif dependency.is_locked:
            steps = self._with_poetry(uses, version, earlier)
        for path in dict.fromkeys(dependency.compiled):
            command = self._compile_command(path)
            folder = os.path.relpath(self._compiled_in(path, command) or ".", self.folder or ".")
            upgrade = [] if command[1:2] == ["export"] else ["--upgrade-package", pin]
            steps.append(f"({base.in_folder(folder, [shlex.join([*command, *upgrade])])})")
        return base.in_folder(self.folder, steps)

    def _with_poetry(self, uses: Sequence[Use], version: Version, earlier: Sequence[Version]) -> list[str]:
        """Poetry cannot be told a version, so the manifest pins it for the time of one locking."""
        lock = self.documents[os.path.join(self.folder, self.lock)]
        is_old = str(lookup(lock, "metadata.lock-version")) < "2.1"  # before Poetry 2, locking updated everything
        relock = "(poetry lock --no-update || poetry lock)" if is_old else "poetry lock"
        exact = [f"=={version}"] * len(uses)
        steps = [*python_uses.edits(uses, exact, earlier, self.folder), relock]
        for use in uses:
            path = os.path.relpath(use.manifest, self.folder or ".")
            steps.append(base.sed(path, use.edit(use.moved_to(version), exact)))
        return [*steps, relock]

    def _is_locked(self, use: Use) -> bool:
        return use.manifest.endswith(".toml") and bool(self.lock) and use.name in self.wishes.locked

    def _compile_command(self, path: str) -> list[str]:
        """The one that the file's header names, made to write this file and to upgrade nothing else."""
        header = MADE_BY.search(self._text(path)[:1000])
        try:
            words = [word for word in shlex.split(header[1] if header else "") if word not in ("-U", "--upgrade")]
        except ValueError:
            return []
        if words[:1] == ["uv"] and not any(word.startswith(("-o", "--output-file")) for word in words):
            words += ["-o", os.path.relpath(path, self._compiled_in(path, words) or ".")]
        return words

    def _compiled_in(self, path: str, command: Sequence[str]) -> str:
        folders = (self.folder, os.path.dirname(path), "")
        return next((each for each in folders if (self.survey.top / each / _inputs(command)[0]).is_file()), self.folder)

    def _sources(self, path: str, command: Sequence[str]) -> list[str]:
        found = (os.path.normpath(os.path.join(self._compiled_in(path, command), each)) for each in _inputs(command))
        return [each for each in found if each in self.survey.tracked and command[1:2] != ["export"]]

    def _text(self, path: str) -> str:
        return contents(self.survey.top / path).decode("utf-8-sig", errors="replace")

    def _toml(self, path: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self._text(path))
        except tomllib.TOMLDecodeError as error:
            raise base.broken(path, error) from None


def _inputs(command: Sequence[str]) -> list[str]:
    return [word for word in command if word.endswith((".in", ".toml"))] or ["requirements.in"]
