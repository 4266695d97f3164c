"""Passes against the test GitHub, in this process."""

import os
from unittest import mock

from loopwright.api import loops
from loopwright.engine.watcher import Watcher


def tick(project, name=None):
    """One pass of the named loop, or of the only one, as its schedule would make it."""
    with mock.patch.dict(os.environ, project.user.env, clear=True):
        (loop,) = (loop for loop in loops.load(project.path).sound if name in (None, loop.name))
        return loops.run(project.path, loop, Watcher(), by_a_person=False)
