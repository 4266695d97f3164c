"""Node: npm, pnpm and yarn, with their workspaces."""

import os

from loopwright.workspace.environments.base import Environment, Place
from loopwright.workspace.environments.node.environment import Node
from loopwright.workspace.environments.node.manifests import workspaces


def find(place: Place) -> list[Environment]:
    committed = {path.partition("node_modules/")[0].rstrip("/") for path in place.tracked if "node_modules/" in path}
    found = workspaces(place.checkout, place.named("package.json"))
    # Committed packages come with the tree, and a fixture or an example that nobody installed needs nothing.
    projects = [Node(place, folder, packages) for folder, packages in found.items() if folder not in committed]
    return [project for project in projects if not project.folder or project.is_needed or _is_installed(project)]


def _is_installed(project: Node) -> bool:
    return any(os.path.exists(project.theirs / name) for name in ("node_modules", ".pnp.cjs"))
