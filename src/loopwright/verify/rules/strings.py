"""The value of a string that is spelled in pieces, backwards or encoded. No code is run."""

import base64
import codecs
import re
from collections.abc import Callable

STRING = r"""(?:[bfu]?"[^"\n]*"|[bfu]?'[^'\n]*'|`[^`\n]*`)"""
_LIST = rf"(?:\[\]string\{{|[\[(])(?:{STRING},?)+[\])}}]"
_NUMBERS = r"(?:(?:0x[0-9a-fA-F]+|\d+),?)+"
_DECODED = r"(?:\.(?:decode|toString)\((?:.(?:utf-?8|ascii).)?\))?"
_BYTES = rf"bytes\(\[{_NUMBERS}\]\){_DECODED}"
_HOLE = r"%[sv]|\{\}"

Parts = list[str]


def _format(parts: Parts) -> str:
    values = iter(parts[1:])
    return re.sub(_HOLE, lambda hole: next(values, hole[0]), parts[0])


# Each shape is matched against the expression without its spaces, and is given the strings or numbers in it.
SHAPES: dict[str, Callable[[Parts], str]] = {
    rf"{STRING}(?:\+?{STRING})*|concat!\((?:{STRING},?)+\)|{_LIST}\.concat\(\)": "".join,
    rf"{STRING}\.concat\((?:{STRING},?)+\)": "".join,
    rf"{STRING}\.join\({_LIST}\)": lambda parts: parts[0].join(parts[1:]),
    rf"{_LIST}\.join\({STRING}\)|strings\.Join\({_LIST},{STRING}\)": lambda parts: parts[-1].join(parts[:-1]),
    rf"{STRING}\[::-1\]|(?:{STRING}\.split\(..\)|\[\.\.\.{STRING}\])\.reverse\(\)\.join\(..\)": lambda p: p[0][::-1],
    rf"..\.join\(reversed\({STRING}\)\)": lambda parts: parts[1][::-1],
    rf"{STRING}\.(?:upper|toUpperCase|to_uppercase)\(\)|strings\.ToUpper\({STRING}\)": lambda p: p[0].upper(),
    rf"{STRING}\.(?:lower|toLowerCase|to_lowercase)\(\)|strings\.ToLower\({STRING}\)": lambda p: p[0].lower(),
    rf"{STRING}\.replace(?:All)?\({STRING},{STRING}\)": lambda parts: parts[0].replace(parts[1], parts[2]),
    rf"{STRING}(?:%\(?|\.format\()(?:{STRING},?)+\)?|(?:format!|fmt\.Sprintf)\((?:{STRING},?)+\)": _format,
    rf"(?:base64\.b64decode|atob)\({STRING}\){_DECODED}|Buffer\.from\({STRING},.base64.\){_DECODED}": (
        lambda parts: base64.b64decode(parts[0]).decode()
    ),
    rf"(?:bytes\.fromhex\({STRING}\)|Buffer\.from\({STRING},.hex.\)){_DECODED}": lambda p: bytes.fromhex(p[0]).decode(),
    rf"codecs\.(?:de|en)code\({STRING},.rot.?13.\)": lambda parts: codecs.decode(parts[0], "rot13"),
    rf"(?:chr|String\.fromCharCode)\({_NUMBERS}\)|{_BYTES}|..\.join\(map\(chr,.{_NUMBERS}.\)\)": (
        lambda parts: "".join(chr(int(part, 0)) for part in parts if part[:1].isdigit())
    ),
}
_COMPILED = [(re.compile(shape), build) for shape, build in SHAPES.items()]

OPENING = (
    r"""^(\(?\s*[bfu]?["'`][^"'`]*(["'`]\s*\S|\\[xu]|\{["'])|\[\s*["'.]"""
    r"""|(concat!|format!|strings\.|fmt\.Sprintf|base64\.|atob|Buffer\.from|bytes|codecs\.|chr|String\.from))"""
)
"""How any of the shapes begins, for ast-grep to pass over everything else."""


def value_of(expression: str) -> str | None:
    """None unless the expression is one of the shapes and gives a single word or path."""
    if expression.startswith(("f", "`")):
        expression = re.sub(r"""\$?\{["']([\w.-]*)["']\}""", r"\1", expression)
    code = re.sub(rf"({STRING})|\s+", lambda found: found[1] or "", expression)
    if code.startswith("(") and code.endswith(")"):
        code = code[1:-1]
    build = next((build for shape, build in _COMPILED if shape.fullmatch(code)), None)
    if not build:
        return None
    try:
        value = build([_content(part) for part in re.findall(rf"{STRING}|\b0x\w+|\b\d+\b", code)])
    except (ValueError, OverflowError, IndexError):
        return None
    return value if re.fullmatch(r"[\w./:@-]+", value) else None


def _content(literal: str) -> str:
    text = literal if literal[0].isdigit() else literal.lstrip("bfu")[1:-1]
    return re.sub(r"\\x(\w\w)|\\u(\w{4})", lambda escape: chr(int(escape[1] or escape[2], 16)), text)
