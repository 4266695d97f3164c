"""Judge a conversation's work against the checkout, and by the policy, as they stood when it began.

A turn that changed nothing is the common case, so the engine is imported only when there is something to judge.
"""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from loopwright.core import codec
from loopwright.core.errors import LoopwrightError, UsageError
from loopwright.core.home import state_home
from loopwright.core.records import Evidence, Outcome
from loopwright.engine.rounds import Round, Verdict, verdict_on
from loopwright.engine.watcher import Watcher
from loopwright.workspace import files, snapshot
from loopwright.workspace.repo import Repo

if TYPE_CHECKING:
    from loopwright.core.loop import Loop

REFS = "refs/loopwright-conversations/"
KEPT_FOR = 30 * 86400


@dataclass
class Conversation:
    base: str
    base_tree: str
    runs: dict[str, str] = field(default_factory=dict)
    """The run that judged each tree."""
    told: str = ""
    """The tree on which the last turn ended."""
    refusals: list[str] = field(default_factory=list)
    """The signature of each refusal in this turn."""
    knows_red: bool = False


def home() -> Path:
    return state_home() / "conversations"


def begin(checkout: Path, folder: Path) -> tuple["Loop", list[str]]:
    """Returns the policy, and what a person should know of it."""
    from loopwright.core import settings
    from loopwright.core.loop import Loop

    repo, notes = Repo(checkout), []
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _prune(repo, folder.parent)
    try:
        loop = settings.load_loop(repo.root, {"reviewers": []})
    except UsageError as error:
        loop = Loop(reviewers=())
        notes.append(f"This conversation has the default policy, because yours has a mistake: {error}")
    try:
        base = repo.commit(_tree(repo), repo.resolve("HEAD"), "The checkout as a conversation began\n")
    except UsageError as error:
        base = repo.git("rev-parse", "HEAD")
        notes.append(f"{error.message} Changes are judged against HEAD.")
    repo.keep(REFS + folder.name, base)
    if loop.checks is None:
        from loopwright.engine.settle import with_checks

        loop = with_checks(loop, repo, base, repo.root)
    if not loop.checks:
        notes.append("No check was found, so nothing will be verified. Name `checks` in .loops/defaults.yaml.")
    (folder / "loop.json").write_text(codec.dump(loop))
    _save(folder, Conversation(base, repo.tree_of(base)))
    return loop, notes


def end_turn(checkout: Path, folder: Path, watcher: Watcher, is_first_try: bool, asks: bool) -> Verdict:
    """`asks`: the maker says that a person must allow its change."""
    repo, talk = Repo(checkout), Conversation(**json.loads((folder / "conversation.json").read_text()))
    tree = _tree(repo)
    if tree == talk.base_tree:
        return Verdict()
    from loopwright.api import reading

    last = reading.run(talk.runs[talk.told]) if talk.told in talk.runs else None
    if last and last.outcome == Outcome.VERIFIED:
        if tree == talk.told:
            return Verdict()
        if any(gate.gate == "approval" for gate in last.evidence):  # or the same change would be held at every turn
            base = repo.commit(talk.told, talk.base, "What a person approved\n")
            repo.keep(REFS + folder.name, base)
            talk = Conversation(base, talk.told)
    policy = (folder / "loop.json").read_text()
    run = reading.run(talk.runs.get(tree) or _judge(repo, policy, talk.base, tree, watcher))
    if run.outcome in (Outcome.VERIFIED, Outcome.FAILED, Outcome.NEEDS_APPROVAL):
        talk.runs[tree] = run.id
    earlier = [] if is_first_try else talk.refusals
    evidence = reading.attempts(run)[-1].evidence or Evidence(tree)
    signature = evidence.signature
    cap = json.loads(policy)["limits"]["attempts"]
    verdict = verdict_on(
        run, evidence, Round(earlier, signature, cap, is_told=tree == talk.told, asks=asks, knows_red=talk.knows_red)
    )
    talk.knows_red |= run.outcome == Outcome.VERIFIED and bool(verdict.for_maker)
    if verdict.for_maker:
        talk.refusals = [*earlier, signature]
    else:
        talk.refusals, talk.told = [], tree if tree in talk.runs else talk.told
    _save(folder, talk)
    return verdict


def _judge(repo: Repo, policy: str, base: str, tree: str, watcher: Watcher) -> str:
    from loopwright.api.opening import open_for_work
    from loopwright.core.loop import Loop
    from loopwright.engine import judging

    return judging.judge_tree(*open_for_work(repo.root), codec.load(Loop, policy), base, tree, watcher).id


def _tree(repo: Repo) -> str:
    def is_credential(path: str) -> bool:
        from loopwright.core import paths  # pathspec is slow to import, and a clean checkout has no path to ask about

        return paths.is_credential(path)

    with snapshot.checkout_index(repo) as git:
        return snapshot.stage_all(git, leave_out=is_credential)


def _save(folder: Path, talk: Conversation) -> None:
    (draft := folder / "conversation.draft").write_text(json.dumps(asdict(talk)))
    draft.replace(folder / "conversation.json")


def _prune(repo: Repo, conversations: Path) -> None:
    """A ref goes only with age: another state folder may still know its conversation."""
    long_ago = time.time() - KEPT_FOR
    for old in conversations.iterdir():
        if old.stat().st_mtime < long_ago:
            files.remove(old)
    for line in repo.git("for-each-ref", "--format=%(committerdate:unix) %(refname)", REFS).splitlines():
        made, ref = line.split()
        if int(made) < long_ago and not (conversations / ref.removeprefix(REFS)).exists():
            repo.git("update-ref", "-d", ref)


def latest(checkout: Path) -> Path:
    """The folder of this checkout's newest conversation."""
    refs = Repo(checkout).git("for-each-ref", "--format=%(refname)", REFS).split()
    folders = [folder for ref in refs if (folder := home() / ref.removeprefix(REFS)).is_dir()]
    if not folders:
        raise LoopwrightError("No conversation has been guarded here.", "Set that up with `loopwright claude install`.")
    return max(folders, key=lambda folder: folder.stat().st_mtime)
