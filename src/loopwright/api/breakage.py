"""A loop whose file is broken makes no pass, so nothing else would tell its owner."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from loopwright.core import loop_outline, settings
from loopwright.core.documents import parse_yaml
from loopwright.core.errors import UsageError
from loopwright.core.loop import Loop

NOTIFY = re.compile(r"^notify:.*(\n([ \t#].*|- .*|\]|))*$", re.M)
GRACE = 300
"""Seconds for which a file may be broken because someone is still editing it."""


@dataclass(frozen=True)
class News:
    """A loop with something to send, and any needs that its journal does not show."""

    loop: Loop
    needs: dict[str, str] = field(default_factory=dict)


def news_of(checkout: Path, name: str) -> News | None:
    """Only `notify` is parsed, so that a mistake in another key does not silence it."""
    with suppress(OSError, UsageError, ValueError):
        files = [path for path in (loop_outline.path_of(checkout, name), checkout / settings.DEFAULTS) if path.exists()]
        texts = [path.read_text("utf-8-sig", errors="replace") for path in files]
        saved = max(path.stat().st_mtime for path in files)
        found = next(filter(None, map(NOTIFY.search, texts)), None)
        if found and time.time() >= saved + GRACE:
            said = f"Its file is broken, so it does not run. See why with `loopwright run {name} --dry-run`."
            return News(Loop(name=name, notify=parse_yaml(name, found[0]).data["notify"]), {f"broken {saved}": said})
    return None
