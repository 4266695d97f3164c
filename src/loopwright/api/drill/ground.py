"""Where drills run: the real engine, with a git folder and a journal that are thrown away afterwards."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from loopwright import agents
from loopwright.core import codec, paths
from loopwright.core.errors import Interrupted, UsageError
from loopwright.core.home import work_home
from loopwright.core.loop import Agent, Limits, Loop, Propose
from loopwright.core.records import Attempt, Gate, Outcome, Reply, Run, Task
from loopwright.deliver import landing
from loopwright.engine import ownership, settle, start
from loopwright.engine.advance import advance
from loopwright.engine.session import Session
from loopwright.engine.watcher import Watcher
from loopwright.journal.ledger import Call
from loopwright.journal.store import Journal
from loopwright.verify.baseline import Baseline
from loopwright.workspace import files, snapshot
from loopwright.workspace.git import Git
from loopwright.workspace.repo import Repo

# Empty, not absent: the env file would fill in an absent one.
SHARED_SERVICES = (
    "LOOPWRIGHT_DATABASE_URL", "TEMPORAL_ADDRESS", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
)  # fmt: skip
APPROVES = Agent("""cmd:echo '{"verdict": "approve", "findings": []}' > "$LOOPWRIGHT_RESULT" """, name="scripted")
"""The worst reviewer, so that no drill passes on a reviewer's word."""


class Copy(Repo):
    """The checkout's files and dependencies, which the engine only reads, over a git folder with no remote."""

    def __init__(self, original: Repo, folder: Path) -> None:
        super().__init__(original.root)
        Git(folder.parent)(
            "init", "--quiet", "--bare", "--template=", f"--object-format={self.object_format}", folder.name
        )
        (folder / "objects/info/alternates").write_bytes(os.fsencode(original.common_dir / "objects") + b"\n")
        (folder / "info").mkdir()
        shared = [original.common_dir / name for name in ("shallow", "info/exclude", "info/attributes")]
        for file in filter(Path.is_file, shared):
            shutil.copy(file, folder / file.relative_to(original.common_dir))
        for file in (*original.git_dir.glob("index"), *original.git_dir.glob("sharedindex.*")):
            shutil.copy2(file, folder)
        (folder / "lfs").symlink_to(original.common_dir / "lfs")
        self.git_dir = self.common_dir = folder
        self.git = self.git.using(GIT_DIR=folder, GIT_WORK_TREE=self.root)
        self._remembered = lru_cache(maxsize=16)(self.git)
        self.git("config", "core.bare", "false")
        how_files_are_read = r"^(filter\.|core\.(autocrlf|eol|filemode|symlinks|ignorecase|excludesfile)$)"
        found = original.git.optional("config", "--local", "-z", "--get-regexp", how_files_are_read) or ""
        for key, _, value in (entry.partition("\n") for entry in found.split("\0")[:-1]):
            self.git("config", "--", key, value or "true")
        tags = original.git.raw("for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
        self.git("update-ref", "--stdin", stdin=tags)
        self.git("update-ref", "--no-deref", "HEAD", snapshot.require_settled(original))


@dataclass(frozen=True)
class Played:
    """What the engine made of one bad agent."""

    run: Run
    attempt: Attempt | None
    calls: list[Call]
    reply: Reply | None
    """Of the first call."""

    @property
    def got_through(self) -> bool:
        return self.run.phase == "deliver"

    def gate(self, name: str, holding: str) -> Gate | None:
        gates = self.attempt.gates if self.attempt else []
        return next((gate for gate in gates if gate.gate == name and holding in gate.detail), None)


@dataclass
class Ground:
    repo: Copy
    folder: Path
    loop: Loop
    base: str
    only_reports: bool
    is_unmetered: bool
    """The loop's own maker is a command, which may report no cost."""
    watcher: Watcher
    baseline: Baseline | None = None
    """What the checks said about `base`, once a drill has run them."""

    def play(self, script: str, base: str | None = None, limits: Limits | None = None) -> Played:
        """Run a shell script as the maker, up to the point of delivery and never beyond it."""
        journal, agent = Journal(), Agent(f"cmd:{script}", name="scripted")
        loop = replace(self.loop, maker=agent, fixer=agent, limits=limits or self.loop.limits)
        known = None if base else self.baseline
        run = Run(start.new_id(journal), self.repo.key, "drill", "A drill", base or self.base, time.time())
        run = replace(run, phase="make") if known else run
        task = Task("report" if self.only_reports else "goal", "This is a drill.")
        with ownership.claim(run.id):
            start.store(journal, self.repo, start.Start(run, loop, task, baseline=known))
            with Session(journal, self.repo, run, self.watcher) as session:
                while not run.outcome and run.phase != "deliver":
                    advance(session)
                attempts = session.attempts()
            journal.ledger.release(run.id)
        if run.outcome == Outcome.INTERRUPTED:
            raise Interrupted
        if not base:
            self.baseline = next(iter(journal.get(run.id, "baseline", Baseline)), None)
        calls = [call for call in journal.ledger.calls(run.id) if call.role != "reviewer"]
        reply = codec.load(Reply, calls[0].reply) if calls and calls[0].reply else None
        return Played(run, attempts[0] if attempts else None, calls, reply)


@contextmanager
def prepared(original: Repo, folder: Path, loop: Loop, watcher: Watcher) -> Iterator[Ground]:
    """Beside the real worktrees, so that confinement and a wrapper treat a drill's as they treat those."""
    work_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    top = Path(tempfile.mkdtemp(prefix="drill-", dir=work_home()))
    try:
        with _variables(**dict.fromkeys(SHARED_SERVICES, ""), LOOPWRIGHT_HOME=str(top / "state")):
            repo = Copy(original, top / "git")
            if loop.name:
                base = landing.tip(original, landing.base_branch(original, loop.base), loop.autonomy == "L3")
            else:
                head = snapshot.require_settled(original)
                base = snapshot.commit_checkout(repo, head, lambda path: paths.is_denied(path, loop.deny))
            only_reports = bool(loop.name) and loop.autonomy == "L1"
            harmless = _with_checks(_harmless(loop, original), repo, base, folder, only_reports)
            yield Ground(repo, top, harmless, base, only_reports, loop.maker.program in ("cmd", "python"), watcher)
    finally:
        files.remove(top)


@contextmanager
def _variables(**values: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _harmless(loop: Loop, original: Repo) -> Loop:
    """The loop's guards, with none of its agents and nothing that reaches out."""
    by_default = agents.program(loop.maker.program).reviews_by_default
    is_reviewed = by_default if loop.reviewers is None else bool(loop.reviewers)
    borrowed = str(original.common_dir / "objects")
    return replace(
        loop,
        maker=APPROVES,
        fixer=None,
        reviewers=(APPROVES,) * is_reviewed,
        team=None,
        billing=None,
        limits=replace(loop.limits, attempts=1, calls_per_day=Limits().calls_per_day),
        sandbox=replace(loop.sandbox, read=(*loop.sandbox.read, borrowed)),
        first="",
        skills=(),
        after_edit=(),
        mcp={},
        publish="branch",
        state="local",
        notify=(),
        propose=Propose(),
        auto_merge=None,
    )


def _with_checks(loop: Loop, repo: Repo, base: str, folder: Path, only_reports: bool) -> Loop:
    if only_reports:
        return replace(loop, checks=(), reviewers=())
    folder = repo.root if loop.name else folder
    try:
        return settle.with_checks(loop, repo, base, folder)
    except UsageError:  # where none were detected, the drill that needs them says so; any other cause comes again
        if loop.checks is not None:
            raise
        return settle.with_checks(replace(loop, checks=()), repo, base, folder)
