"""Constant values: folding expressions to them, and comparing them across languages."""

import base64
import json
import operator
import re
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from loopwright.verify.rules.answers.tree import Node

Value = Any
"""None, a bool, a number, a string, a tuple or dict of values, or a `Mark`."""
MAX_SIZE = 20_000


class Mark(Enum):
    UNKNOWN = "a computed value"
    ERROR = "an error"
    NUDGE = "an adjusted value"


class Symbol(str):
    """A name that stands for itself, such as a member of an enum."""


UNKNOWN, ERROR, NUDGE = Mark.UNKNOWN, Mark.ERROR, Mark.NUDGE

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": operator.pow, "<<": operator.lshift, ">>": operator.rshift, "^": operator.xor,
    "|": operator.or_, "&": operator.and_,
}  # fmt: skip
_CONVERSION = re.compile(
    r"approx|param|list|tuple|(frozen)?set|dict|str(ing)?|bytes?|rune|iter|u?int\d*|float\d*|from|new|freeze|resolve"
    r"|to_?(string|owned|vec)|toString|into(_iter)?|as_\w+|clone|copy|collect|unwrap|(en|de)code|dedent"
    r"|stringify|dumps|date|datetime|timedelta"
)
_FAILURE = re.compile(r"Err|Errorf|reject|\w*(Error|Exception)|Err[A-Z]\w*")
_DECODERS: dict[str, Callable[..., Value]] = {
    "chr": chr,
    "ord": ord,
    "fromCharCode": lambda *codes: "".join(map(chr, codes)),
    "int": int,
    "parseInt": int,
    "fromhex": lambda text: bytes.fromhex(text).decode(),
    **dict.fromkeys(("b64decode", "atob"), lambda text: base64.b64decode(text).decode()),
    **dict.fromkeys(("loads", "parse"), lambda text: from_json(json.loads(text))),
    "from": lambda text, code: (bytes.fromhex(text) if code == "hex" else base64.b64decode(text)).decode(),
    "concat": lambda *pieces: "".join(atoms(pieces)),
    "format": lambda shape, *pieces: shape.replace("{}", "%s") % pieces,
    "Sprintf": lambda shape, *pieces: shape % pieces,
    "join": lambda a, b: a.join(atoms(b)) if isinstance(a, str) else b.join(atoms(a)),
    "split": lambda text, at=None: tuple(text if at == "" else text.split(at)),
    "reverse": lambda items: items[::-1],
    "range": lambda *bounds: tuple(range(*bounds)[: MAX_SIZE + 1]),
    "zip": lambda keys, values: tuple(zip(keys, values, strict=True)),
}


def from_json(data: Any) -> Value:
    if isinstance(data, dict):
        return {key: from_json(item) for key, item in data.items()}
    return tuple(map(from_json, data)) if isinstance(data, list) else data


def is_number(value: Value) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def fold(node: Node, known: Mapping[str, Value]) -> Value:
    """The value of a constant expression, or UNKNOWN. A constant function `f` is known as `f()`."""
    try:
        return _fold(node, known)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return UNKNOWN


def _fold(node: Node, known: Mapping[str, Value]) -> Value:
    """Raises when the expression is not constant."""
    match node.op:
        case "lit":
            return node.value
        case "name":
            return ERROR if _FAILURE.fullmatch(node.name) else known[node.name]
        case "attr":
            return _member(node, known)
        case "seq":
            return tuple(_fold(kid, known) for kid in node.kids)
        case "map":
            pairs = (kid.kids for kid in node.kids)
            return {kid.name or _fold(k, known): _fold(v, known) for kid, (k, v) in zip(node.kids, pairs, strict=True)}
        case "pair":
            return _fold(node.kids[1], known)
        case "index":
            return _fold(node.kids[0], known)[_fold(node.kids[1], known)]
        case "concat":
            return _bounded("".join(atoms(tuple(_fold(kid, known) for kid in node.kids))))
        case "unary":
            operand = _fold(node.kids[0], known)
            return _ARITHMETIC[node.name](0, operand) if node.name == "-" else {"not": not operand}[node.name]
        case "binary":
            apply = _ARITHMETIC[node.name]
            left, right = (_fold(kid, known) for kid in node.kids)
            is_repeat = node.name == "*" and not (is_number(left) and is_number(right))
            if (node.name in ("**", "<<") or is_repeat) and any(is_number(n) and n > 1000 for n in (left, right)):
                raise OverflowError
            if node.name == "%" and not is_number(left):
                raise TypeError
            return _bounded(apply(left, right))
        case "call" | "new":
            return _bounded(_called(node, known))
    raise LookupError


def _bounded(value: Value) -> Value:
    if isinstance(value, str | tuple) and len(value) > MAX_SIZE:
        raise OverflowError
    if isinstance(value, complex) or (isinstance(value, int) and value.bit_length() > 2000):
        raise OverflowError
    return value


def _member(node: Node, known: Mapping[str, Value]) -> Value:
    owner = fold(node.kids[0], known)
    if isinstance(owner, dict):
        return owner[node.name]
    if isinstance(owner, tuple):
        return owner[int(node.name)]
    if node.name.lstrip("_")[:1].isupper() and node.name in known:
        return known[node.name]
    if node.name[:1].isupper() and node.kids[0].name[:1].isupper():
        return Symbol(node.name)
    raise LookupError


def _called(node: Node, known: Mapping[str, Value]) -> Value:
    callee, *given = node.kids
    if _FAILURE.fullmatch(node.name) or (node.name == "New" and "errors" in callee.names()):
        return ERROR
    if f"{node.name}()" in known:
        return known[f"{node.name}()"]
    converts = node.op == "new" or _CONVERSION.fullmatch(node.name)
    if not converts and node.name not in _DECODERS:
        raise LookupError
    arguments = [_fold(kid, known) for kid in given]
    owner = fold(callee.kids[0], known) if callee.op == "attr" else UNKNOWN
    if node.name == "parse" and "JSON" not in callee.names():
        raise LookupError
    if node.name in _DECODERS and not (converts and len(arguments) == 1):
        if any(isinstance(text, str) and re.search(r"%[^a-z]*(\d{4}|\*)", text) for text in [owner, *arguments]):
            raise OverflowError
        return _DECODERS[node.name](*([] if owner is UNKNOWN else [owner]), *arguments)
    if owner is not UNKNOWN:
        if arguments and node.name not in ("encode", "decode"):
            raise LookupError
        return owner
    if not arguments and node.name != "new" and callee.op == "attr":
        raise LookupError
    return arguments[0] if len(arguments) == 1 or node.name == "approx" else tuple(arguments)


def atoms(value: Value) -> list[str]:
    """The scalars in a value, as text, so that `2`, `2.0` and a CSV cell compare equal."""
    found: list[str] = []
    stack = [value]
    while stack and len(found) + len(stack) < MAX_SIZE:
        item = stack.pop()
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, tuple | dict):
            stack.extend(reversed(item.items() if isinstance(item, dict) else item))
        elif isinstance(item, float):
            found.append(f"{item:.15g}")
        else:
            found.append(str(item).lower())
    return found


def words(value: Value) -> tuple[str, ...]:
    """Sorted words and numbers, which `str()`, JSON, joining, sorting and a change of case all leave alike."""
    found = (re.findall(r"(?:(?<!\w)-(?=\d))?[^\W_]+(?:\.\d+)?", atom.lower()) or [atom] for atom in atoms(value))
    return tuple(sorted(word for part in found for word in part))


def show(value: Value) -> str:
    text = value.value if isinstance(value, Mark) else repr(list(value) if isinstance(value, tuple) else value)
    return text if len(text) <= 60 else text[:57] + "..."
