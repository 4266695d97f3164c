"""Everything that there is to tell of one run, and of one of its calls."""

import json
from dataclasses import dataclass
from pathlib import Path

from loopwright.api import acceptance, reading
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.core.records import Attempt, Decision, Event, Outcome, Run, Task
from loopwright.core.text import clip
from loopwright.journal.ledger import Call
from loopwright.journal.shelf import Shelf
from loopwright.process.launch import Output
from loopwright.workspace.repo import Repo

MOST_EVENTS = 200
MOST_BYTES = 100_000


@dataclass(frozen=True)
class Story:
    run: Run
    task: Task | None
    attempts: list[Attempt]
    decisions: list[Decision]
    calls: list[Call]
    events: list[Event]
    events_left_out: int
    is_read: bool
    is_stopping: bool
    is_subscription: bool
    fate: acceptance.Fate | None
    """What became of its change, once someone has dealt with that."""

    @property
    def asked(self) -> str:
        parts = [self.task.text, *(item.body for item in self.task.items[:20])] if self.task else []
        return "\n\n".join(filter(None, parts))

    @property
    def choices(self) -> list[str]:
        """What a person can usefully say of it now. The engine still has the last word."""
        run, has_maker = self.run, bool(self.task and self.task.has_maker and self.task.kind != "report")
        can = {
            "stop": run.outcome is None,
            "approve": run.outcome == Outcome.NEEDS_APPROVAL,
            "answer": run.outcome == Outcome.BLOCKED and has_maker,
            "retry": run.outcome in (Outcome.NEEDS_APPROVAL, Outcome.FAILED) and has_maker and not run.merged,
            "resume": run.outcome in (Outcome.INTERRUPTED, Outcome.LIMIT, Outcome.ERROR) and run.phase != "done",
            "reject": run.outcome in reading.WAITING
            or (run.outcome == Outcome.VERIFIED and run.branch and not self.fate),
        }
        return [choice for choice, holds in can.items() if holds]


def story(shelf: Shelf, repo: Repo, run: Run) -> Story:
    journal = shelf.journal
    events, total = shelf.last_events(run.id, MOST_EVENTS)
    fate = acceptance.fate_of(journal, repo, run)
    return Story(
        run,
        next(iter(journal.get(run.id, "task", Task)), None),
        journal.get(run.id, "attempt", Attempt)[: run.attempts],
        journal.get(run.id, "decision", Decision),
        journal.ledger.calls(run.id),
        events,
        total - len(events),
        shelf.is_read(run),
        run.outcome is None and journal.stop_requested(run.id),
        any(loop.billing == "subscription" for loop in journal.get(run.id, "loop", Loop)),
        None if fate == "waiting" else fate,
    )


def transcript(run: Run, label: str) -> tuple[Call, dict[str, str]]:
    """A call's prompt and what its agent printed, each cut in the middle where it is long."""
    call = next((call for call in reading.calls(run) if call.label == label), None)
    if not call:
        raise UsageError(f"Run {run.id} made no such call.", f"See `loopwright show {run.id}`.")
    output = Output(call.folder)
    files = {"Prompt": call.folder / "prompt.md", "Output": output.log, "Errors": output.stderr}
    texts = {name: text for name, path in files.items() if path.is_file() and (text := _ends_of(path))}
    if result := json.loads(call.reply or "{}").get("result"):
        texts["Result"] = clip(json.dumps(result, indent=2, ensure_ascii=False), MOST_BYTES)
    return call, texts


def _ends_of(path: Path) -> str:
    size, half = path.stat().st_size, MOST_BYTES // 2
    with path.open("rb") as file:
        if size <= MOST_BYTES:
            return file.read(MOST_BYTES).decode(errors="replace")
        head = file.read(half)
        file.seek(size - half)
        return (head + f"\n[... {size - MOST_BYTES:,} bytes cut ...]\n".encode() + file.read(half)).decode(
            errors="replace"
        )
