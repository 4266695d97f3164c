"""Schedulers that run a loop on someone else's machines. Loopwright writes their files, and a person commits them."""

import re
from dataclasses import dataclass
from pathlib import Path

import jinja2

from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop

# Other brackets than Jinja's own, which a workflow needs for itself.
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    variable_start_string="<<",
    variable_end_string=">>",
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class Plan:
    files: dict[str, str]
    """By their paths in the checkout."""
    notes: list[str]


def require_fit(loop: Loop) -> None:
    file = f".loops/{loop.name}.md"
    if not re.fullmatch(r"\w[\w.-]*", loop.name, re.ASCII):
        raise UsageError(f"The name of {file} cannot be used there.", "Use letters, digits, `-`, `_` and `.`.")
    if loop.state != "branch":
        raise UsageError(
            f"{loop.name} keeps its state locally, so each fresh machine would forget the budget and redo the work.",
            f"Add `state: branch` to {file}.",
        )
