"""Store a new run, with everything that is fixed from its first moment."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace

from loopwright.core.loop import Loop
from loopwright.core.records import Attempt, Decision, Run, Task
from loopwright.core.text import clip, plain
from loopwright.journal.store import Journal
from loopwright.verify.baseline import Baseline
from loopwright.workspace.repo import Repo

MEMORY = ".loops/MEMORY.md"
LONGEST_MEMORY = 8000
MOST_LESSONS = 10
ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


@dataclass(frozen=True)
class Start:
    """A run with everything that is stored beside it from the first moment."""

    run: Run
    loop: Loop
    task: Task
    attempt: Attempt | None = None
    decision: Decision | None = None
    baseline: Baseline | None = None


def store(journal: Journal, repo: Repo, start: Start, claim: Callable[[], bool] = lambda: True) -> bool:
    """False, and nothing stored, if the claim on its item fails."""
    run, task = start.run, remembering(journal, repo, start.task)
    if run.base:
        repo.keep(run.ref("base"), run.base)
    with journal.database.transaction():
        if not claim():
            return False
        journal.add(run)
        journal.put(run.id, "loop", start.loop)
        journal.put(run.id, "task", task)
        for kind, record in (("attempt", start.attempt), ("decision", start.decision), ("baseline", start.baseline)):
            if record:
                journal.put(run.id, kind, record, int(kind != "baseline"))
    return True


def remembering(journal: Journal, repo: Repo, task: Task) -> Task:
    notes = repo.root / MEMORY
    memory = clip(plain(notes.read_text("utf-8-sig", errors="replace")), LONGEST_MEMORY) if notes.is_file() else ""
    return replace(task, memory=memory, lessons=journal.lessons(repo.key, MOST_LESSONS))


def new_id(journal: Journal) -> str:
    """One that is taken gains a letter, since a fleet would use up those of four in a few years."""
    drawn = "".join(secrets.choice(ID_LETTERS) for _ in range(4))
    while journal.exists(drawn):
        drawn += secrets.choice(ID_LETTERS)
    return drawn
