"""Fix everything about a run before it starts: its base, checks, agents and who pays."""

import secrets
import time
from dataclasses import dataclass, replace
from pathlib import Path

from loopwright import agents
from loopwright.core import paths
from loopwright.core.errors import UsageError
from loopwright.core.loop import Agent, Check, Loop
from loopwright.core.records import Attempt, Decision, Role, Run, Task
from loopwright.core.text import one_line
from loopwright.deliver import branch
from loopwright.discover import checks
from loopwright.journal.store import Journal
from loopwright.workspace import snapshot
from loopwright.workspace.leftovers import Leftovers
from loopwright.workspace.repo import Repo

ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


@dataclass(frozen=True)
class Start:
    """A run with everything that is stored beside it from the first moment."""

    run: Run
    loop: Loop
    task: Task
    attempt: Attempt | None = None
    decision: Decision | None = None


def start_fix(journal: Journal, repo: Repo, folder: Path, loop: Loop) -> Start:
    head = snapshot.require_settled(repo)
    branch.require_free_names(repo)
    loop = with_agents(loop, repo.root)
    tree = snapshot.checkout_tree(repo, head, lambda path: paths.is_denied(path, loop.deny))
    is_clean = tree == repo.tree_of(head)
    base = head if is_clean else repo.commit(tree, head, snapshot.SUBJECT + "\n")
    loop = with_checks(loop, repo, base, folder)
    if not loop.checks:
        raise UsageError("`fix` needs a check to turn green.", "Name one with --check, or let it be detected.")
    named = " and ".join(dict.fromkeys(f"`{check.command}`" for check in loop.checks))
    title = one_line(f"Make {named if len(named) < 60 else 'the checks'} pass")
    return Start(Run(_new_id(journal), str(repo.root), "fix", title, base, time.time()), loop, Task("fix"))


def start_verify(journal: Journal, repo: Repo, folder: Path, loop: Loop, since: str | None) -> Start:
    """The working tree is the one attempt."""
    head = snapshot.require_settled(repo)
    base = repo.fork_point(head, since)
    with snapshot.checkout_index(repo) as git:
        tree = snapshot.stage_all(git, leave_out=paths.is_credential)  # one that is staged is judged
    loop = with_checks(with_agents(replace(loop, maker=Agent("cmd:true"), fixer=None), repo.root), repo, base, folder)
    if not loop.checks and not loop.reviewers:
        raise UsageError("With no check and no reviewer there is nothing to verify by.", "Add --check or --reviewer.")
    subjects = repo.git("log", "--format=%s", "-n5", f"{base}..{head}").splitlines()
    title = one_line(f"Verify the change since {base[:8]}" + (f": {'; '.join(subjects)}" if subjects else ""), 400)
    run = Run(_new_id(journal), str(repo.root), "verify", title, base, time.time(), tree=tree, attempts=1)
    repo.keep(run.ref("1-person"), repo.commit(tree, head, "The working tree\n"))
    # An approval of this very change still stands, or a hook that held a push would hold it for ever.
    earlier = (d for other in journal.same_change(run) for d in journal.get(other, "decision", Decision))
    approval = next((decision for decision in earlier if decision.kind == "approve" and decision.tree == tree), None)
    return Start(run, loop, Task("verify"), Attempt(1, "maker", tree), approval)


def store(journal: Journal, repo: Repo, start: Start) -> None:
    run = start.run
    repo.keep(run.ref("base"), run.base)
    with journal.database.transaction():
        journal.add(run)
        journal.put(run.id, "loop", start.loop)
        journal.put(run.id, "task", start.task)
        for kind, record in (("attempt", start.attempt), ("decision", start.decision)):
            if record:
                journal.put(run.id, kind, record, 1)


def cast(loop: Loop) -> list[Agent]:
    return [loop.maker, *filter(None, [loop.fixer]), *(loop.reviewers or ())]


def with_agents(loop: Loop, checkout: Path) -> Loop:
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
    try:
        return (checkout / prompt).read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"The prompt file {prompt} cannot be read: {error}.") from None


def _new_id(journal: Journal) -> str:
    while True:
        drawn = "".join(secrets.choice(ID_LETTERS) for _ in range(4))
        if not journal.exists(drawn):
            return drawn
