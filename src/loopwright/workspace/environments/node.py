"""A Node project's `node_modules` folders. A linked one would load the checkout's workspace packages."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from loopwright.workspace import files
from loopwright.workspace.environments import relocate
from loopwright.workspace.environments.base import Environment, Place, contents, digest, listing, prepend_path
from loopwright.workspace.environments.installed import Installed, Unmet

LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm"}
SETTINGS = ("pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml")
DEPENDENCIES = ("dependencies", "devDependencies")
KEYED = (
    *DEPENDENCIES, "name", "bin", "optionalDependencies", "peerDependencies", "overrides", "resolutions",
    "workspaces", "pnpm", "packageManager",
)  # fmt: skip
INSTALL = {
    "npm": ("npm", "install", "--no-audit", "--no-fund", "--include=dev"),
    "pnpm": ("pnpm", "install", "--no-frozen-lockfile", "--config.confirmModulesPurge=false"),
    "yarn": ("yarn", "install"),
}
EXACT = re.compile(r"\d+\.\d+\.\d+[\w.+-]*")


class Node(Installed):
    used_by = re.compile(r"\b(npm|npx|pnpm|yarn|node|jest|vitest|mocha|tsc|eslint)\b")

    def __init__(self, place: Place, folder: str, packages: Sequence[str]) -> None:
        super().__init__(place, folder)
        self.packages = packages
        self.modules = [os.path.join(package, "node_modules") for package in packages]

    @property
    def roots(self) -> list[Path]:
        return [files.inside(self.place.worktree, folder) for folder in self.modules]

    @property
    def kept(self) -> list[str]:
        return self.modules

    def key(self, top: Path) -> str:
        manifests = [read_json(top / package / "package.json") for package in self.packages]
        names = [name for name in (*LOCKS, *SETTINGS) if os.path.join(self.folder, name) in self.place.tracked]
        patches = sorted((top / self.folder).glob("patches/*.patch"))
        whole = [contents(path) for path in (*(top / self.folder / name for name in names), *patches)]
        # Its own name matters only where another package of the workspace may link to it.
        keys = [key for key in KEYED if len(manifests) > 1 or key not in ("name", "bin")]
        return digest([[[manifest.get(key) for key in keys] for manifest in manifests], whole])

    def origin(self) -> str:
        return listing(self.place.checkout / folder for folder in self.modules)

    def copy_from_checkout(self) -> None:
        checkout, worktree = self.place.checkout, self.place.worktree
        for folder, root in zip(self.modules, self.roots, strict=True):
            files.remove(root)
            if (checkout / folder).is_dir():
                files.copy(checkout / folder, root)
        for link in self._links():
            # A link out of the repository, or back into it by way of a global folder, as `npm link` makes.
            target = (checkout / link.relative_to(worktree)).resolve()
            if not link.resolve().is_relative_to(worktree) or not target.is_relative_to(checkout):
                link.unlink()
                link.symlink_to(target)
        self.relocate({checkout: worktree})

    def relocate(self, moves: relocate.Moves) -> None:
        shims = [path for root in self.roots for path in (*root.glob(".bin/*"), *root.glob(".pnpm-workspace-*"))]
        relocate.rewrite([*self._links(), *shims], moves)

    def unmet(self) -> Unmet:
        unmet, top = Unmet(), self.place.worktree / self.folder
        locked = read_json(top / "package-lock.json").get("packages", {})
        for package, name, wanted in self._dependencies():
            found = self._resolve(package, name)
            if not found:
                unmet.missing += [name] * (not self._is_plug_and_play)
                continue
            version = read_json(found / "package.json").get("version")
            in_lock = locked.get(str(found.relative_to(top)), {}).get("version") if self.is_as_checkout else None
            if (asked := wanted if EXACT.fullmatch(wanted) else in_lock) and version != asked:
                unmet.wrong.append(f"{name} {version} (not {asked})")
        mirror = top / "node_modules/.pnpm/lock.yaml"
        if mirror.is_file() and self.is_as_checkout and not unmet.wrong:
            behind = _resolved(top / "pnpm-lock.yaml") - _resolved(mirror)
            unmet.missing += sorted(behind)
        return unmet

    def install(self) -> None:
        self.place.run(INSTALL[manager(self.place.worktree / self.folder)], self.folder)

    def finish(self) -> None:
        if self._is_plug_and_play:  # its map of packages holds paths relative to where it was made
            self.install()
        for package, name, wanted in self._dependencies():
            source = (self.place.worktree / package / wanted.removeprefix("file:")).resolve()
            is_ours = wanted.startswith("file:") and source.is_dir() and source.is_relative_to(self.place.worktree)
            # yarn and pnpm copy a `file:` dependency, and the copy would not see a change to its source.
            if is_ours and (found := self._resolve(package, name)) and found.resolve() != source:
                files.remove(files.inside(self.place.worktree, str(found.relative_to(self.place.worktree))))
                found.symlink_to(os.path.relpath(source, found.parent))
        # Overrides and ranges are the package manager's to judge, so what it installed stands.

    def foreign_source(self) -> str | None:
        for link in self._links():
            if link.resolve().is_relative_to(self.place.checkout):
                return f"{link.relative_to(self.place.worktree)} leads to {link.resolve()}"
        return None

    def activate(self, env: dict[str, str], cache: Path) -> None:
        prepend_path(env, self.place.worktree / self.folder / "node_modules/.bin")
        env |= {
            "npm_config_update_notifier": "false",
            "npm_config_userconfig": str(self._npmrc()),
            "YARN_CACHE_FOLDER": str(cache / "yarn"),
            "YARN_GLOBAL_FOLDER": str(self.place.private / "yarn"),
            "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
        }
        if manager(self.place.worktree / self.folder) == "pnpm":
            for prefix in ("npm_config_", "pnpm_config_"):
                env |= {f"{prefix}store_dir": str(cache / "pnpm"), f"{prefix}package_import_method": "copy"}
            env["pnpm_config_verify_deps_before_run"] = "false"

    def _npmrc(self) -> Path:
        """The user's registry settings without their tokens."""
        lines = contents(Path.home() / ".npmrc").splitlines(keepends=True)
        public = b"".join(line for line in lines if not re.search(rb"(?i)_auth|password|token|://\S+:\S+@", line))
        files.write(self.place.private / "npmrc", public)
        return self.place.private / "npmrc"

    @property
    def _is_plug_and_play(self) -> bool:
        return (self.place.checkout / self.folder / ".pnp.cjs").exists()

    def _dependencies(self) -> Iterator[tuple[str, str, str]]:
        for package in self.packages:
            manifest = read_json(self.place.worktree / package / "package.json")
            for section in (manifest.get(key) for key in DEPENDENCIES):
                if isinstance(section, dict):
                    yield from ((package, name, str(wanted)) for name, wanted in section.items() if ".." not in name)

    def _resolve(self, package: str, name: str) -> Path | None:
        folders = (f for f in (Path(package), *Path(package).parents) if f.is_relative_to(self.folder))
        candidates = (self.place.worktree / folder / "node_modules" / name.lstrip("/") for folder in folders)
        return next((path for path in candidates if path.exists()), None)

    def _links(self) -> list[Path]:
        return [path for root in self.roots for path in (*root.glob("*"), *root.glob("@*/*")) if path.is_symlink()]


def read_json(path: Path) -> dict[str, Any]:
    """Empty for a file that is absent or broken. The package manager will say what is wrong with it."""
    try:
        return dict(json.loads(contents(path) or b"{}"))
    except (ValueError, TypeError):
        return {}


def manager(project: Path) -> str:
    declared = str(read_json(project / "package.json").get("packageManager", "")).partition("@")[0]
    by_file = (tool for name, tool in {"pnpm-workspace.yaml": "pnpm", **LOCKS}.items() if (project / name).exists())
    return declared if declared in INSTALL else next(by_file, "npm")


def workspaces(checkout: Path, manifests: Sequence[str]) -> dict[str, list[str]]:
    """Each project's folder, with the folders of all its packages, itself first."""
    projects: dict[str, list[str]] = {}
    for package in sorted((os.path.dirname(path) for path in manifests if "node_modules/" not in path), key=len):
        outer = next((root for root in reversed(projects) if Path(package).is_relative_to(root)), None)
        is_member = outer is not None and _is_member(checkout / outer, os.path.relpath(package, outer or "."))
        projects.setdefault(outer if is_member and outer is not None else package, []).append(package)
    return projects


def _is_member(root: Path, package: str) -> bool:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    declared = read_json(root / "package.json").get("workspaces") or []
    try:
        declared = YAML(typ="safe").load(contents(root / "pnpm-workspace.yaml")) or declared
    except YAMLError:
        return False
    globs = declared.get("packages") or [] if isinstance(declared, dict) else declared
    verdicts = [not g.startswith("!") for g in map(str, globs) if _glob(g.lstrip("!")).fullmatch(package)]
    return bool(verdicts) and all(verdicts)


def _glob(pattern: str) -> re.Pattern[str]:
    escaped = re.escape(os.path.normpath(pattern))
    return re.compile(escaped.replace(r"\*\*/", "(.+/)?").replace(r"\*\*", ".+").replace(r"\*", "[^/]+"))


def _resolved(lock: Path) -> set[str]:
    """The versions that a pnpm lockfile gives to direct dependencies."""
    return set(re.findall(r"(\S+:\n +specifier: .*\n +version: .*)", contents(lock).decode(errors="replace")))


def find(place: Place) -> list[Environment]:
    if any(path.startswith("node_modules/") for path in place.tracked):
        return []  # they are committed, so they come with the tree
    found = workspaces(place.checkout, place.named("package.json"))
    projects = [Node(place, folder, packages) for folder, packages in found.items()]
    # A fixture or an example that nobody installed needs nothing.
    return [
        project
        for project in projects
        if not project.folder or project.is_needed or (place.checkout / project.modules[0]).is_dir()
    ]
