"""The agent programs in use: whether each is there, its version, and who pays for it."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from loopwright import agents
from loopwright.agents import claude
from loopwright.agents.claude.executable import as_typed
from loopwright.api.doctor.finding import Finding, Findings, Level, from_error
from loopwright.core import machine
from loopwright.core.errors import LoopwrightError
from loopwright.core.loop import Agent, Billing
from loopwright.core.text import one_line

TESTED = {"claude": "2.1.358", "codex": "0.177.4", "gemini": "0.72.0", "opencode": "1.19.5"}
LOG_IN = {
    "claude": "Run `{claude}` and log in, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN",
    "codex": "Run `codex login`, or set OPENAI_API_KEY",
    "gemini": "Run `gemini` and log in, or set GEMINI_API_KEY",
}
NO_LOGIN = re.compile(r"no .*login was found")
SECONDS = 20


def examine(name: str, uses: Sequence[tuple[Agent, Billing | None]], is_chosen: bool) -> Findings:
    """A program that nobody has chosen is only the default, and `--maker` may name another."""
    level: Level = "fault" if is_chosen else "warning"
    try:
        program = agents.program(name)
        for agent, _ in uses:
            program.require(agent)
        if name in TESTED:
            executable = claude.executable.find() if name == "claude" else Path(shutil.which(name) or name)
            yield _version(name, executable, level)
        for mode, how in dict.fromkeys(program.billing(wanted) for _, wanted in uses):
            if NO_LOGIN.match(how):
                log_in = LOG_IN.get(name, "Log it in").format(claude=as_typed())
                fix = f"{log_in}. Scheduled passes take keys from {machine.env_file()}."
                yield Finding(level, "billing", f"{name}: {how}.", fix)
            elif how:
                yield Finding("ok", "billing", f"{name}: {mode}, {how}")
    except LoopwrightError as error:
        yield from_error("agent", error, level=level)


def _version(name: str, executable: Path, level: Level) -> Finding:
    """With no key and an empty home folder, so that it can neither use nor change a login."""
    with tempfile.TemporaryDirectory(prefix="loopwright-doctor-", ignore_cleanup_errors=True) as home:
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": home, "TMPDIR": home, **claude.HEADLESS}
        try:
            done = subprocess.run(
                [os.path.abspath(executable), "--version"],
                cwd=home, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS,
            )  # fmt: skip
            said = (done.stdout + done.stderr).decode(errors="replace")
            found = None if done.returncode else re.search(r"\d+\.\d+\.\d+", said)
        except subprocess.TimeoutExpired:
            said, found = f"no answer in {SECONDS} s", None
        except OSError as error:
            return Finding(level, "agent", f"{executable} cannot start: {error.strerror}.", "Install it again.")
    if not found:  # a version manager's shim may need the real home folder, which runs do have
        detail = f"`{executable} --version` gave no version in a clean environment: {one_line(said) or 'no output'}"
        return Finding("warning", "agent", detail, f"Try `{name} --version` yourself. If it fails, install it again.")
    detail, tested = f"{name} {found[0]}, at {executable}", TESTED[name]
    if _numbers(found[0]) < _numbers(tested):
        return Finding("warning", "agent", f"{detail}, is older than {tested}, which is tested.", f"Update {name}.")
    return Finding("ok", "agent", detail + f"; {tested} is the one tested" * (found[0] != tested))


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
