"""Outdated dependencies of an npm, pnpm or yarn project, with its workspaces."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from loopwright.discover.outdated import base, node_locks, versions
from loopwright.discover.outdated.base import BLANK, Bump, Survey
from loopwright.workspace.environments.node import manifests

SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")
NAME = re.compile(r"(@[\w.-]+/)?\w[\w.-]*", re.ASCII)
SIMPLE = re.compile(r"([~^=]?)\d+\.\d+\.\d+(-[\w.-]+)?")
RELOCK = {
    "npm": "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
    "pnpm": "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
    "yarn": "yarn install --ignore-scripts",
    "berry": "yarn install --mode=update-lockfile",
}


@dataclass(frozen=True)
class Use:
    """One line of a package.json."""

    manifest: str
    """From the project's folder."""
    section: str
    name: str
    range: str
    admitted: list[SpecifierSet]
    locked: str

    def moved_to(self, version: Version) -> str:
        if simple := SIMPLE.fullmatch(self.range):
            return f"{simple[1]}{version}"
        is_narrow = re.fullmatch(r"~.*|\d+\.\d+(\.[xX*])?", self.range)
        return self.range if versions.admits(self.admitted, version) else f"{'~' if is_narrow else '^'}{version}"

    def edit(self, wanted: str) -> str:
        """Whatever the range is by then, since a smaller bump may have landed first."""
        line = f's/("{base.literal(self.name)}"{BLANK}:{BLANK}")[^"]*/\\1{wanted}/'
        return base.sed(self.manifest, f'/"{self.section}"{BLANK}:/,/[}}]/{line}')


class Project:
    def __init__(self, survey: Survey, folder: str, packages: Sequence[str]) -> None:
        self.survey, self.folder, self.path = survey, folder, survey.top / folder
        self.packages = [os.path.relpath(package or ".", folder or ".") for package in packages]
        self.tool = manifests.manager(self.path)
        locks = (name for name, tool in reversed(manifests.LOCKS.items()) if tool == self.tool)
        self.lock = next((name for name in locks if os.path.join(folder, name) in survey.tracked), "")
        self.is_berry = self.tool == "yarn" and (
            (self.path / ".yarnrc.yml").exists() or "\n__metadata:" in manifests.read_text(self.path / "yarn.lock")
        )

    def bumps(self) -> Iterator[Bump]:
        uses = list(self._uses())
        releases = base.for_each(self._releases, (use.name for use in uses))
        together: dict[tuple[str, Version], list[Use]] = {}
        for use in uses:
            # With no lockfile, an install takes the newest release that the range admits.
            fresh = [release for release in releases[use.name] if versions.admits(use.admitted, release)]
            pinned = versions.semver(use.locked) or versions.semver(use.range.lstrip("^~="))
            if current := pinned if use.locked or not fresh else max(fresh):
                together.setdefault((use.name, current), []).append(use)
        behind = (name for name, current in together if any(release > current for release in releases[name]))
        young = base.for_each(self._too_young, behind)
        for (name, current), group in together.items():
            offered = set(releases[name]) - young.get(name, set())
            paths = list(dict.fromkeys(os.path.join(self.folder, use.manifest) for use in group))
            shown = group[0].locked or (group[0].range.lstrip("^~=") if current.is_prerelease else str(current))
            for size, latest in versions.newest_of_each_size(current, offered).items():
                yield Bump("npm", self.tool, paths, name, shown, str(latest), size, self._update(group, latest))

    def _uses(self) -> Iterator[Use]:
        read = {package: self._manifest(package) for package in self.packages}
        own, locked, forced = {each.get("name") for each in read.values()}, self._locked(), self._forced(read["."])
        for package, manifest in read.items():
            listed = {n: (key, str(text)) for key in SECTIONS for n, text in manifests.table(manifest, key).items()}
            for name, (section, wanted) in listed.items():
                if name in own or self.survey.is_ignored(name):
                    continue
                if not NAME.fullmatch(name) or (admitted := versions.admitted(wanted)) is None:
                    self.survey.pass_over(name, "not a range of a registry's versions")
                elif name in forced:
                    self.survey.pass_over(name, "held by an override")
                else:
                    path = os.path.normpath(os.path.join(package, "package.json"))
                    yield Use(path, section, name, wanted, admitted, locked(package, name, wanted))

    def _manifest(self, package: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / package / "package.json").read_bytes()))
        except (ValueError, TypeError) as error:
            raise base.broken(os.path.normpath(os.path.join(self.folder, package, "package.json")), error) from None

    def _locked(self) -> node_locks.Locked:
        if not self.lock:
            return lambda *_: ""
        try:
            return node_locks.read(self.tool, manifests.read_text(self.path / self.lock))
        except ValueError as error:
            raise base.broken(os.path.join(self.folder, self.lock), error) from None

    def _forced(self, root: dict[str, Any]) -> set[str]:
        """An override wins over the range, so the checks would never meet the new version."""
        tables = [(root, "overrides"), (root, "resolutions"), (manifests.table(root, "pnpm"), "overrides")]
        rules = {name: rule for holder, key in tables for name, rule in manifests.table(holder, key).items()}
        listed = re.search(r"(?m)^overrides:.*((\n .*)*)", manifests.read_text(self.path / "pnpm-workspace.yaml"))
        in_yaml = re.findall(r"""(?m)^ +["']?([@\w./-]+)["']?:""", listed[1]) if listed else []
        return {*in_yaml, *(n.removeprefix("**/") for n, rule in rules.items() if str(rule)[:1] not in "${")}

    def _releases(self, name: str) -> list[Version]:
        """Those that are meant for use: no pre-release, nothing deprecated, and nothing past the `latest` tag."""
        said = self._view(name, f"{name}@>=0.0.0 || >=0.0.0-0", "version", "deprecated", "dist-tags")
        if self.tool != "yarn" and "No match found for version" in said.out:  # it has only pre-releases
            return []
        try:
            answer = json.loads(said.out if said.code == 0 else "")
            if self.tool == "yarn":
                about = answer.get("data", answer)
                listed = about["versions"]
            else:
                entries = answer if isinstance(answer, list) else [answer]
                about, listed = entries[0], [entry["version"] for entry in entries if not entry.get("deprecated")]
            newest = versions.semver(about["dist-tags"].get("latest", ""))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise base.unreadable(name, said) from None
        stable = (each for each in map(versions.semver, listed) if each and not each.is_prerelease)
        return [each for each in stable if not newest or each <= newest]

    def _too_young(self, name: str) -> set[Version | None]:
        """Asked apart: beside a range, npm would repeat every date for each version."""
        if not (cutoff := self.survey.cutoff):
            return set()
        said = self._view(name, name, "time")
        try:
            answer = json.loads((said.out.strip() or "{}") if said.code == 0 else "")
            answer = answer[0] if isinstance(answer, list) else answer
            dates = answer.get("data", answer).get("time", {}) if self.tool == "yarn" else answer
            dated = {v: datetime.fromisoformat(at) for v, at in dates.items() if versions.semver(v)}
            young = {versions.semver(version) for version, at in dated.items() if at > cutoff}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise base.unreadable(name, said) from None
        if not dated:
            self.survey.undated(name)
        return young

    def _view(self, name: str, *asked_of_npm: str) -> base.Said:
        """yarn tells all that it knows."""
        if self.tool == "yarn":
            return self.survey.run(["yarn", *["npm"] * self.is_berry, "info", name, "--json"], self.folder)
        return self.survey.run(["npm", "view", *asked_of_npm, "--json"], self.folder)

    def _update(self, uses: Sequence[Use], version: Version) -> str:
        """Locked as an exact version first. Given the range, a manager would take the newest release in it."""
        ranges = {use.moved_to(version) for use in uses}
        final = [use.edit(use.moved_to(version)) for use in uses]
        if not self.lock:
            return base.in_folder(self.folder, final)
        relock = RELOCK["berry" if self.is_berry else self.tool]
        if ranges == {str(version)}:
            return base.in_folder(self.folder, [*final, relock])
        if self.tool == "yarn":  # which looks a range up in its lockfile by its text
            name, protocol = uses[0].name, "npm:" * self.is_berry
            keys = [f"{name}@{protocol}{wanted}".replace("/", r"\/") for wanted in sorted(ranges)]
            added = f'"{", ".join(keys)}, ' if self.is_berry else "".join(f'"{key}", ' for key in keys)
            exact = base.literal(f"{name}@{protocol}{version}")
            final.append(base.sed(self.lock, f'/^([^ ].* )?"?{exact}[:,"]/s/^{chr(34) * self.is_berry}/{added}/'))
        return base.in_folder(self.folder, [*(use.edit(str(version)) for use in uses), relock, *final, relock])


def bumps(survey: Survey, folders: Sequence[str]) -> Iterator[Bump]:
    found = manifests.workspaces(survey.top, [p for p in survey.tracked if os.path.basename(p) == "package.json"])
    for folder, packages in found.items():
        if folder in folders:
            yield from Project(survey, folder, packages).bumps()
        else:
            survey.pass_over(f"{folder}/package.json", "neither installed nor checked here")
