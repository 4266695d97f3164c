"""What one loop's settings ask for: checks, a base, variables, confinement and GitHub. Nothing of theirs is run."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from loopwright.api import rehearsal
from loopwright.api.doctor.finding import Finding, Findings, Level, from_error
from loopwright.core import machine, paths
from loopwright.core.errors import UsageError
from loopwright.core.loop import Check, Loop, Propose
from loopwright.core.text import some
from loopwright.core.tokens import github_token, is_cloud
from loopwright.deliver import landing
from loopwright.discover import checks as detection
from loopwright.github.address import locate
from loopwright.verify.names import TEST_FILES
from loopwright.workspace import isolation
from loopwright.workspace.leftovers import Leftovers
from loopwright.workspace.remote import Remote
from loopwright.workspace.repo import Repo

NARROW = "Narrow `sandbox.write` to the folder that the checks need."
SWITCH_ON = "Remove `sandbox: off`. To open one folder, use `sandbox: {write: [PATH]}`."
OWN_PROGRAMS = (".venv/bin", "venv/bin", "node_modules/.bin")
SHELL_WORDS = re.compile(r"cd|export|set|source|\.|exec|if|for|while|case|exit|python")


def checks(repo: Repo, loop: Loop, who: str) -> Findings:
    if loop.name and loop.autonomy == "L1" and not any(source.red for source in loop.discover):
        return
    head = repo.resolve("HEAD")
    tracked, fix = repo.files(head) if head else {}, "Name the command that runs your tests under `checks:`"
    fix += f" in .loops/{loop.name}.md." if loop.name else " in .loops/defaults.yaml, or with --check."
    try:
        found = detection.detect(repo.root, tracked, "") if loop.checks is None else loop.checks
    except UsageError as error:
        yield Finding("fault" if loop.name else "warning", "checks", f"{who}: {error.message}", fix)
        return
    if not found:
        is_unjudged = loop.reviewers == () or (loop.reviewers is None and loop.maker.program == "cmd")
        said = "no check and no reviewer could judge its work" if is_unjudged else "only reviewers judge its work"
        yield Finding("fault" if is_unjudged else "warning", "checks", f"{who}: {said}.", fix)
        return
    yield Finding("ok", "checks", f"{who}: {some([*map(str, found)])}{' (detected)' * (loop.checks is None)}")
    for check in found:
        if not check.why and not loop.setup and not loop.sandbox.wrapper and (name := _missing(check, repo.root)):
            said = f"{who}: the check {check} starts `{name}`, which is neither on PATH nor in the project."
            yield Finding("warning", "checks", said, f"Install {name}, or name the install command under `setup:`.")
    tests = [path for path in tracked if paths.matches(TEST_FILES, path)]
    if tests and all(paths.matches(loop.may_edit, path) for path in tests):
        said = f"{who}: `may_edit` covers every test, so an agent may weaken any."
        yield Finding("warning", "checks", said, "Narrow it to the tests that the work has to change.")


def _missing(check: Check, root: Path) -> str | None:
    if not (first := rehearsal.FIRST_PROGRAM.match(check.command)) or SHELL_WORDS.fullmatch(first[1]):
        return None
    places = (top / folder / first[1] for top in (root / check.folder, root) for folder in ("", *OWN_PROGRAMS))
    return None if shutil.which(first[1]) or any(map(Path.is_file, places)) else first[1]


def sandbox(repo: Repo, loop: Loop, who: str) -> Findings:
    if loop.sandbox.off:
        yield Finding("warning", "sandbox", f"{who}: it is off, so agents run with all your rights.", SWITCH_ON)
        return
    isolation.require_support(loop.sandbox, repo)
    if said := wide_open(repo, loop):
        yield Finding("warning", "sandbox", f"{who}: {said}", NARROW)


def wide_open(repo: Repo, loop: Loop) -> str:
    for path in map(Path.resolve, isolation.granted_paths(repo, loop.sandbox.write)):
        if any(own.is_relative_to(path) for own in (repo.root, Path.home().resolve())):
            return f"`sandbox.write` opens {path}, which holds your checkout or your home folder."
    return ""


def surroundings(repo: Repo, loop: Loop, who: str) -> Findings:
    for problem in rehearsal.unset_variables(loop):
        yield Finding("warning", "loop", f"{who}: {problem}", f"Put NAME=value in {machine.env_file()}, mode 600.")
    for problem in rehearsal.missing_programs(loop, repo.root):
        yield Finding("warning", "loop", f"{who}: {problem}", "Install it, or give its absolute path.")
    needed: list[Callable[[], object]] = [
        lambda: Leftovers(repo).matching(loop.copy),
        lambda: loop.name and landing.tip(repo, landing.base_branch(repo, loop.base), is_merging=False),
        lambda: loop.state == "branch" and Remote(repo).url,
    ]
    for look_for in needed:
        try:
            look_for()
        except UsageError as error:
            yield from_error("loop", error, who=who)


def github(repo: Repo, loop: Loop, who: str) -> Findings:
    """The token is looked for, and never tried."""
    reads = any(source.issues or source.pulls or source.ci for source in loop.discover)
    publishes = loop.publish == "pr" and not (loop.name and loop.autonomy == "L1")
    if not (reads or publishes or loop.propose != Propose()):
        return
    level: Level = "fault" if reads or publishes else "warning"  # a report is still made without its proposals
    try:
        address = locate(Remote(repo).url)
    except UsageError as error:
        yield Finding(level, "github", f"{who}: it uses GitHub. {error.message}", error.remedy)
        return
    if github_token(address.host):
        yield Finding("ok", "github", f"{who}: there is a token for {address.host}/{address.owner}/{address.name}")
    else:
        names = "GH_TOKEN" if is_cloud(address.host) else "GH_HOST and GH_ENTERPRISE_TOKEN"
        fix = f"Run `gh auth login --hostname {address.host}`, or put {names} in {machine.env_file()}."
        said = f"{who}: it uses GitHub, and there is no token for {address.host}."
        yield Finding(level, "github", said, fix)
