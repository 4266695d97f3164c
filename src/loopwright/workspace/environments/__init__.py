"""Dependencies for a worktree: one file an ecosystem. The user's own environment is only ever read."""

from collections.abc import Sequence
from pathlib import Path

from loopwright.workspace.environments import cargo, go, node, python
from loopwright.workspace.environments.base import Environment, Place


def find(place: Place) -> list[Environment]:
    return [environment for ecosystem in (python, node, cargo, go) for environment in ecosystem.find(place)]


def nearest_last(environments: Sequence[Environment], folder: str) -> list[Environment]:
    """The order to activate them in, so that the project around `folder` comes first on PATH."""

    def closeness(environment: Environment) -> int:
        return len(environment.folder) if Path(folder).is_relative_to(environment.folder) else -1

    return sorted(environments, key=closeness)
