"""Record processes by id and start time, so that they can be ended after their guardian has died."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

GUARDIAN_WIND_DOWN = 90


def record(file: Path, processes: Iterable[psutil.Process]) -> None:
    """The first process is the guardian."""
    entries = []
    for process in processes:
        with suppress(psutil.Error):
            entries.append((process.pid, _started(process)))
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(entries))
    draft.replace(file)


def kill(processes: Iterable[psutil.Process]) -> None:
    doomed = set(processes)
    for process in list(doomed):
        with suppress(psutil.Error):
            doomed.update(process.children(recursive=True))
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()


def reap(file: Path) -> None:
    """Let the guardian finish if it lives, then end whatever is left of the recorded tree."""
    try:
        found = [_find(pid, started) for pid, started in json.loads(file.read_text())]
    except (FileNotFoundError, ValueError):
        found = []
    if found and found[0]:
        with suppress(psutil.Error):
            found[0].wait(GUARDIAN_WIND_DOWN)
    kill(process for process in found if process)
    file.unlink(missing_ok=True)


def _started(process: psutil.Process) -> float:
    # Counted from boot, which a correction of the clock moves equally.
    return process.create_time() - psutil.boot_time()


def _find(pid: int, started: float) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if abs(_started(process) - started) < 0.05 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
