"""The command line: one file a command. Each imports the engine only when it runs, so `--help` is fast."""

import atexit
import errno
import gc
import importlib
import json
import sys
from typing import Any

import click

from loopwright.core.errors import LoopwrightError, Lost, UsageError

COMMANDS = (
    "demo", "fix", "goal", "verify", "init", "run", "watch", "schedule", "enable", "disable", "status", "show",
    "diff", "logs", "apply", "inbox", "approve", "reject", "answer", "retry", "resume", "stop", "digest", "cost", "ui",
    "doctor", "drill", "claude", "mcp", "worker", "journal", "completion",
)  # fmt: skip


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"loopwright.cli.{cmd_name}"), cmd_name)
        if ctx.resilient_parsing:  # a shell is asking for completions
            from loopwright.cli.completion import teach

            teach(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """The one error boundary."""
        problem: LoopwrightError
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except click.UsageError as error:
            problem = UsageError(error.format_message(), f"See `{(error.ctx or ctx).command_path} --help`.")
        except OSError as error:
            problem = _explained(error)
        except Lost as error:
            problem = LoopwrightError(str(error), "What was stored stands. See `loopwright status`, and try again.")
        except LoopwrightError as error:
            problem = error
        except (LookupError, ValueError, TypeError, AssertionError):
            from loopwright.api.opening import journal_damage

            if not (damage := journal_damage()):
                raise
            problem = damage
        from loopwright.core.text import plain

        click.echo(plain(f"Error: {problem.message}\n{problem.remedy}").strip(), err=True)
        if wants_json:
            click.echo(json.dumps({"outcome": "error", "reason": plain(str(problem))}))
        raise SystemExit(problem.exit_code)


def _explained(error: OSError) -> LoopwrightError:
    from pathlib import Path

    from loopwright.core.home import state_home

    cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return LoopwrightError(cause, "Free some disk space.")
    path, home = Path(str(error.filename)), state_home()
    if path.is_relative_to(home) or home.is_relative_to(path):
        return LoopwrightError(cause, "Set LOOPWRIGHT_HOME to a folder in which you may write.")
    return LoopwrightError(cause)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="loopwright")
def cli() -> None:
    """Run coding agents in unattended loops: done is true, the bill is bounded, nothing is lost.

    Start with `loopwright demo`, which needs no key. Then type `loopwright fix` where tests fail.

    Example: loopwright fix --check 'pytest -q'
    """


def main() -> None:
    # Importing makes many objects and no garbage, and nothing needs collecting at the exit.
    gc.set_threshold(50_000, 2, 2)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    cli(prog_name="loopwright")
