"""A team works side by side from one base, before the first attempt."""

from functools import partial

from loopwright.core.loop import Agent, Team
from loopwright.core.records import Gate
from loopwright.core.text import plain, some
from loopwright.deliver.merge import merge_with_markers, unresolved
from loopwright.engine import prompts, work
from loopwright.engine.brief import Brief
from loopwright.engine.calls import side_by_side
from loopwright.engine.session import Session
from loopwright.verify.judge import SUSPICION


def convene(session: Session, team: Team, start: str) -> Brief:
    """Safe to repeat: each member's call is stored."""

    def do(number: int, member: Agent) -> work.Work:
        prompt = partial(prompts.for_member, session, team, member)
        return work.do(session, member, "member", 1, start, prompt, str(number), {"LOOPWRIGHT_MEMBER": member.name})

    brief, before = Brief(start), session.run.tree
    try:
        done = side_by_side(session, [partial(do, *each) for each in enumerate(team.members, 1)])
    finally:
        if team.mode == "advise":  # an adviser's edits stay under its own ref
            session.run.tree = before
    for member, result in zip(team.members, done, strict=True):
        said = " ".join(filter(None, (result.summary, result.blocked, result.note and f"({result.note})")))
        brief.said[member.name], brief.lesson = said or "(it said nothing)", brief.lesson or result.lesson
        if result.note:
            session.say("note", f"{member.name}: {result.note}")
        if team.mode == "build":
            brief.tree, conflicts = merge_with_markers(session.repo, start, brief.tree, result.tree, member.name)
            brief.trees[member.name] = result.tree
            brief.conflicts += [path for path in conflicts if path not in brief.conflicts]
            brief.blocked += f"{member.name}: {result.blocked} " if result.blocked else ""
    if brief.conflicts:
        session.say("note", f"the members' changes conflict in {some(brief.conflicts)}")
    session.journal.put(session.run.id, "brief", brief)
    return brief


def brief_of(session: Session) -> Brief | None:
    return next(iter(session.journal.get(session.run.id, "brief", Brief)), None)


def account(session: Session, tree: str) -> Gate | None:
    """What became of the builders' work in this tree."""
    brief, repo = brief_of(session), session.repo
    if not brief or not brief.trees:
        return None
    files, base = repo.files(tree), repo.files(session.run.base)
    sides = {name: repo.files(own) for name, own in brief.trees.items()}
    if left := unresolved(repo, tree, brief.tree, brief.conflicts, [session.run.base, *brief.trees.values()]):
        return Gate("team", "failed", plain(f"a conflict is unresolved: markers or copies are left in {some(left)}"))
    doubts = [f"{name} changed nothing" for name, own in brief.trees.items() if not repo.changes(session.run.base, own)]
    for path in brief.conflicts:
        whole = [base.get(path), *(side.get(path) for side in sides.values())]
        lost = [name for name, side in sides.items() if side.get(path) not in (base.get(path), files.get(path))]
        if lost and files.get(path) in whole:
            doubts.append(f"the change of {some(lost)} to {path} was dropped in a conflict")
    if doubts:
        return Gate("team", "notice", plain(SUSPICION + some(doubts, 10)))
    resolved = f"; the maker resolved conflicts in {some(brief.conflicts)}" * bool(brief.conflicts)
    return Gate("team", "passed", plain(f"the changes of {some(list(sides))} were merged{resolved}"))
