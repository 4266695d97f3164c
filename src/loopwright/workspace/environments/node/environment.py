"""A Node project's `node_modules` folders. A linked one would load the checkout's workspace packages."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments import relocate
from loopwright.workspace.environments.base import Place, contents, digest, listing, prepend_path
from loopwright.workspace.environments.installed import Installed, Unmet
from loopwright.workspace.environments.node import managers, manifests, own_source, versions

SETTINGS = ("pnpm-workspace.yaml", ".pnpmfile.cjs", ".npmrc", ".yarnrc", ".yarnrc.yml")
KEYED = (
    "dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "dependenciesMeta",
    "overrides", "resolutions", "workspaces", "pnpm", "packageManager",
)  # fmt: skip
SHIMS = (".bin/*", ".pnpm-workspace-*", ".pnpm/node_modules/.bin/*")


class Node(Installed):
    used_by = re.compile(r"\b(npm|npx|pnpm|yarn|node|jest|vitest|mocha|tsc|eslint)\b")

    def __init__(self, place: Place, folder: str, packages: Sequence[str]) -> None:
        super().__init__(place, folder)
        self.packages = packages
        self.modules = [os.path.join(package, "node_modules") for package in packages]
        self.theirs, self.ours = place.checkout / folder, place.worktree / folder
        self.tool = manifests.manager(self.theirs)
        self.is_plug_and_play = self.tool == "yarn" and managers.is_plug_and_play(self.theirs)

    @property
    def roots(self) -> list[Path]:
        return [files.inside(self.place.worktree, folder) for folder in self.modules]

    @property
    def kept(self) -> list[str]:
        return self.modules

    def key(self, top: Path) -> str:
        packages = [top / package for package in self.packages]
        paths = (manifests.local_path(p, spec) for p in packages for spec in manifests.dependencies(p).values())
        local = [path for path in paths if path and path.is_relative_to(top)]
        # A package's own name and programs matter only where another may link to it.
        keys = (*KEYED, "name", "bin") if len(packages) > 1 else KEYED
        read = [manifests.read_json(package / "package.json") for package in (*packages, *local)]
        project = top / self.folder
        names = [n for n in (*manifests.LOCKS, *SETTINGS) if os.path.join(self.folder, n) in self.place.tracked]
        patches = sorted([*project.glob("patches/*.patch"), *project.glob(".yarn/patches/*.patch")])
        whole = [contents(path) for path in (*(project / name for name in names), *patches, *local)]
        return digest([[[manifest.get(key) for key in keys] for manifest in read], whole])

    def origin(self) -> str:
        return listing(self.place.checkout / folder for folder in self.modules)

    def provide(self) -> None:
        if self.is_plug_and_play:  # its map of packages holds paths relative to where it was made
            managers.lend_archives(self.theirs, self.ours, self.place.private)
            self.install()
        else:
            super().provide()

    def copy_from_checkout(self) -> None:
        checkout, worktree = self.place.checkout, self.place.worktree
        for folder, root in zip(self.modules, self.roots, strict=True):
            files.remove(root)
            if (checkout / folder).is_dir():
                files.copy(checkout / folder, root)
        own_source.mend_links(self.roots, checkout, worktree)
        self.relocate({checkout: worktree})

    def relocate(self, moves: relocate.Moves) -> None:
        shims = [path for root in self.roots for pattern in SHIMS for path in root.glob(pattern)]
        relocate.rewrite([*own_source.links(self.roots), *shims], moves)
        self._match_worktree()

    def unmet(self) -> Unmet:
        return versions.unmet(self.ours, [self.place.worktree / package for package in self.packages])

    def install(self) -> None:
        self.place.run(managers.INSTALL[self.tool], self.folder)
        self._match_worktree()

    def finish(self) -> None:
        # `setup` may have built or installed since. Overrides and ranges are the package manager's to judge.
        self._match_worktree()

    def foreign_source(self) -> str | None:
        for link in own_source.links(self.roots):
            if link.resolve().is_relative_to(self.place.checkout):
                return f"{link.relative_to(self.place.worktree)} leads to {link.resolve()}"
        return None

    def activate(self, env: dict[str, str], cache: Path) -> None:
        prepend_path(env, self.ours / "node_modules/.bin")
        env |= managers.variables(self.tool, self.theirs, self.place.private, cache)
        public = self.place.private / f"{self.name}.npmrc"
        if "npm_config_userconfig" not in env or Path(env["npm_config_userconfig"]).parent == public.parent:
            env["npm_config_userconfig"] = str(managers.public_npmrc(self.theirs, public))

    def _match_worktree(self) -> None:
        worktree = self.place.worktree
        own_source.refresh_copies([worktree / package for package in self.packages], worktree)
        managers.adopt_pnpm_store(self.ours, self.place.private.with_name("cache"))
