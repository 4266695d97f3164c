"""Fix everything about a run before it starts: its base, checks, agents and who pays."""

import secrets
import time
from dataclasses import replace
from pathlib import Path

from loopwright import agents
from loopwright.core import paths
from loopwright.core.errors import UsageError
from loopwright.core.loop import Agent, Check, Loop
from loopwright.core.records import Role, Run
from loopwright.core.text import count, dollars, duration, one_line
from loopwright.deliver import branch
from loopwright.discover import checks
from loopwright.journal.store import Journal
from loopwright.workspace import pool, snapshot
from loopwright.workspace.leftovers import Leftovers
from loopwright.workspace.repo import Repo

ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def start_fix(journal: Journal, repo: Repo, folder: Path, loop: Loop) -> tuple[Run, Loop]:
    """The run and its settled loop, neither stored yet."""
    head = snapshot.require_settled(repo)
    branch.require_free_names(repo)
    pool.require_space(repo)
    loop = with_agents(loop, repo.root)
    Leftovers(repo).matching(loop.copy)
    tree = snapshot.checkout_tree(repo, head, lambda path: paths.is_denied(path, loop.deny))
    is_clean = tree == repo.tree_of(head)
    base = head if is_clean else repo.commit(tree, head, "Snapshot of uncommitted edits\n")
    loop = replace(loop, checks=_checks(repo, base, folder, loop))
    if not loop.checks:
        raise UsageError("`fix` needs a check to turn green.", "Name one with --check, or let it be detected.")
    named = " and ".join(dict.fromkeys(f"`{check.command}`" for check in loop.checks))
    title = one_line(f"Make {named if len(named) < 60 else 'the checks'} pass")
    return Run(_new_id(journal), str(repo.root), "fix", title, base, time.time()), loop


def store(journal: Journal, repo: Repo, run: Run, loop: Loop) -> None:
    repo.keep(run.ref("base"), run.base)
    with journal.database.transaction():
        journal.add(run)
        journal.put(run.id, "loop", loop)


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


def plan(loop: Loop, run: Run, repo: Repo) -> list[str]:
    """What is in force, for a person to read before any money is spent."""
    limits = loop.limits
    payers = (agents.program(agent.program).billing(loop.billing) for agent in cast(loop))
    billing = next((f"{mode}: {how}" for mode, how in payers if how), "unmetered, unless the agent reports a cost")
    maker, fixer, *reviewers = (one_line(agent.name or agent.agent, 50) for agent in cast(loop))
    sandbox = "OFF" if loop.sandbox.off else one_line(loop.sandbox.wrapper) or "writes only in its own worktree"
    edits = "" if run.base == repo.resolve("HEAD") else ", a snapshot with your uncommitted edits"
    return [
        f"run      {run.id}, from {run.base[:8]}{edits}",
        *(f"check    {check}" + (f" (found: {check.why})" if check.why else "") for check in loop.checks or ()),
        f"agents   maker {maker}, fixer {fixer}, reviewer {', '.join(reviewers) or 'none'}",
        f"limits   {count(limits.attempts, 'attempt')}, {dollars(limits.usd)}, {duration(limits.time)}, "
        f"{limits.turns} turns a call; {dollars(limits.usd_per_day)} and {limits.calls_per_day} calls a day",
        f"billing  {billing}",
        f"sandbox  {sandbox}",
    ]


def _checks(repo: Repo, base: str, folder: Path, loop: Loop) -> tuple[Check, ...]:
    tracked = repo.files(base)
    below = str(folder.resolve().relative_to(repo.root)) if folder.resolve() != repo.root else ""
    project = checks.project_around(below, tracked)
    if loop.checks is None:
        return tuple(checks.detect(repo.root, tracked, project))
    return tuple(replace(check, folder=check.folder or project) for check in loop.checks)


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
