"""Calls whose usual form does not suit a job. Each imports only what it needs, as a command does."""

from pathlib import Path

from loopwright.api.results import Pass
from loopwright.core.loop import Loop
from loopwright.core.records import Run
from loopwright.engine.watcher import Watcher


def one_pass(folder: Path, loop: Loop, by_a_person: bool, watcher: Watcher) -> Pass:
    from loopwright.api import loops

    shift = loops.run(folder, loop, watcher, by_a_person)
    return Pass(shift.runs, shift.waiting, shift.note)


def reject(run_id: str, text: str, watcher: Watcher) -> Run:
    from loopwright.api import working

    return working.reject(run_id, text)


def stop(run_id: str, watcher: Watcher) -> Run:
    from loopwright.api import working

    return working.stop([run_id])[0]
