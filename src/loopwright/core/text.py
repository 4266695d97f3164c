"""Small helpers for text that people and agents read."""

import re
from collections.abc import Sequence
from datetime import datetime

from loopwright.core.redact import redact

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Outside text made safe to store and show: no secrets, and nothing that a terminal would act on."""
    return redact(_CONTROLS.sub("", _ESCAPES.sub("", text)))


def clip(text: str, limit: int) -> str:
    """Keep the head and the tail, and say how much went."""
    if len(text) <= limit:
        return text
    head, tail = limit // 3, limit - limit // 3
    return f"{text[:head]}\n[... {len(text) - limit:,} characters cut ...]\n{text[-tail:]}"


def one_line(text: str, limit: int = 160) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def some(names: Sequence[str], limit: int = 5) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest), "hms", strict=True)
    return "".join(f"{amount}{unit}" for amount, unit in parts if amount) or "0s"


def dollars(amount: float) -> str:
    return f"${amount:.3f}".removesuffix("0") if 0 < amount < 0.0995 else f"${amount:,.2f}"


def moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).astimezone().strftime("%Y-%m-%d %H:%M %Z")


def visible(text: str) -> str:
    """For code under review: control characters are spelled out, since dropping them would hide them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
