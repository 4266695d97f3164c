"""Tell a base that is red from one that is red only here, so that no model is paid to "fix" our isolation."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loopwright.core import paths, redact
from loopwright.core.errors import LoopwrightError
from loopwright.core.home import state_home
from loopwright.core.text import one_line, some
from loopwright.verify.checks import Result, run_check
from loopwright.verify.digest import excerpt, signature
from loopwright.workspace import files, furnish, isolation
from loopwright.workspace.bench import Bench
from loopwright.workspace.snapshot import LITTER

STAND_IN = "loopwright-stand-in"
OVERRULE = "If this is the very bug to fix, add --trust-baseline."
CAUSE = re.compile(r"(?i)error|exception|fail|panic|not set|missing|required|undefined|no such|not found|cannot|denied")
DENIED = re.compile(r"(?i)permission denied|EACCES|read-only file system|operation not permitted|EROFS")
REFUSED = re.compile(r"(?i)connection ?refused|ECONNREFUSED|could not connect to server|is the server running")
ABSOLUTE_PATH = re.compile(r"""(?<=['"`])/[^'"`\n]+(?=['"`])|(?<![\w.:/'"`>])/[\w.@+-][^\s'"`:,;)]*""")
SHELL_STATE = re.compile(r"_|(OLD)?PWD|SHLVL|TMP(DIR)?|TEMP|EDITOR|VISUAL|HOSTNAME|LOOPWRIGHT_\w+|PYTHON\w+|\w{1,2}")
NOT_CODE = (":!*.md", ":!*.rst", ":!*.txt", ":!*.lock", ":!*-lock.*", ":!*ignore", ":!.github", ":!docs", ":!.env*")
BUILD_OUTPUT = ("dist/", "build/", "lib/", "out/", "bin/", "generated/", "gen/")
NEVER_NEEDED = (*LITTER, "venv/", "env/", "target/", "coverage/", "htmlcov/", "*.log", ".idea/", ".vscode/", ".loops/")
LARGEST_TRIAL_COPY = 200 * 2**20
MOST_TRIALS = 6


@dataclass(frozen=True)
class Suspect:
    """Something that the user's own run has and ours lacks."""

    what: str
    flag: str
    is_named: bool
    """The failure itself speaks of it, not only the source."""
    variables: Mapping[str, str] = field(default_factory=dict)
    copy: str = ""
    stand_ins: Mapping[str, bytes] = field(default_factory=dict)


def require_own_source(bench: Bench) -> None:
    for environment in bench.environments:
        if proof := environment.foreign_source():
            raise LoopwrightError(
                f"The checks would not test the worktree's code: {proof}.",
                "Install the project in editable mode, or name a command that does with --setup.",
            )
    sandbox = bench.site.loop.sandbox
    if sandbox.off or sandbox.wrapper:  # otherwise a check cannot read the checkout
        _require_no_checkout_path(bench)


def require_really_red(bench: Bench, result: Result, logs: Path) -> None:
    messages = result.report.messages.values() if result.report and result.report.messages else None
    text = "\n".join(messages) if messages else excerpt(Path(result.log))
    marked = [line for line in text.splitlines() if line.startswith("E ")]
    causes = marked or [line for line in text.splitlines() if CAUSE.search(line) or REFUSED.search(line)]
    if re.search(r"ModuleNotFoundError|Cannot find module", text) or DENIED.search(text):
        _require_no_checkout_path(bench)
    suspects = [*_missing_files(bench, "\n".join(causes)), *_missing_variables(bench, "\n".join(causes))]
    found = _denied_path(bench, causes) or _by_trial(bench, result, suspects, logs) or _service_down(bench, causes)
    if found:
        cause, remedy = found
        raise LoopwrightError(f"{result.check} is red for a reason outside the code: {cause}.", f"{remedy} {OVERRULE}")


def _require_no_checkout_path(bench: Bench) -> None:
    pattern = re.sub(r"([^\w/ -])", r"[\1]", str(bench.repo.root)) + "([^[:alnum:]._-]|$)"
    if named := _grep(bench, "-lE", "-e", pattern):
        raise LoopwrightError(
            f"The checks may not test the worktree's code: {some(named)} names the checkout's own path.",
            "Make that path relative. If it does no harm, add --trust-baseline.",
        )


def _denied_path(bench: Bench, causes: Sequence[str]) -> tuple[str, str] | None:
    if bench.site.loop.sandbox.off:
        return None
    for line in filter(DENIED.search, causes):
        for path in map(Path, reversed(ABSOLUTE_PATH.findall(line))):
            nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
            is_ours = path.is_relative_to(state_home()) or "/lw-" in str(path)
            is_program = nearest.is_file() and os.access(nearest, os.X_OK)
            if not is_ours and not is_program and os.access(nearest, os.W_OK) and nearest != Path("/"):
                verb = "read" if nearest == path and isolation.is_hidden(path, bench.repo) else "write"
                return f"confinement denied it {path}", f"Add `--sandbox {verb}={shlex.quote(str(nearest))}`."
    return None


def _service_down(bench: Bench, causes: Sequence[str]) -> tuple[str, str] | None:
    line = next(filter(REFUSED.search, causes), None)
    if not line:
        return None
    remedy = "Start it, or give `services: {up, down}` in .loops/defaults.yaml."
    waiting = "Make `services.up` wait until it accepts connections."
    return (
        f"a service is down ({one_line(line.removeprefix('E '), 200)})",
        waiting if bench.site.loop.services else remedy,
    )


def _missing_files(bench: Bench, causes: str) -> Iterator[Suspect]:
    leftovers = bench.site.leftovers
    absent = [
        path.rstrip("/")
        for path in dict.fromkeys([*leftovers.credentials, *leftovers.ignored])
        if not paths.matches(NEVER_NEEDED, path) and not os.path.lexists(bench.path / path)
    ]
    names = {path: Path(path).stem if path.endswith(".py") else Path(path).name for path in absent}
    in_source = _mentioned(bench, [*names.values(), "dotenv"] if names else [])
    for path, name in names.items():
        keys = leftovers.variables_in(path) if paths.is_credential(path) else {}
        is_named = any(_names(causes, word) for word in (name, *keys))
        if not is_named and name not in in_source and not (keys and "dotenv" in in_source):
            continue
        what, flag = f"it needs {path}, which git does not track", f"`--copy {shlex.quote(path)}`"
        if paths.is_credential(path):  # never tried for real: its values are the user's to grant
            content = "".join(f"{key}={STAND_IN}\n" for key in keys) or STAND_IN
            yield Suspect(what, flag, is_named, stand_ins={path: content.encode()})
        elif files.size(bench.repo.root / path) < LARGEST_TRIAL_COPY:
            if paths.matches(BUILD_OUTPUT, f"{path}/"):  # a copy would be the build of the old source
                flag = f"`--setup COMMAND` with the command that builds it (or {flag}, if no build makes it)"
            yield Suspect(what, flag, is_named, copy=path)


def _missing_variables(bench: Bench, causes: str) -> Iterator[Suspect]:
    given = bench.variables()
    withheld = [name for name in os.environ if name not in given and not SHELL_STATE.fullmatch(name)]
    in_source = _mentioned(bench, withheld)
    for name in withheld:
        if _names(causes, name) or name in in_source:
            value = os.environ[name]
            is_secret = redact.SECRET_NAME.search(name) or redact.redact(value) != value
            flag = f"`--env {name}=VALUE`" if isolation.MODEL_KEY.fullmatch(name) else f"`--env {name}`"
            what = f"it needs the variable {name}, which is not passed on"
            yield Suspect(what, flag, _names(causes, name), {name: STAND_IN if is_secret else value})


def _by_trial(bench: Bench, red: Result, suspects: list[Suspect], logs: Path) -> tuple[str, str] | None:
    """Run the check again, still confined, with the suspects supplied. Blame them only if that tells."""

    def tells(tried: Sequence[Suspect], name: str) -> bool:
        bench.load(bench.site.base)
        furnish.copy_in(bench.worktree, [s.copy for s in tried if s.copy], paths.is_credential)
        for path, content in (item for suspect in tried for item in suspect.stand_ins.items()):
            files.write(files.inside(bench.path, path), content)
        variables = {name: value for suspect in tried for name, value in suspect.variables.items()}
        after = run_check(bench, red.check, logs / name, variables)
        mended = after.report and any(after.report.tests.get(test) in ("passed", None) for test in red.failed_tests)
        if after.is_green or (mended and after.report and after.report.having("passed")):
            return True
        if any(suspect.is_named for suspect in tried):
            return signature(after) != signature(red)
        return after.failed_tests == red.failed_tests and STAND_IN in excerpt(Path(after.log))

    if not suspects:
        return None
    bench.site.note("seeing whether it is red for want of an untracked file or a variable")
    named = [suspect for suspect in suspects if suspect.is_named]
    others = [suspect for suspect in suspects if not suspect.is_named]
    group = next((g for n, g in enumerate((named, others)) if g and tells(g, f"trial-{n}")), None)
    if not group:
        return None
    alone = [s for n, s in enumerate(group[:MOST_TRIALS]) if tells([s], f"trial-one-{n}")] if len(group) > 1 else []
    guilty = alone or group
    return some([suspect.what for suspect in guilty]), f"Add {some([suspect.flag for suspect in guilty])}."


def _names(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))


def _mentioned(bench: Bench, words: Sequence[str]) -> set[str]:
    """The words that the project's code holds."""
    return set(_grep(bench, "-ohwF", *(f"-e{word}" for word in words[:500]))) if words else set()


def _grep(bench: Bench, *arguments: str) -> list[str]:
    found = bench.worktree.git.optional("grep", "-I", "--no-line-number", "--no-column", *arguments, "--", *NOT_CODE)
    return (found or "").splitlines()
