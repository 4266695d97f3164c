"""Tell a base that is red from one that is red only here, so that no model is paid to "fix" our isolation."""

import itertools
import os
import pwd
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loopwright.core import paths, redact
from loopwright.core.errors import LoopwrightError
from loopwright.core.home import work_home
from loopwright.core.text import one_line, some
from loopwright.verify.checks import Result, run_check
from loopwright.verify.digest import NOISE, excerpt
from loopwright.workspace import files, furnish, isolation
from loopwright.workspace.bench import Bench
from loopwright.workspace.environments.base import contents
from loopwright.workspace.snapshot import LITTER

STAND_IN = "lw-stand-in"
OVERRULE = "If this is the very bug to fix, add --trust-baseline."
CAUSE = re.compile(r"(?i)error|exception|fail|panic|not set|missing|required|undefined|no such|not found|cannot|denied")
DENIED = re.compile(r"(?i)permission denied|EACCES|read-only file system|operation not permitted|EROFS")
REFUSED = re.compile(r"(?i)connection refused|ECONNREFUSED|\[Errno (111|61)\]|could not connect to server")
ABSOLUTE_PATH = re.compile(r"""(?<=['"`])/[^'"`\n]+(?=['"`])|(?<![\w.:/'"`>])/[\w.@+-][^\s'"`:,;)]*""")
SHELL_STATE = re.compile(r"_|(OLD)?PWD|SHLVL|TMP(DIR)?|TEMP|EDITOR|VISUAL|HOSTNAME|LOOPWRIGHT_\w+|PYTHON\w+|\w{1,2}")
NOT_CODE = (":!*.md", ":!*.rst", ":!*.txt", ":!*.lock", ":!*-lock.*", ":!*ignore", ":!.github", ":!docs", ":!.env*")
BUILD_OUTPUT = ("dist/", "build/", "lib/", "out/", "bin/", "generated/", "gen/")
NEVER_NEEDED = (*LITTER, "venv/", "env/", "target/", "coverage/", "htmlcov/", "*.log", ".idea/", ".vscode/", ".loops/")
LARGEST_TRIAL_COPY = 200 * 2**20
COMPARISON = re.compile(r"(?i)\bassert|^(E)?\s*[-+?] ")
NOT_THERE = re.compile(r"(?i)no such file|not found|ENOENT|does not exist")
MADE_UP_NAME = re.compile(r"\d{4}|[0-9a-f]{8}")
SWITCH = re.compile(r"(?i)[\d.]{,5}|true|false|yes|no|on|off")


@dataclass(frozen=True)
class Suspect:
    """Something that the user's own run has and ours lacks."""

    what: str
    flag: str
    words: Sequence[str]
    """What a failure would call it."""
    variables: Mapping[str, str] = field(default_factory=dict)
    copy: str = ""
    stand_ins: Mapping[str, bytes] = field(default_factory=dict)
    is_certain: bool = False
    """Too large to try, and the failure says that it is not there."""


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
    causes = _causes(result)
    if any(DENIED.search(line) or re.search("ModuleNotFoundError|Cannot find module", line) for line in causes):
        _require_no_checkout_path(bench)
    said = "\n".join(causes)
    suspects = [*_missing_files(bench, said), *_missing_variables(bench, said), *_left_out_edits(bench)]
    found = (
        _denied_path(bench, result.check.command, causes)
        or _by_trial(bench, result, suspects, logs)
        or _service_down(bench, causes, suspects)
    )
    if found:
        cause, remedy = found
        raise LoopwrightError(f"{result.check} is red for a reason outside the code: {cause}.", f"{remedy} {OVERRULE}")


def _causes(result: Result) -> list[str]:
    """The lines that say why it failed, without the source that is quoted around them."""
    messages = result.report.messages.values() if result.report else ()
    causes = []
    for text in messages or [excerpt(Path(result.log))]:
        marked = [line for line in text.splitlines() if line.startswith("E ")]
        lines = marked or [line for line in text.splitlines() if CAUSE.search(line) or REFUSED.search(line)]
        # A check that went on past a denial, and then failed an assertion, did not die of it.
        last = max((number for number, line in enumerate(lines) if line.startswith("AssertionError")), default=0)
        causes += [line for number, line in enumerate(lines) if number >= last or not DENIED.search(line)]
    return causes


def _require_no_checkout_path(bench: Bench) -> None:
    pattern = re.sub(r"([^\w/ -])", r"[\1]", str(bench.repo.root)) + "([^[:alnum:]._-]|$)"
    if named := _grep(bench, "-lE", "-e", pattern):
        raise LoopwrightError(
            f"The checks may not test the worktree's code: {some(named)} names the checkout's own path.",
            "Make that path relative. If it does no harm, add --trust-baseline.",
        )


def _denied_path(bench: Bench, command: str, causes: Sequence[str]) -> tuple[str, str] | None:
    sandbox = bench.site.loop.sandbox
    rules = isolation.rules(sandbox, bench.repo, [work_home()], [])
    if not rules:
        return None
    for line in filter(DENIED.search, causes):
        for path in map(Path, reversed(ABSOLUTE_PATH.findall(line))):
            nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
            is_ours = any(map(path.is_relative_to, rules["write"])) or "/lw-" in str(path)
            is_program = nearest.is_file() and os.access(nearest, os.X_OK)
            if is_ours or is_program or not os.access(nearest, os.W_OK) or nearest == Path("/"):
                continue
            is_unreadable = isolation.is_hidden(path, bench.repo) and not any(map(path.is_relative_to, rules["read"]))
            verb = "read" if nearest == path and is_unreadable else "write"
            first, granted = "Add", nearest
            # A grant of a whole home folder would undo confinement. A test that clears HOME gets the account's.
            homes = (Path.home(), _home_of_account())
            if nearest != path and any(home.is_relative_to(nearest) for home in homes):
                granted = nearest / path.relative_to(nearest).parts[0]
                first = f"Create {granted}, and add"
                if MADE_UP_NAME.search(granted.name):  # the next run would want another
                    moved = shlex.quote(f"export HOME=$TMPDIR; {command}")
                    return f"confinement denied it {path}", f"Give it a home folder of its own: `--check {moved}`."
            return f"confinement denied it {path}", f"{first} `--sandbox {verb}={shlex.quote(str(granted))}`."
    return None


def _service_down(bench: Bench, causes: Sequence[str], suspects: Sequence[Suspect]) -> tuple[str, str] | None:
    line = next((line for line in causes if REFUSED.search(line) and not COMPARISON.search(line)), None)
    if not line:
        return None
    remedy = "Start it, or give `services: {up, down}` in .loops/defaults.yaml."
    if bench.site.loop.services:
        remedy = "Make `services.up` wait until it accepts connections."
    if flags := [suspect.flag for suspect in suspects if suspect.stand_ins]:
        remedy += f" If its address is in an untracked file, add {some(flags)}."
    return f"a service is down ({one_line(line.removeprefix('E '), 200)})", remedy


def _missing_files(bench: Bench, causes: str) -> Iterator[Suspect]:
    site, leftovers = bench.site, bench.site.leftovers
    given = [*site.copies, *leftovers.build_products, *(path for each in bench.environments for path in each.kept)]
    # That a file is there now proves nothing, since the check may have made an empty one.
    absent = [
        path.rstrip("/")
        for path in dict.fromkeys([*leftovers.credentials, *leftovers.ignored])
        if not paths.matches(NEVER_NEEDED, path)
        and not any(map(Path(path).is_relative_to, given))
        and not (site.loop.setup and paths.matches(BUILD_OUTPUT, path) and os.path.lexists(bench.path / path))
    ]
    names = {path: Path(path).stem if path.endswith(".py") else Path(path).name for path in absent}
    variables = {path: leftovers.variables_in(path) for path in absent if _is_secret_file(path)}
    keys = [key for each in variables.values() for key in each]
    in_source = _mentioned(bench, [*names.values(), *keys, *["dotenv"] * bool(keys)])
    for path, name in names.items():
        words = [name, *variables.get(path, ())]
        is_loaded = len(words) > 1 and "dotenv" in in_source
        if not is_loaded and not any(word in in_source or _names(causes, word) for word in words):
            continue
        what, flag = f"it needs {path}, which git does not track", f"`--copy {shlex.quote(path)}`"
        if path in variables:
            yield Suspect(what, flag, words, stand_ins={path: _stand_in_file(bench, variables[path])})
            continue
        if paths.matches(BUILD_OUTPUT, f"{path}/"):  # a copy would be the build of the old source
            flag = f"`--setup COMMAND` with the command that builds it (or {flag}, if no build makes it)"
        if files.size(bench.repo.root / path) < LARGEST_TRIAL_COPY:
            yield Suspect(what, flag, words, copy=path)
        elif any(NOT_THERE.search(line) and _names(line, path) for line in causes.splitlines()):
            yield Suspect(what, flag, words, is_certain=True)


def _left_out_edits(bench: Bench) -> Iterator[Suspect]:
    """A snapshot takes in no denied path, so what the user has not committed there is not in the base."""
    site, leftovers = bench.site, bench.site.leftovers
    denied = [path for path in leftovers.uncommitted(site.base, site.loop.deny) if not _is_secret_file(path)]
    for path in (*leftovers.tracked_credentials, *denied):
        theirs, ours = contents(bench.repo.root / path), contents(bench.path / path)
        if theirs and theirs != ours and not any(map((bench.repo.root / path).is_relative_to, site.held.places)):
            content = _stand_in_file(bench, leftovers.variables_in(path)) if _is_secret_file(path) else theirs
            what = f"it needs your uncommitted {path}, which is a denied path and so in no snapshot"
            flag = f"a commit of {path}" + " (or, if they are secret, its values with --env)" * _is_secret_file(path)
            yield Suspect(what, flag, [Path(path).name], stand_ins={path: content})


def _is_secret_file(path: str) -> bool:
    return paths.is_credential(path) or path.endswith(".env")


def _stand_in_file(bench: Bench, variables: Mapping[str, str]) -> bytes:
    """Its values are the user's to grant. Only a switch, a small number or a word that the code holds is real."""
    plain = {key: value for key, value in variables.items() if not redact.SECRET_NAME.search(key)}
    public = _mentioned(bench, [value for value in plain.values() if re.fullmatch(r"[\w -]+", value)])
    real = {key: value for key, value in plain.items() if SWITCH.fullmatch(value) or value in public}
    return ("".join(f"{key}={real.get(key, STAND_IN)}\n" for key in variables) or STAND_IN).encode()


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
            yield Suspect(what, flag, [name], {name: STAND_IN if is_secret else value})


def _by_trial(bench: Bench, red: Result, suspects: Sequence[Suspect], logs: Path) -> tuple[str, str] | None:
    """Run the check again, still confined, with the suspects supplied. Blame them only if that tells."""
    numbers = itertools.count(1)

    def run_with(tried: Sequence[Suspect]) -> Result:
        bench.load(bench.site.base)
        furnish.copy_in(bench.worktree, [suspect.copy for suspect in tried if suspect.copy], _is_secret_file)
        for path, content in (item for suspect in tried for item in suspect.stand_ins.items()):
            files.write(files.inside(bench.path, path), content)
        variables = {name: value for suspect in tried for name, value in suspect.variables.items()}
        return run_check(bench, red.check, logs / f"trial-{next(numbers)}", variables)

    def culprits(tried: Sequence[Suspect]) -> list[Suspect]:
        if not tried or not _tells(red, run_with(tried), tried):
            return []
        half = len(tried) // 2
        return (culprits(tried[:half]) + culprits(tried[half:]) if half else []) or list(tried)

    guilty = [suspect for suspect in suspects if suspect.is_certain]
    if suspects and not guilty:
        bench.site.note("seeing whether it is red for want of an untracked file or a variable")
        # Apart, since a stand-in for something that is not needed can break more than the rest mends.
        named = [suspect for suspect in suspects if _complaints(red, [suspect])]
        guilty = culprits(named) or culprits([suspect for suspect in suspects if suspect not in named])
        if guilty and _tells(red, run_with([]), guilty):  # it changes by itself
            return None
    flags = ", ".join(suspect.flag for suspect in guilty)
    return (some([suspect.what for suspect in guilty]), f"Add {flags}.") if guilty else None


def _tells(red: Result, after: Result, tried: Sequence[Suspect]) -> bool:
    """Whether the difference between two runs shows that the first lacked one of these."""
    passed = after.report.having("passed") if after.report else []
    # A file that did not load is reported as a test of its own.
    if after.is_green or {*passed, *(test.partition("::")[0] for test in passed)}.intersection(red.failed_tests):
        return True
    has_run = red.failed_tests and all("::" in test for test in red.failed_tests)
    if has_run and not set(after.failed_tests) <= {*red.failed_tests, *red.not_reached}:
        return False  # the trial itself broke something
    if _complaints(red, tried) - _complaints(after, tried):
        return True
    # On both sides of a comparison, or in a value that is only shown, a stand-in is not why it fails.
    rejects = rf"(E +)?(assert |[\w.]*(Error|Exception)\b)|.* = '{STAND_IN}'\.\w+$"
    return any(line.count(STAND_IN) == 1 and re.match(rejects, line) for line in _causes(after))


def _complaints(result: Result, suspects: Sequence[Suspect]) -> set[str]:
    """The causes that name one of these."""
    words = [word for suspect in suspects for word in suspect.words]
    naming = (line for line in _causes(result) if any(_names(line, word) for word in words))
    return {NOISE.sub("", line) for line in naming if not re.match(r"E +\+ ", line)}


def _names(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))


def _mentioned(bench: Bench, words: Sequence[str]) -> set[str]:
    """The words that the project's code holds."""
    return set(_grep(bench, "-ohwF", *(f"-e{word}" for word in words))) if words else set()


def _grep(bench: Bench, *arguments: str) -> list[str]:
    found = bench.worktree.git.optional("grep", "-I", "--no-line-number", "--no-column", *arguments, "--", *NOT_CODE)
    return (found or "").splitlines()


def _home_of_account() -> Path:
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:  # as under `docker run --user`
        return Path.home()
