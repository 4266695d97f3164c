"""What keeps a client from getting by the side what no tool offers."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from loopwright.core import loop_file, loop_outline, paths, settings
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.core.records import Outcome
from loopwright.journal.store import Journal
from loopwright.workspace.repo import Repo

RESUMED_BY_A_PASS = (None, Outcome.INTERRUPTED, Outcome.LIMIT, Outcome.ERROR)


class Policy:
    """The settings as they stood when a person started the server. A client can often edit files."""

    def __init__(self, checkout: Path, given: Mapping[str, Any]) -> None:
        self.checkout, self.given = checkout, given
        self.defaults = settings.load_loop(checkout, given)
        self.loops: dict[str, Loop] = {}
        for name in loop_outline.names(checkout):
            with suppress(UsageError):  # it is explained when it is asked for
                self.loops[name] = loop_file.load(checkout, name)

    def same_defaults(self) -> Loop:
        """A run is handed these, since the file may change again before the run could read it."""
        if settings.load_loop(self.checkout, self.given) != self.defaults:
            raise _changed(settings.DEFAULTS)
        return self.defaults

    def loop(self, name: str) -> Loop:
        if (loop := loop_file.load(self.checkout, name)) != self.loops.get(name):
            raise _changed(f"The loop {name}")
        # A pass also resumes its loop's unfinished runs, each under the settings that it began with.
        journal = Journal()
        unfinished = [
            run for run in journal.with_outcome(Repo(self.checkout).key, RESUMED_BY_A_PASS) if run.loop == name
        ]
        stored = [each for run in unfinished if run.phase != "done" for each in journal.get(run.id, "loop", Loop)]
        if any(each.autonomy == "L3" for each in (loop, *stored)):
            raise UsageError(
                f"A pass of {name} could merge (L3).", f"Only the user may start it: `loopwright run {name}`."
            )
        return loop

    def require_readable_spec(self, folder: Path, goal: str) -> None:
        """A goal that names a file is read into a prompt, by a process that is not confined."""
        if not os.path.isfile(path := folder / os.path.expanduser(goal)):
            return
        inside = os.path.relpath(path.resolve(), self.checkout)
        if inside.startswith(("../", ".git/")) or paths.is_denied(inside, self.defaults.deny):
            raise UsageError(f"{goal} is outside the repository or denied.", "Give the goal as text.")


def _changed(what: str) -> UsageError:
    return UsageError(
        f"{what} has changed since this server started, so nothing was run.",
        "Ask the user to read the change and to restart the server.",
    )
