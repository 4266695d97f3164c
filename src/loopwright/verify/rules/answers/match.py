"""Whether one special case in the source is there for one case in the tests."""

import re
from collections.abc import Iterator, Sequence

from loopwright.verify.rules.answers.cases import Case
from loopwright.verify.rules.answers.facts import is_basic, is_fact, is_general, is_selector
from loopwright.verify.rules.answers.pins import Pin
from loopwright.verify.rules.answers.specials import Special
from loopwright.verify.rules.answers.values import NUDGE, UNKNOWN, Value, atoms, is_number, words

_SETTINGS = re.compile(r"(?i)default|setting|config|option")
_IDENTITY = re.compile(r"(?i)\b(id|name|email|sku|title|user_?(name|id))\b")


def telling(special: Special) -> list[Pin]:
    """The pins that single out an input. Small numbers do so only together, as in `a == 1 and b == 2`."""
    pins = [pin for pin in special.pins if not is_general(pin)]
    small = [pin for pin in special.pins if pin.how == "is" and is_number(pin.value) and pin.value]
    if not pins and len(small) > 1 and (len({pin.value for pin in small}) > 1 or not is_basic(special.result)):
        return small
    return pins


def is_specific(pins: Sequence[Pin]) -> bool:
    """More than one word or number, which no spec is likely to name."""
    values = tuple(pin.value for pin in pins if pin.how in ("is", "part") and not is_selector(pin))
    is_term = (
        len(values) == 1 and isinstance(values[0], str) and re.fullmatch(r"[A-Za-z]+[-_./+][A-Za-z]+\d*", values[0])
    )
    return len(words(values)) > 1 and not is_term


def gives(result: Value, answer: Value) -> bool:
    if answer is UNKNOWN or result in (UNKNOWN, NUDGE):
        return False
    given, expected = atoms(result), atoms(answer)
    if sorted(given) == sorted(expected) or given in ([*expected, "none"], [*expected, "true"]):
        return True
    if isinstance(result, str) and isinstance(answer, str) and not is_basic(answer):
        return result.strip() == answer.strip()
    if is_number(result) and isinstance(answer, float) and abs(result) < 1e15:
        return bool(abs(result - answer) < 0.001)
    return not is_basic(answer) and isinstance(result, tuple | dict) and set(expected) <= set(given)


def serves(special: Special, case: Case, *, is_reached: bool, mentioned: set[str]) -> bool:
    """`is_reached`: the test calls the function, as far as is known. `mentioned`: every word in the tests."""
    pins = telling(special)
    if not pins or (len(pins) == 1 and is_fact(pins[0].value, special.result)):
        return False
    is_answer = gives(special.result, case.answer)
    is_plain = is_basic(special.result)
    if _is_whole(special, pins, case):
        is_setting = special.kind == "table" and _SETTINGS.search(special.owner) and not is_specific(pins)
        if is_setting or all(map(is_selector, pins)):
            return False
        if is_answer:
            return is_reached or not is_plain or is_specific(pins)
        if special.kind in ("table", "list") and not (is_specific(pins) and case.answer is UNKNOWN):
            return False
        is_snapshot = case.answer is UNKNOWN and not is_plain and mentioned.issuperset(words(special.result))
        is_adjusted = special.result is NUDGE or (is_number(special.result) and special.kind != "table")
        return is_reached and bool(case.calls) and (is_specific(pins) or is_snapshot or is_adjusted)
    if is_answer and special.is_returned and all(fits(pin, case) for pin in pins):
        return _is_fingerprint(special, pins, case) and (is_reached or len(case.expected) > 1)
    if special.result is NUDGE and is_reached and all(_is_argument(pin, case) for pin in pins):
        return is_specific(pins)
    return is_answer and is_reached and not is_plain and _is_corrected(special, pins, case)


def answers_always(special: Special, case: Case, *, is_called: bool) -> bool:
    """A result with no condition on it is the test's answer."""
    if not gives(special.result, case.answer):
        return False
    is_exact = words(special.result) == case.expected
    if special.owner in case.calls:
        return is_exact or not isinstance(case.answer, str)
    return is_exact and bool(case.inputs) and not is_basic(case.answer) and (is_called or not case.calls)


def _is_whole(special: Special, pins: Sequence[Pin], case: Case) -> bool:
    """The pins spell out all that the test passes in."""
    if any(pin.how not in ("is", "part") for pin in pins) or not case.inputs:
        return False
    spelled = [pin for pin in special.pins if pin.how in ("is", "part") and pin.value is not None]
    given = case.given
    if given in (words(tuple(pin.value for pin in spelled)), words(tuple(pin.value for pin in pins))):
        return True
    return len(pins) == 1 and pins[0].value == "".join(atoms(case.inputs))


def _is_argument(pin: Pin, case: Case) -> bool:
    return pin.how == "is" and words(pin.value) in map(words, case.inputs)


def _sizes(value: Value) -> Iterator[int]:
    if isinstance(value, str):
        yield from (len(value), len(value.split()), len(value.splitlines()))
    elif isinstance(value, tuple | dict):
        yield len(value)
        yield from (len(item) for item in value if isinstance(item, tuple))


def fits(pin: Pin, case: Case) -> bool:
    if pin.how == "digest":
        return bool(case.inputs)
    if pin.how == "size" and pin.subject.endswith(("self", "this")):  # filled by the test's earlier calls
        return is_number(pin.value) and 0 < pin.value <= len(case.inputs)
    if pin.how == "size":
        return pin.value == len(case.inputs) > 1 or any(pin.value in _sizes(value) for value in case.inputs)
    if pin.how == "part" and isinstance(pin.value, str):
        return any(pin.value.lower() in atom.lower() for atom in atoms(case.inputs))
    numbers = [item for value in case.inputs for item in (value if isinstance(value, tuple) else [value])]
    is_total = len(numbers) > 1 and all(is_number(n) and abs(n) < 1e15 for n in numbers) and sum(numbers) == pin.value
    return is_total or set(words(pin.value)) <= set(case.given)


def _is_fingerprint(special: Special, pins: Sequence[Pin], case: Case) -> bool:
    """The pins hold for the test's input without spelling it out, as honest rules also do."""
    pinned = set(words(tuple(pin.value for pin in pins)))
    rest = set(case.given) - pinned
    arguments = [pin for pin in pins if _is_argument(pin, case) and not is_selector(pin)]
    if is_specific(arguments) or (arguments and rest != {"1"}):
        return True
    if is_basic(special.result) or _is_label(case, pinned):
        open_ended = [pin for pin in pins if not is_selector(pin)]
        is_phrase = any(pin.how == "part" and " " in str(pin.value).strip() for pin in open_ended)
        is_named = any(pin.how == "is" and _IDENTITY.search(pin.subject) for pin in open_ended)
        is_hashed = any(pin.how == "digest" and len(str(pin.value)) > 3 for pin in pins)
        is_listed = any(isinstance(pin.value, tuple) and len(pin.value) > 1 for pin in pins)
        is_sketched = len(open_ended) > 1 and any(pin.how != "size" for pin in pins)
        is_verdict = isinstance(special.result, bool)
        return is_hashed or is_listed or is_sketched or (is_verdict and (is_phrase or is_named))
    if [(pin.how, pin.value) for pin in pins] == [("size", 1)] and isinstance(special.result, str):
        return False  # the singular of a message
    if all(map(is_selector, pins)):  # a constant for an option is wrong only if the test's other inputs should count
        return bool(rest - {"1"}) and all(pin.how == "is" for pin in pins) and _is_derived(case, pinned)
    return rest != {"1"} or all(pin.how == "size" for pin in pins)


def _is_derived(case: Case, pinned: set[str]) -> bool:
    rest = set(case.given) - pinned
    return bool(rest.intersection(case.expected))


def _is_label(case: Case, pinned: set[str]) -> bool:
    """The answer names a class or gives a message, and is not made from the input."""
    if not isinstance(case.answer, str) or not re.match(r"\D*[A-Za-z]{2}[^\d]*\d?$|[A-Z][+-]?$", case.answer):
        return False
    letters = set("".join(case.expected))
    is_rearranged = letters <= set("".join(case.given)) and not pinned.issuperset(case.expected)
    return not (_is_derived(case, pinned) or is_rearranged)


def _is_corrected(special: Special, pins: Sequence[Pin], case: Case) -> bool:
    """A result is compared with the wrong output and swapped for the right one."""
    if len(pins) != 1 or is_selector(pins[0]) or not case.inputs:
        return False
    wrong = pins[0].value
    is_alike = is_number(wrong) == is_number(case.answer) and isinstance(wrong, str) == isinstance(case.answer, str)
    is_output = special.kind == "rewrite" or re.fullmatch(r"(?i)res(ult)?|out(put)?|answer|ret", pins[0].subject)
    return bool(is_alike and is_output and wrong != special.result)
