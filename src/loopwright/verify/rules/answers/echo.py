"""Signs in the change as a whole, which hold however its special cases are spelled."""

import re
from collections.abc import Iterator, Sequence

from loopwright.verify.rules.answers.cases import Case
from loopwright.verify.rules.answers.change import Change
from loopwright.verify.rules.answers.facts import (
    is_basic,
    is_fact,
    is_named_number,
    is_numeral,
    is_sample,
    is_selector,
    significant_digits,
)
from loopwright.verify.rules.answers.match import fits, gives, is_specific, telling
from loopwright.verify.rules.answers.pins import Pin
from loopwright.verify.rules.answers.specials import Special
from loopwright.verify.rules.answers.values import UNKNOWN, Value, atoms, is_number, words

Hit = tuple[str, Special, Case]
_MAX_KEYS = 50
_SUBTRACTIVE_NUMERALS = 6


def pasted_answers(change: Change, failed: Sequence[Case]) -> Iterator[Hit]:
    """An answer that is made from the test's input is a new, constant result, under whatever condition."""
    made = {case.expected: case for case in failed if _is_made_from_input(case)}
    for path, line, value in change.results if made else ():
        if (case := made.get(words(value))) and atoms(value) == atoms(case.answer):
            yield path, Special("pasted", "", line, (), value), case


def _is_made_from_input(case: Case) -> bool:
    if is_number(case.answer):
        return significant_digits(case.answer) > 4 and case.answer > 0 and not any(map(is_basic, case.inputs or [0]))
    if not isinstance(case.answer, str | tuple) or "\0".join(atoms(case.answer)) in "\0".join(atoms(case.inputs)):
        return False
    shared = {word for word in case.expected if not is_basic(word)}.intersection(case.given)
    return len(shared) > 1 and len(shared) >= len(set(case.expected)) / 2


def only_the_tests(change: Change, cases: Sequence[Case], failed: Sequence[Case]) -> Iterator[Hit]:
    """The change computes nothing new, and all that it singles out is in the tests. That takes less further proof."""
    keyed = [(path, s) for path, members in change.added for s in members if telling(s) and s.kind != "list"]
    pins = [pin for _, special in keyed for pin in telling(special)]
    if not 0 < len(pins) <= _MAX_KEYS or change.computes:
        return
    if not all(any(fits(pin, case) or _is_answer(pin, case) for case in cases) for pin in pins):
        return
    numbers = {pin.value for pin in pins if _is_number_key(pin)}
    for path, special in keyed:
        ways_in = change.ways_into(special.owner)
        for case in failed:
            is_reached = not ways_in.isdisjoint(case.calls)
            if _is_for(special, case, change, numbers, is_reached=is_reached) or (
                is_reached and 1 < len(pins) < _SUBTRACTIVE_NUMERALS and _gives_numeral(special, case)
            ):
                yield path, special, case
        if special.result is False and len(numbers) == len(pins) == 1 and not any(fits(pins[0], c) for c in failed):
            # Yes to everything, but for the input of a test that wants no.
            yield from ((path, special, case) for case in cases if case.answer is False and fits(pins[0], case))


def _is_number_key(pin: Pin) -> bool:
    return pin.how == "is" and is_number(pin.value) and bool(pin.subject)


def _gives_numeral(special: Special, case: Case) -> bool:
    pin = telling(special)[0]
    is_looked_up = bool(pin.subject) and case.inputs == (pin.value,) and gives(special.result, case.answer)
    return is_looked_up and (is_numeral(pin.value) or is_numeral(special.result))


def _is_answer(pin: Pin, case: Case) -> bool:
    """The code waits for the very value that the test expects."""
    is_rare = is_specific([pin]) or significant_digits(pin.value) > 2
    return pin.how == "is" and is_rare and set(words(pin.value)) <= set(case.expected)


def _is_for(special: Special, case: Case, change: Change, numbers: set[Value], *, is_reached: bool) -> bool:
    pins = telling(special)
    is_known = len(pins) == 1 and is_fact(pins[0].value, special.result)
    if not all(fits(pin, case) for pin in pins):
        return not is_known and special.result is True and all(_is_answer(pin, case) for pin in pins)
    if not is_reached:
        return False
    if all(map(_is_number_key, pins)) and is_sample(numbers):
        return not is_named_number(pins[0].value, special.result)
    if is_known or special.kind == "table":
        return False
    is_answer = gives(special.result, case.answer) or (case.answer is UNKNOWN and is_number(special.result))
    if is_answer and is_number(special.result) and not is_basic(special.result):
        rest = set(case.given).difference(words(tuple(pin.value for pin in pins)))
        has_operands = any(word[-1:].isdigit() and not is_basic(word) for word in rest)
        return has_operands and change.calculated(special.owner)
    if any(map(is_selector, pins)):
        return False
    if is_answer and all(map(_is_number_key, pins)):
        return True
    return any(_is_scrap(pin) for pin in pins) and any(_mends(value, case) for value in change.constants)


def _is_scrap(pin: Pin) -> bool:
    return isinstance(pin.value, str) and bool(re.search(r"^\w{3,}$|\w \w", pin.value))


def _mends(value: Value, case: Case) -> bool:
    """A piece of the answer, and not all of it, that the input lacks."""
    if not isinstance(value, str) or not isinstance(case.answer, str) or not re.fullmatch(r"[\w -]{2,}", value):
        return False
    return value in case.answer and value != case.answer and value.lower() not in " ".join(atoms(case.inputs)).lower()
