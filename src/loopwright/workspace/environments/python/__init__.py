"""Python: a copy of the project's venv, or a thin venv over an interpreter outside the checkout."""

import os

from loopwright.workspace.environments.base import Environment, Place
from loopwright.workspace.environments.python import interpreter
from loopwright.workspace.environments.python.requirements import MANIFESTS
from loopwright.workspace.environments.python.venv import Copied, Overlay


def find(place: Place) -> list[Environment]:
    if not any(path.endswith(".py") for path in place.tracked):
        return []
    checked = {check.folder for check in place.checks}
    found: list[Environment] = []
    for folder in sorted({"", *map(os.path.dirname, place.named(*MANIFESTS))}):
        project = place.checkout / folder
        commands = [check.command for check in place.checks if check.folder == folder]
        named = interpreter.named_in(commands, project, place.checkout)
        if not named and (name := interpreter.venv_in(project, commands)):
            found.append(Copied(place, folder, name))
        elif named or not folder or (folder in checked and not interpreter.shares_venv(place.checkout, folder)):
            outer = named or interpreter.outside(project)
            found += [Overlay(place, folder, outer)] if outer else []
    return found
