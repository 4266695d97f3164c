"""The Python API's one door. What changes anything is a `Job`; what only reads returns at once."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from loopwright.api import reading, refreshing
from loopwright.api.job import Job
from loopwright.api.results import Goal, Pass
from loopwright.core.errors import UsageError
from loopwright.core.records import Event, Run

if TYPE_CHECKING:  # a caller who only reads does not pay for pydantic
    from loopwright.api.loop import Limits, Loop, One


class Project:
    """A git checkout, or one project's folder in it. Any number of threads and tasks may share one."""

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.folder = Path(folder).resolve()
        if not self.folder.is_dir():
            raise UsageError(f"{self.folder} is not a folder.", "Name a git checkout.")
        self.root = reading.checkout_of(self.folder)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    def fix(self, loop: "Loop | None" = None) -> Job[Run]:
        """Make the red checks pass, on a new branch."""
        return Job("working.fix", (self.folder, self._given(loop)))

    def goal(self, text: str, loop: "Loop | None" = None) -> Job[Run]:
        """Work until a sentence, or the spec file that it names, is met."""
        return Job("working.goal", (self.folder, text, self._given(loop)))

    def verify(self, loop: "Loop | None" = None, *, base: str | None = None) -> Job[Run]:
        """Judge the working tree against a base. No model is called unless `loop` names reviewers."""
        return Job("working.verify", (self.folder, self._given(loop), base))

    def run(self, loop: "Loop | str") -> Job[Pass]:
        """One pass of a loop that has a name, or of the loop file of that name."""
        from loopwright.core import loop_file

        found = loop_file.load(self.root, loop) if isinstance(loop, str) else loop._for_a_pass(self.root)
        return Job("tasks.one_pass", (self.root, found, True))

    def pursue(self, name: str, text: str, loop: "Loop | None" = None, *, judge: "One", max_runs: int) -> Job[Goal]:
        """Run after run, until the checks and the judge accept the work. A later call with the name goes on."""
        from loopwright.api.loop import Loop
        from loopwright.core.settings import read_defaults
        from loopwright.core.values import listed

        if not name.strip() or type(max_runs) is not int or max_runs < 1 or not listed(judge):
            raise UsageError("A durable goal needs a name, a judge, and a `max_runs` of 1 or more.")
        given = self._given(loop)
        reviewers = (read_defaults(self.root).data | given).get("reviewers")
        given |= self._given(Loop(reviewers=[*listed(reviewers), judge]))
        return Job("pursuing.pursue", (self.folder, name, text, given, max_runs))

    def runs(self, limit: int = 50) -> list[Run]:
        """The newest first."""
        _warn(refreshing.refresh(self.root))
        return reading.runs(self.root, limit)

    def inbox(self) -> list[Run]:
        """The runs that wait for a decision, the oldest first."""
        _warn(refreshing.refresh(self.root))
        return reading.inbox(self.root)

    def get(self, run_id: str) -> Run:
        _warn(refreshing.refresh_for(self.root, run_id))
        return reading.run_in(self.root, run_id)

    def diff(self, run_id: str) -> str:
        """The run's change as a patch, with secrets blanked."""
        return reading.diff(self.get(run_id))

    def events(self, run_id: str, *, follow: bool = False) -> Iterator[Event]:
        """Those of any run, whoever started it. With `follow`, block for more until it ends."""
        return reading.events(self.get(run_id).id, follow)

    def approve(self, run_id: str, *, tree: str) -> Job[Run]:
        """Allow a held change and deliver it, but only if `tree`, the one that was reviewed, is still held."""
        if not tree:
            raise UsageError("An approval names the tree that was reviewed.", "Give the run's `tree`.")
        return Job("working.approve", (self._id(run_id), tree))

    def reject(self, run_id: str, reason: str = "") -> Job[Run]:
        return Job("tasks.reject", (self._id(run_id), reason))

    def answer(self, run_id: str, text: str) -> Job[Run]:
        """Answer a blocked run's question, and go on."""
        return Job("working.go_on", (self._id(run_id), "answer", text, {}))

    def retry(self, run_id: str, hint: str = "", **limits: "Unpack[Limits]") -> Job[Run]:
        """Send a run back to work, with fresh attempts."""
        return Job("working.go_on", (self._id(run_id), "retry", hint, self._limits(limits)))

    def resume(self, run_id: str, **limits: "Unpack[Limits]") -> Job[Run]:
        """Go on from the stored phase, under the stored settings but for these limits."""
        return Job("working.resume", (self._id(run_id), self._limits(limits).get("limits")))

    def stop(self, run_id: str) -> Job[Run]:
        """Stop a run in whatever process it is. The job ends once the run's work is saved."""
        return Job("tasks.stop", (self._id(run_id),))

    def _id(self, run_id: str) -> str:
        """A job reads the state branch itself, so only a run that is unknown here waits for the remote."""
        try:
            return reading.run_in(self.root, run_id).id
        except UsageError:
            return self.get(run_id).id

    def _given(self, loop: "Loop | None") -> dict[str, Any]:
        return loop._for_a_run(self.root) if loop else {}

    def _limits(self, limits: "Limits") -> dict[str, Any]:
        from loopwright.api.loop import Loop

        return self._given(Loop(limits=limits)) if limits else {}


def _warn(text: str) -> None:
    if text:
        warnings.warn(text, RuntimeWarning, stacklevel=3)
