"""The templates, and the words that they use."""

import time
from datetime import date, datetime
from typing import Any

import jinja2
from markupsafe import Markup

from loopwright.api import detached, wording
from loopwright.core import text

TONES = {"verified": "good", "reported": "good", "passed": "good", "on": "good", "running": "live"}
TONES |= dict.fromkeys(("failed", "error", "broken", "failing", "halted"), "bad")
TONES |= dict.fromkeys(("needs_approval", "blocked", "limit", "interrupted", "held", "paused", "waiting"), "warn")


def _as_text(value: Any) -> Any:
    """Before it is escaped, all that a template prints loses its secrets and its control characters."""
    return text.plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _with_code(words: str) -> Markup:
    """The one piece of markup that is honoured: backticks, which can only change the typeface."""
    parts = text.plain(words).split("`")
    if len(parts) % 2 == 0:
        return Markup.escape("`".join(parts))
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts))


def _when(moment: float) -> str:
    gap = time.time() - moment
    if abs(gap) < 60:
        return "just now" if gap >= 0 else "within a minute"
    return f"{wording.age(gap)} ago" if gap > 0 else f"in {wording.age(-gap)}"


def _day(name: str) -> str:
    day = date.fromisoformat(name)
    return f"{day:%b} {day.day}"


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("loopwright.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {
    "code": _with_code,
    "when": _when,
    "day": _day,
    "clock": lambda moment: f"{datetime.fromtimestamp(moment):%H:%M:%S}",
    "tone": lambda word: TONES.get(word, "idle"),
    "outcome": lambda outcome: wording.WORDS[outcome or "running"],
    "version": detached.version,
    "of": text.count,
    **{f.__name__: f for f in (text.dollars, text.duration, text.moment, text.one_line, text.clip)},
    **{f.__name__: f for f in (wording.cost, wording.cost_of_call, wording.after_reading, wording.web_address)},
}
