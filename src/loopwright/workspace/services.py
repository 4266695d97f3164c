"""Services that the checks need, such as a database. They run unconfined, so only from the base's files."""

import json
import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from loopwright.core import fleet
from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Services
from loopwright.core.text import one_line
from loopwright.process import launch
from loopwright.process.launch import Launch, Output

if TYPE_CHECKING:
    from loopwright.workspace.pool import Slot

DOWN_SECONDS = 60
# Under a guardian, which sends SIGINT when the runner is done or dead. $3 is the note that `down` is owed.
HOLD = """
trap 'trap "" INT; sh -c "$2" && rm -f "$3"; exit 1' INT
sh -c "$1" || kill -INT $$
: > "$4"
while :; do sleep 3600 & wait $!; done
"""


def names(slot: "Slot") -> dict[str, str]:
    """What keeps one slot's ports, databases and containers apart from another's."""
    project = f"loopwright-{slot.repo.state.name}-{slot.number}"
    return {"LOOPWRIGHT_SLOT": str(slot.number), "COMPOSE_PROJECT_NAME": project}


@contextmanager
def running(
    slot: "Slot",
    services: Services,
    cwd: Path,
    env: dict[str, str],
    output: Output,
    must_end: Callable[[], None],
    note: Callable[[str], None],
) -> Iterator[None]:
    _report_failed_down(slot, note)
    owed, ready, done = _owed(slot), slot.folder / "services.ready", threading.Event()
    ready.unlink(missing_ok=True)
    # A variable that is merely passed on may be a secret, so it is not written down.
    stated = {name: value for name, value in env.items() if os.environ.get(name) != value}
    owed.write_text(json.dumps({"down": services.down, "cwd": str(cwd), "env": stated}))
    argv = ["/bin/sh", "-c", HOLD, "services", services.up, services.down, str(owed), str(ready)]
    command = Launch(argv, {**fleet.without_keys(os.environ), **env, **names(slot)}, grace=DOWN_SECONDS)
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(_run, slot, command, cwd, output, math.inf, done.is_set)
        try:
            while not ready.exists():
                must_end()
                if wait([held], timeout=0.02).done:
                    held.result()
                    raise LoopwrightError(f"`{services.up}` failed: {output.tail()}\n", "Mend `services.up`.")
            yield
        finally:
            done.set()
            wait([held])
            settle_debt(slot)
            _report_failed_down(slot, note)


def settle_debt(slot: "Slot") -> None:
    """Run a `down` that is still owed, because it failed or because even the guardian died."""
    if _owed(slot).exists():
        owed = json.loads(_owed(slot).read_text() or "{}")
        if owed and os.path.isdir(owed["cwd"]):
            command = Launch(
                launch.shell(owed["down"]), {**fleet.without_keys(os.environ), **owed["env"], **names(slot)}
            )
            output = Output(slot.folder / "down")
            _run(slot, command, Path(owed["cwd"]), output, DOWN_SECONDS, lambda: False)
            if output.exit().code != 0:
                said = one_line(output.tail(300), 300) or "it printed nothing"
                project = names(slot)["COMPOSE_PROJECT_NAME"]
                _failed(slot).write_text(f"`{owed['down']}` failed, so the services of {project} may be up: {said}")
        _owed(slot).unlink()


def _report_failed_down(slot: "Slot", note: Callable[[str], None]) -> None:
    """Through a file, since a debt may be settled where there is no run to tell."""
    if _failed(slot).exists():
        note(_failed(slot).read_text())
        _failed(slot).unlink()


def _run(slot: "Slot", command: Launch, cwd: Path, output: Output, seconds: float, stop: Callable[[], bool]) -> None:
    launch.run(command, output, cwd=cwd, rules=None, census_folder=slot.census, seconds=seconds, should_stop=stop)


def _owed(slot: "Slot") -> Path:
    return slot.folder / "services.owed"


def _failed(slot: "Slot") -> Path:
    return slot.folder / "services.failed"
