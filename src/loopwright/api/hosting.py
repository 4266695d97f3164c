"""Hand loops to a scheduler that is set up by files in the repository: GitHub Actions, or a routine."""

import hashlib
import re
from pathlib import Path
from typing import Any, Literal

from loopwright.api import loops, refreshing
from loopwright.core import loop_outline
from loopwright.core.errors import UsageError
from loopwright.core.text import plain
from loopwright.deliver.hosted import routine, workflow
from loopwright.deliver.timers.base import write
from loopwright.engine.sharing import branch
from loopwright.journal.loops import LoopBook
from loopwright.journal.store import Journal
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

Host = Literal["github", "routine"]
PLANS = {"github": workflow.plan, "routine": routine.plan}
PATHS = {"github": workflow.paths, "routine": routine.paths}
STAMP = re.compile(r"^.*Written by `loopwright schedule install (\S+) --to \w+` \((\w+)\).*\n", re.M)


def install(folder: Path, host: Host, name: str | None, source: str | None, only_print: bool) -> dict[str, Any]:
    repo = Repo(folder)
    found = loops.load(repo.root, name)
    if found.broken:
        raise next(iter(found.broken.values()))
    if not (chosen := [loop for loop in found.sound if name or loop.schedule]):
        raise UsageError("No loop in .loops/ has a `schedule`.", "Add one to a loop's file, or name the loop.")
    files, notes = dict[str, str](), list[str]()
    for loop in chosen:
        plan = PLANS[host](repo.root, loop, source)
        files |= {path: _stamped(path, text, loop.name, host) for path, text in plan.files.items()}
        notes += plan.notes
    if not only_print:
        Remote(repo).url  # noqa: B018 (the state branch needs one)
        _require_unedited(repo.root, list(files))
    if host == "routine" and not (old := branch.name_in(repo.root)).startswith(routine.BRANCH_PREFIX):
        files[branch.NAMED_IN] = f"{routine.BRANCH_PREFIX}{old}\n"
        notes.append(f"The state branch is now {files[branch.NAMED_IN].strip()}, to which a routine may push.")
    for path, text in {} if only_print else files.items():
        write(repo.root / path, text)
    about = {"scheduler": host, "loops": [loop.name for loop in chosen], "files": files, "installed": not only_print}
    return about | {"notes": list(dict.fromkeys(notes))}


def remove(folder: Path, host: Host, name: str | None) -> dict[str, Any]:
    """The state branch stays."""
    root = Repo(folder).root
    installed = installed_loops(root, host)
    if name and installed and name not in installed:
        raise UsageError(f"The loop {name!r} is not scheduled.", f"See `loopwright schedule list --to {host}`.")
    gone = [path for each in installed if name in (None, each) for path in PATHS[host](each)]
    _require_unedited(root, gone)
    for path in map(root.joinpath, gone):
        path.unlink(missing_ok=True)
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    step = "Commit and push this." if host == "github" else "Delete the routine too, where you registered it."
    stay = [each for each in installed if name not in (None, each)]
    return {"removed": bool(gone), "loops": stay, "notes": [step] * bool(gone)}


def listing(folder: Path, host: Host, name: str | None) -> list[dict[str, Any]]:
    repo, rows = Repo(folder), []
    names = [each for each in installed_loops(repo.root, host) if name in (None, each)]
    warning = refreshing.refresh(repo.root) if names else ""
    outlines, default = {each.name: each for each in loop_outline.outlines(repo.root)}, repo.default_branch() or ""
    for each in names:
        state, path = LoopBook(Journal().database, repo.key, each).state(), PATHS[host](each)[0]
        pushed = repo.resolve(f"refs/remotes/origin/{default.removeprefix('origin/')}:{path}")
        is_pushed = pushed == repo.git("hash-object", "--", path)
        notes = [warning, f"{path} is not pushed to the default branch." * (not is_pushed)]
        notes += ["Its loop file is gone." * (each not in outlines), "disabled" * state.is_disabled, state.halted]
        outline = outlines.get(each) or loop_outline.Outline(each)
        rows.append(
            {"loop": each, "schedule": outline.schedule, "timezone": outline.timezone, "scheduler": host, "file": path}
            | {"pushed": is_pushed, "last_pass": state.last_pass, "last_success": state.last_success}
            | {"note": plain(" ".join(filter(None, notes)) or state.last_note)}
        )
    return rows


def installed_loops(root: Path, host: Host) -> list[str]:
    pattern = ".github/workflows/loopwright-*.yml" if host == "github" else ".claude/skills/loopwright-*/SKILL.md"
    stamps = (STAMP.search(path.read_text("utf-8", errors="replace")) for path in root.glob(pattern))
    return sorted(stamp[1] for stamp in stamps if stamp and (root / PATHS[host](stamp[1])[0]).is_file())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _stamped(path: str, text: str, name: str, host: Host) -> str:
    """Its last line tells a later install whether someone has edited it."""
    said = f"Written by `loopwright schedule install {name} --to {host}` ({_digest(text)})"
    return text + (f"<!-- {said} -->\n" if path.endswith(".md") else f"# {said}\n")


def _require_unedited(root: Path, paths: list[str]) -> None:
    for path in filter(lambda path: (root / path).exists(), paths):
        text = (root / path).read_text("utf-8", errors="replace")
        if not (stamp := STAMP.search(text)) or stamp[2] != _digest(STAMP.sub("", text)):
            raise UsageError(
                f"{path} holds edits that are not Loopwright's, so nothing was changed.",
                "Delete it yourself, or compare it with what `schedule install --print` shows.",
            )
