"""In a fleet, a run names a remote. This finds the checkout of it on this machine, and brings the run's work."""

from contextlib import suppress
from pathlib import Path

from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.home import run_folder, state_home
from loopwright.core.records import Run
from loopwright.engine import travel
from loopwright.journal.remotes import id_of
from loopwright.journal.store import Journal
from loopwright.workspace import clones
from loopwright.workspace.repo import Repo


def remember(repo: Repo) -> None:
    if not clones.is_clone(repo):
        _note(repo.key).parent.mkdir(parents=True, exist_ok=True)
        _note(repo.key).write_bytes(bytes(repo.root))


def holding(run: Run) -> Repo:
    repo = _checkout_of(run)
    delivered = repo.resolve(f"{run.ref('delivered')}^{{tree}}")
    if not delivered or delivered != run.tree:  # else nothing can have been added
        travel.fetch(Journal(), repo, run)
    is_anothers = run.tree and is_elsewhere(run) and not repo.resolve(f"{run.tree}^{{tree}}")
    if is_anothers or not repo.resolve(f"{run.base}^{{commit}}"):
        raise UsageError(f"The work of run {run.id} stayed on the machine that made it.", "Type the command there.")
    return repo


def is_elsewhere(run: Run) -> bool:
    """A `fix`, `goal` or `verify` that another machine made."""
    return not run.item and not run_folder(run.id).exists()


def _checkout_of(run: Run) -> Repo:
    note = _note(run.repo)
    for folder in (Path.cwd(), *([Path(note.read_text())] if note.exists() else [])):
        with suppress(LoopwrightError):
            if (repo := Repo(folder)).key == run.repo:
                return repo
    raise UsageError(f"Run {run.id} belongs to {run.repo}.", "Type the command in a checkout of it.")


def _note(key: str) -> Path:
    return state_home() / "checkouts" / id_of(key)
