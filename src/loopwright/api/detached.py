"""Decisions for a face that cannot wait for the work which follows, and may be gone before that ends."""

import json
import subprocess
import sys
import tempfile
import threading
import time

from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.records import Run
from loopwright.core.text import plain
from loopwright.journal.shelf import Shelf
from loopwright.journal.store import Journal, StopScope

PATIENCE = 60
LONGEST_TEXT = 20_000


def version(run: Run) -> str:
    """What a person saw of a run. A decision on anything else is refused."""
    return f"{run.outcome or 'running'}-{run.attempts}-{run.tree or ''}"


def decide(run: Run, choice: str, seen: str, text: str = "") -> None:
    """Return once the decision is in the journal. The work goes on in a process of its own."""
    if choice == "stop":
        if run.outcome is None:
            Journal().request_stop(run.id, StopScope.RUN)
        return
    if seen != version(run) or run.outcome is None:
        raise UsageError(f"Run {run.id} has changed since you saw it, so nothing was done.", "Read it again first.")
    text = plain(text).strip()
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"The text is longer than {LONGEST_TEXT:,} characters.", "Shorten it.")
    if choice == "answer" and not text:
        raise UsageError("The answer is empty.", "Write what the agent should know.")
    with_text = ["--", run.id, text]
    words = {"approve": [run.id, "--tree", run.tree or ""], "resume": [run.id]}
    words |= dict.fromkeys(("answer", "retry", "reject"), with_text)
    if choice not in words:
        raise UsageError(f"{choice!r} is no decision.")
    _start(run, [choice, "--json", *words[choice]])


def _start(run: Run, words: list[str]) -> None:
    """Each of these commands logs an event once it has taken the run. Then it either works on, or ends."""
    shelf = Shelf(Journal(), run.repo)
    before, deadline = shelf.last_events(run.id, 1)[1], time.monotonic() + PATIENCE
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "loopwright", *words],
            stdin=subprocess.DEVNULL,
            stdout=said,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        threading.Thread(target=process.wait, daemon=True).start()
        while time.monotonic() < deadline:
            has_ended = process.returncode is not None
            if shelf.last_events(run.id, 1)[1] > before and (has_ended or not shelf.journal.run(run.id).outcome):
                return
            if has_ended:
                said.seek(0)
                raise LoopwrightError(_reason(said.read()), f"See `loopwright show {run.id}`.")
            time.sleep(0.03)
    raise LoopwrightError(f"`loopwright {words[0]}` has started, but has not taken the run yet.", "Look again shortly.")


def _reason(said: bytes) -> str:
    try:
        return str(json.loads(said)["reason"])
    except (ValueError, LookupError, TypeError):
        return "The command ended without taking the run."
