"""Hand a checkout's loops to the system's scheduler: one job, which runs one script each minute."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loopwright.api.timetable import Timetable
from loopwright.core import loop_outline, machine
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.home import state_home
from loopwright.core.text import one_line, plain
from loopwright.deliver.timers import TIMERS
from loopwright.deliver.timers.base import Timer, write
from loopwright.workspace.repo import Repo

# Where things are, and the daily cap. None of them is a secret.
CARRIED = (
    "HOME", "USER", "LOGNAME", "LANG", "TZ", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME",
    "CLAUDE_CONFIG_DIR", "PYTHONPATH", "CARGO_HOME", "RUSTUP_HOME", "GOPATH", "JAVA_HOME", "SSL_CERT_FILE",
    "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "LOOPWRIGHT_USD_PER_DAY",
)  # fmt: skip
LARGEST_LOG = 2**20


@dataclass(frozen=True)
class Job:
    repo: Repo

    @property
    def folder(self) -> Path:
        return state_home() / "schedules" / self.repo.state.name

    @property
    def script(self) -> Path:
        return self.folder / "tick.sh"

    @property
    def log(self) -> Path:
        return self.folder / "log"

    @property
    def timers(self) -> list[Timer]:
        return [kind(f"loopwright-{self.repo.state.name}", self.script) for kind in TIMERS]

    def installed(self) -> list[Timer]:
        return [timer for timer in self.timers if timer.is_installed()]

    def names(self) -> list[str] | None:
        """The loops that it keeps. Empty for all of them, and None if there is no job."""
        path = self.folder / "loops.json"
        return json.loads(path.read_text()) if path.exists() else None

    def choose(self, names: Sequence[str]) -> None:
        write(self.folder / "loops.json", json.dumps(sorted(set(names))))


def install(folder: Path, name: str | None, using: str | None, only_print: bool) -> dict[str, Any]:
    machine.refuse_nesting()
    table = Timetable(folder, [name] if name else [])
    table.reload()
    job = Job(table.repo)
    if name in table.broken:
        raise table.broken[name]
    if not (scheduled := [each for each, entry in table.entries.items() if entry.loop.schedule]):
        problems = "".join(f"\n{problem}" for problem in table.broken.values())
        raise UsageError(
            f"{f'The loop {name} has no' if name else 'No loop in .loops/ has a'} `schedule`.{problems}",
            'Add one to its file, such as `schedule: "0 7 * * 1-5"`.',
        )
    if "\n" in str(job.script):
        raise UsageError("No scheduler can run a path with a line break in it.", "Set LOOPWRIGHT_HOME elsewhere.")
    timer = _choose_timer(job, using, only_print)
    files = {str(job.script): _script(job)} | timer.texts()
    result = {"scheduler": timer.name, "loops": scheduled, "files": files, "log": str(job.log), "installed": False}
    if only_print:
        return result
    notes = _rehearse(job, scheduled) + [plain(f"Error in the loop {n}: {e}") for n, e in table.broken.items()]
    earlier = job.installed()
    kept = job.names() if earlier else None
    job.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write(job.script, files[str(job.script)])
    job.choose([*(kept or ()), name] if name and kept != [] else [])
    try:
        timer.install()
    except LoopwrightError:
        if timer not in earlier and timer.is_installed():
            timer.remove()
        if not earlier:
            shutil.rmtree(job.folder)
        raise
    for other in earlier:
        if other != timer:
            other.remove()
    return result | {"installed": True, "notes": [*notes, timer.caveat]}


def remove(folder: Path, name: str | None) -> dict[str, Any]:
    """Returns whether anything was removed, and the loops that stay."""
    job = Job(Repo(folder))
    installed, stay = job.installed(), []
    if name and installed:
        kept = job.names() or loop_outline.names(job.repo.root)
        stay = [each for each in kept if each != name]
        if name not in kept:
            raise UsageError(f"The loop {name!r} is not scheduled.", "See `loopwright schedule list`.")
    if stay:
        job.choose(stay)
    else:
        for timer in installed:
            timer.remove()
        shutil.rmtree(job.folder, ignore_errors=True)
    return {"removed": bool(installed), "loops": stay}


def listing(folder: Path, name: str | None) -> list[dict[str, Any]]:
    job = Job(Repo(folder))
    if not (installed := job.installed()):
        return []
    table = Timetable(folder, job.names() or ())
    table.reload()
    about = {
        "scheduler": installed[0].name,
        "active": installed[0].is_active() and job.script.exists(),
        "last_tick": job.log.stat().st_mtime if job.log.exists() else None,
        "log": str(job.log),
    }
    rows = []
    for each in sorted({*table.broken, *(n for n, entry in table.entries.items() if entry.loop.schedule)}):
        entry, state = table.entries.get(each), table.book(each).state()
        row = {
            "loop": each,
            "schedule": entry and entry.loop.schedule,
            "timezone": entry and entry.loop.timezone,
            "next_pass": entry and table.next_pass(entry),
            "last_pass": state.last_pass,
            "last_success": state.last_success,
            "missed": table.tries(entry.loop).missed if entry else 0,
            "note": plain((table.resting(entry.loop) or state.last_note) if entry else str(table.broken[each])),
        }
        rows += [row | about] * (name in (None, each))
    return rows


def mark_tick(log: Path) -> None:
    """The log's date tells when the scheduler last fired. It is cut in place, since it is open for appending."""
    if not log.exists():
        return
    os.utime(log)
    if log.stat().st_size > LARGEST_LOG:
        log.write_bytes(log.read_bytes()[-LARGEST_LOG // 2 :].partition(b"\n")[2])


def _choose_timer(job: Job, using: str | None, only_print: bool) -> Timer:
    for timer in [each for each in job.timers if each.name == using] or [*job.installed(), *job.timers]:
        if (using and only_print) or timer.is_available():
            return timer
    if only_print:
        return job.timers[-1]
    raise LoopwrightError(
        f"This machine offers you no {using or 'launchd, systemd user session or cron'}.",
        "Keep `loopwright watch` running instead.",
    )


def _environment() -> dict[str, str]:
    folders = [each for each in os.environ.get("PATH", os.defpath).split(os.pathsep) if os.path.isabs(each)]
    env = {name: os.environ[name] for name in CARRIED if os.environ.get(name)}
    home = {"LOOPWRIGHT_HOME": str(state_home())} if os.environ.get("LOOPWRIGHT_HOME") else {}
    return env | home | {"PATH": os.pathsep.join(dict.fromkeys(folders)), "PYTHONUTF8": "1"}


def _command(*args: str) -> list[str]:
    return [sys.executable, "-P", "-m", "loopwright", "schedule", *args]


def _script(job: Job) -> str:
    """A script, so that each scheduler has one short path to quote: cron cuts a long command."""
    log, needed = shlex.quote(str(job.log)), shlex.join([sys.executable, str(job.repo.root)])
    lines = [
        "# Written by `loopwright schedule install`. Secrets belong in the env file, not here.",
        *(f"export {name}={shlex.quote(value)}" for name, value in _environment().items()),
        f"for needed in {needed}; do",
        f"""  [ -e "$needed" ] || {{ printf '%s is gone, so no loop runs.\\n' "$needed" >{log}; exit 1; }}""",
        "done",
        f"exec {shlex.join(_command('tick', str(job.repo.root), str(job.log)))} </dev/null >>{log} 2>&1",
    ]
    return "\n".join(lines) + "\n"


def _rehearse(job: Job, names: Sequence[str]) -> list[str]:
    """In a process that has the job's environment and nothing of this shell's, not even its terminal."""
    from loopwright.api.rehearsal import FLEET, ROUTING

    routing = [f"--routed={name}" for name in (*ROUTING, *FLEET) if os.environ.get(name)]
    argv = _command("rehearse", *routing, "--", str(job.repo.root), *names)
    done = subprocess.run(
        argv, env=_environment(), cwd="/", stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True
    )
    if done.returncode:
        problems, notes = [one_line(done.stderr.decode(errors="replace")[-1000:], 1000).removeprefix("Error: ")], []
    else:
        problems, notes = json.loads(done.stdout)
    if problems:
        raise LoopwrightError(
            "Nothing was installed, because a scheduled pass would fail:" + "".join(f"\n  {each}" for each in problems),
            f"It has none of this shell's secrets. Put them in {machine.env_file()}, "
            "a NAME=value on each line, and `chmod 600` it.",
        )
    return notes
