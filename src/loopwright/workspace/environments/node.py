"""A Node project's `node_modules` folders. A linked one would load the checkout's workspace packages."""

import os
from collections.abc import Sequence
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments import relocate
from loopwright.workspace.environments.base import Environment, Place, listing, prepend_path


class Node(Environment):
    def __init__(self, place: Place, folder: str, packages: Sequence[str]) -> None:
        super().__init__(place, folder)
        self.modules = [os.path.join(package, "node_modules") for package in packages]

    @property
    def roots(self) -> list[Path]:
        return [self.place.worktree / folder for folder in self.modules]

    def origin(self) -> str:
        return listing(self.place.checkout / folder for folder in self.modules)

    def copy_from_checkout(self) -> None:
        checkout, worktree = self.place.checkout, self.place.worktree
        for folder in self.modules:
            target = files.inside(worktree, folder)
            files.remove(target)
            if (checkout / folder).is_dir():
                files.copy(checkout / folder, target)
                links = (path for path in [*target.glob("*"), *target.glob("@*/*")] if path.is_symlink())
                relocate.rewrite([*links, *target.glob(".bin/*")], {checkout: worktree})

    def activate(self, env: dict[str, str]) -> None:
        prepend_path(env, self.place.worktree / self.folder / "node_modules/.bin")
        env["npm_config_update_notifier"] = "false"


def find(place: Place, tracked: Sequence[str]) -> list[Environment]:
    manifests = [path for path in tracked if os.path.basename(path) == "package.json"]
    packages = [os.path.dirname(path) for path in manifests if "node_modules/" not in path]
    return [Node(place, "", packages)] if packages else []
