"""The values of number and string literals."""

import re

_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]{1,5}\}|.)", re.DOTALL)
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": ""}


def number(text: str) -> int | float | None:
    text = re.sub(r"[_ ]|([iu](8|16|32|64|128|size)|n)$", "", text)
    if not re.fullmatch(r"-?(0[xob][0-9a-fA-F]+|[\d.][\d.eEf+-]*)", text) or len(text) > 200:
        return None
    try:
        return int(text, 0)
    except ValueError:
        try:
            return float(re.sub(r"f(32|64)$", "", text))
        except ValueError:
            return None


def unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:].strip("{}"), 16)) if len(code) > 1 else _CONTROLS.get(code, code)

    return _ESCAPE.sub(character, text)
