"""`.loops/NAME.md`: YAML front matter, then the instruction."""

import re
from dataclasses import replace
from pathlib import Path

from loopwright.core import keys, settings
from loopwright.core.documents import LARGEST_SETTINGS, Mistake, parse_yaml, text_of
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop
from loopwright.core.loop_outline import BARE_CRON, names, path_of
from loopwright.core.text import some

COMMANDS = ("fix", "goal", "verify")
"""Their runs are filed under these names."""
OPENING, CLOSING = re.compile(r"\s*-{3,}[^\S\n]*$", re.M), re.compile(r"^(-{3,}|\.\.\.)[^\S\n]*$", re.M)


def load(checkout: Path, name: str) -> Loop:
    """The loop, over `.loops/defaults.yaml`. Raises UsageError, with the file and line of every mistake."""
    if name not in (present := names(checkout)):
        remedy = f"The loops are {some(present, 20)}." if present else "Write one with `loopwright init`."
        raise UsageError(f"There is no loop {name!r} in .loops/.", remedy)
    try:
        return parse(checkout, name, path_of(checkout, name).read_bytes())
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be read: {error.strerror}.") from None


def parse(checkout: Path, name: str, content: bytes) -> Loop:
    file = f".loops/{name}.md"
    text = text_of(file, content, LARGEST_SETTINGS)
    settings_text, instruction = _split(file, text)
    front = parse_yaml(file, BARE_CRON.sub(r'\1"\2"', settings_text))
    mistakes = list(keys.misplaced_in_loop(front, settings.read_defaults(checkout).data.get("publish")))
    if name in COMMANDS:
        mistakes.append(Mistake(file, 1, f"`{name}` is the name of a command. Rename the file."))
    if not instruction and not front.data.get("discover"):
        last_line = text.rstrip().count("\n") + 1
        mistakes.append(Mistake(file, last_line, "there is nothing to do. Write an instruction, or set `discover`."))
    return replace(settings.over_defaults(checkout, front, mistakes), name=name, instruction=instruction)


def _split(file: str, text: str) -> tuple[str, str]:
    """The front matter keeps its line numbers."""
    if not (opening := OPENING.match(text)):
        if stray := re.search(rf"^({'|'.join(keys.known())}):", text, re.M):
            line = text.count("\n", 0, stray.start()) + 1
            raise UsageError(
                f"{file}:{line}: `{stray[1]}` looks like a setting, but the file has no front matter.",
                "Start the file with a line `---`, the settings, and another `---`.",
            )
        return "", text.strip()
    above = opening[0].count("\n")
    if not (closing := CLOSING.search(text, opening.end())):
        raise UsageError(f"{file}:{above + 1}: the front matter never ends.", "Put a line `---` after the settings.")
    return "\n" * above + text[opening.end() : closing.start()], text[closing.end() :].strip()
