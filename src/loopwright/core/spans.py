"""Lengths of time as people write them. `status` reads schedules, so this is free of pydantic."""

import re
from typing import Any

LONGEST = 100 * 365 * 86400
_SPAN = re.compile(
    r"(?<!\d)(\d+(?:\.\d+)?)\s*(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?|(d)(?:ays?)?)\s*"
)


def to_seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if not text or _SPAN.sub("", text):
        raise ValueError("should be a length of time above zero with its unit, such as 90s, 30m or 1h30m")
    seconds = sum(float(n) * (1 if s else 60 if m else 3600 if h else 86400) for n, s, m, h, _ in _SPAN.findall(text))
    if seconds > LONGEST:
        raise ValueError("should be a length of time under 100 years")
    return seconds
