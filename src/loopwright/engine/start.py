"""Fix everything about a run before it starts: its base, checks, agents and who pays."""

import os
import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from loopwright import agents
from loopwright.core import paths
from loopwright.core.errors import UsageError
from loopwright.core.loop import MAKER, Agent, Check, Loop
from loopwright.core.records import Attempt, Decision, Role, Run, Task
from loopwright.core.text import clip, one_line, plain
from loopwright.deliver import branch
from loopwright.discover import checks
from loopwright.journal.store import Journal
from loopwright.verify.baseline import Baseline
from loopwright.workspace import snapshot
from loopwright.workspace.leftovers import Leftovers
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


def start_fix(journal: Journal, repo: Repo, folder: Path, loop: Loop) -> Start:
    base, loop = _from_checkout(repo, folder, loop)
    if not loop.checks:
        raise UsageError("`fix` needs a check to turn green.", "Name one with --check, or let it be detected.")
    named = " and ".join(dict.fromkeys(f"`{check.command}`" for check in loop.checks))
    title = one_line(f"Make {named if len(named) < 60 else 'the checks'} pass")
    return Start(Run(new_id(journal), str(repo.root), "fix", title, base, time.time()), loop, Task("fix"))


def start_goal(journal: Journal, repo: Repo, folder: Path, loop: Loop, goal: str) -> Start:
    """`goal` is a sentence, or the name of a spec file."""
    if not goal.strip():
        raise UsageError("The goal is empty.", "Say what should be true, or name a spec file.")
    task, title, protected = Task("goal", plain(goal)), one_line(goal, 100), []
    path = Path(os.path.normpath(folder.resolve() / goal))
    if re.fullmatch(r"\S+\.(md|txt|rst)", goal) or (len(goal) < 200 and os.path.isfile(path)):
        spec = os.path.relpath(path, repo.root)
        if path.is_file():
            task = Task("goal", plain(read_text(path)))
            protected = [f"/{spec}"] * path.is_relative_to(repo.root)
        elif path.is_relative_to(repo.root) and not paths.is_denied(spec):
            task = Task("goal", spec=spec)
        else:
            raise UsageError(f"{goal} does not exist, and cannot be drafted there.")
        title = one_line(f"Build what {spec} specifies")
    base, loop = _from_checkout(repo, folder, loop)
    require_judges(loop)
    loop = replace(loop, deny=(*loop.deny, *protected))
    return Start(Run(new_id(journal), str(repo.root), "goal", title, base, time.time()), loop, task)


def _from_checkout(repo: Repo, folder: Path, loop: Loop) -> tuple[str, Loop]:
    head = snapshot.require_settled(repo)
    branch.require_free_names(repo)
    loop = with_agents(loop, repo.root)
    base = snapshot.commit_checkout(repo, head, lambda path: paths.is_denied(path, loop.deny))
    return base, with_checks(loop, repo, base, folder)


def require_judges(loop: Loop) -> None:
    if not loop.checks and not loop.reviewers:
        raise UsageError("With no check and no reviewer, nothing could judge the work.", "Name a check or a reviewer.")


def start_verify(journal: Journal, repo: Repo, folder: Path, loop: Loop, since: str | None) -> Start:
    """The working tree is the one attempt."""
    head = snapshot.require_settled(repo)
    base = repo.fork_point(head, since)
    with snapshot.checkout_index(repo) as git:
        tree = snapshot.stage_all(git, leave_out=paths.is_credential)  # one that is staged is judged
    loop = with_checks(
        with_agents(replace(loop, maker=Agent("cmd:true"), fixer=None, team=None), repo.root), repo, base, folder
    )
    require_judges(loop)
    subjects = repo.git("log", "--format=%s", "-n5", f"{base}..{head}").splitlines()
    title = one_line(f"Verify the change since {base[:8]}" + (f": {'; '.join(subjects)}" if subjects else ""), 400)
    run = Run(new_id(journal), str(repo.root), "verify", title, base, time.time(), tree=tree, attempts=1)
    repo.keep(run.ref("1-person"), repo.commit(tree, head, "The working tree\n"))
    # An approval of this very change still stands, or a hook that held a push would hold it for ever.
    earlier = (d for other in journal.same_change(run) for d in journal.get(other, "decision", Decision))
    approval = next((decision for decision in earlier if decision.kind == "approve" and decision.tree == tree), None)
    return Start(run, loop, Task("verify"), Attempt(1, "maker", tree), approval)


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
    memory = clip(plain(read_text(notes)), LONGEST_MEMORY) if notes.is_file() else ""
    return replace(task, memory=memory, lessons=journal.lessons(str(repo.root), MOST_LESSONS))


def cast(loop: Loop) -> list[Agent]:
    return [loop.maker, *filter(None, [loop.fixer]), *(loop.reviewers or ()), *(loop.team.members if loop.team else ())]


def with_agents(loop: Loop, checkout: Path, reports: bool = False) -> Loop:
    """Fill in each role's default, read the prompt files, and settle the billing mode."""
    program = agents.program(loop.maker.program)
    has_models = bool(program.default_models)
    stand_in = Agent(loop.maker.program if has_models else loop.maker.agent, read=loop.maker.read)
    reviewers = loop.reviewers if loop.reviewers is not None else (stand_in,) * program.reviews_by_default

    def settled(agent: Agent, role: Role) -> Agent:
        model = agents.program(agent.program).default_models.get(role)
        name = f"{agent.program}:{model}" if model and not agent.argument else agent.agent
        return replace(agent, agent=name, prompt=_prompt(agent.prompt, checkout))

    loop = replace(
        loop,
        maker=settled(loop.maker, "maker"),
        fixer=settled(loop.fixer or stand_in, "fixer"),
        reviewers=tuple(settled(reviewer, "reviewer") for reviewer in reviewers),
    )
    if reports:
        loop = replace(loop, fixer=None, reviewers=(), team=None)
    if loop.team:
        members = (replace(each, agent=loop.maker.agent) if each.agent == MAKER else each for each in loop.team.members)
        loop = replace(loop, team=replace(loop.team, members=tuple(settled(member, "maker") for member in members)))
    modes = (agents.program(agent.program).billing(loop.billing)[0] for agent in cast(loop))
    return replace(loop, billing=next(filter(None, modes), None))


def with_checks(loop: Loop, repo: Repo, base: str, folder: Path) -> Loop:
    Leftovers(repo).matching(loop.copy)
    tracked = repo.files(base)
    below = str(folder.resolve().relative_to(repo.root)) if folder.resolve() != repo.root else ""
    project = checks.project_around(below, tracked)

    def placed(named: tuple[Check, ...]) -> tuple[Check, ...]:
        return tuple(replace(check, folder=check.folder or project) for check in named)

    found = tuple(checks.detect(repo.root, tracked, project)) if loop.checks is None else placed(loop.checks)
    return replace(loop, checks=found, holdout=placed(loop.holdout))


def _prompt(prompt: str, checkout: Path) -> str:
    """A prompt is its own text, or the name of a Markdown or text file."""
    if "\n" in prompt or not prompt.endswith((".md", ".txt")):
        return prompt
    return read_text(checkout / prompt)


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{path} cannot be read: {error}.", "It must exist, and be saved as UTF-8.") from None


def new_id(journal: Journal) -> str:
    while True:
        drawn = "".join(secrets.choice(ID_LETTERS) for _ in range(4))
        if not journal.exists(drawn):
            return drawn
