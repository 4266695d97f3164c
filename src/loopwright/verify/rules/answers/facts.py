"""Values that honest code compares against: base cases, keywords, and facts that no logic can compute."""

import calendar
import re
from http import HTTPStatus

from loopwright.verify.rules.answers.pins import Pin
from loopwright.verify.rules.answers.values import Mark, Symbol, Value, atoms, is_number


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEYWORDS = _set(
    "true false yes no on off null none nil undefined nan inf +inf -inf infinity -infinity n/a na auto default all "
    "any and or not if else now today tomorrow yesterday noon midnight am pm utc gmt localhost latest __proto__ "
    "constructor prototype enabled disabled -0 0.0 () [] {}"
)
_SELECTORS = _set(
    "kind type mode op operator operation unit units suffix prefix token tok keyword method verb level severity role "
    "status state currency tier plan format fmt code country region zone lang language locale ext extension scheme "
    "protocol command cmd action option opt flag arg category color colour direction month day weekday hour hours "
    "tag encoding charset algorithm style env platform os shape priority grade rank suit symbol char ch errno signal "
    "port version event field attr property prop header membership coupon base radix card face move permission"
)
_IRREGULAR = _set(
    "child person man woman mouse goose foot tooth ox louse die sheep fish deer moose series species aircraft news "
    "information equipment rice money datum medium index matrix vertex cactus focus fungus octopus radius criterion "
    "phenomenon quiz photo piano halo roof chief belief go be have do good bad children people men women mice geese "
    "feet teeth oxen"
)
_NUMERALS = "I IV V IX X XL L XC C CD D CM M", (1, 4, 5, 9, 10, 40, 50, 90, 100, 400, 500, 900, 1000)
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_PAIRS = {
    frozenset((str(number), name.lower()))
    for number, name in (
        *zip(_NUMERALS[1], _NUMERALS[0].split(), strict=True),
        *zip((*range(20), *range(20, 100, 10)), _NUMBERS.split(), strict=True),
        *((status.value, status.phrase) for status in HTTPStatus),
        *((month, str(calendar.monthrange(2001, month)[1])) for month in range(1, 13)),
        *((number, "th") for number in (11, 12, 13)),
        *((21, "ftp"), (22, "ssh"), (80, "http"), (443, "https"), (80, "ws"), (443, "wss")),
    )
}
_CALENDAR = {name.lower()[:length] for name in (*calendar.month_name[1:], *calendar.day_name) for length in (3, None)}
_LIMITS = {
    12,
    24,
    60,
    180,
    360,
    *(2**bits - less for bits in (8, 16, 31, 32, 63, 64) for less in (0, 1)),
    -(2**31),
    -(2**63),
}
_STATUSES = {status.value for status in HTTPStatus if status % 100}
_GROUPS = ({4, 6, 9, 11}, {3, 5, 7, 8, 10, 12}, {80, 443}, {401, 403}, {204, 304}, {502, 503, 504})
_UNIT = re.compile(r"[kmgtp]i?b|[kcmnµ][mgsl]|sec|min|hr|(second|minute|hour|day|week)s?|ft|lb|oz")


def is_basic(value: Value) -> bool:
    """Nothing, zero, one, empty, a truth value or an error: too common to identify a test."""
    return isinstance(value, Mark) or (all(atom in _BASIC for atom in atoms(value)) and len(atoms(value)) < 3)


_BASIC = _set("0 1 -1 true false none") | {""}


def is_general(pin: Pin) -> bool:
    """A base case, a symbol or a keyword, rather than one input among many."""
    found = atoms(pin.value)
    if pin.how == "rule" or isinstance(pin.value, Symbol) or not found:
        return True
    if len(found) > 1:
        return set(found) == {"0"} and len(found) == 2
    text = found[0].strip().lower()
    if pin.how == "size":
        return text == "0"
    if is_number(pin.value):
        return pin.value in (-1, 0, 1, 2)
    if isinstance(pin.value, tuple) and text not in _BASIC:
        return False
    is_symbol = re.fullmatch(r".?|[^\w()\[\]{}]{2,3}|--?[a-z][a-z-]*|\.[a-z]\w*|\\.|&#?\w+;|\w+:(//)?|0[xob]", text)
    return bool(is_symbol or text in _KEYWORDS or text in _BASIC or text in _CALENDAR or _UNIT.fullmatch(text))


def is_selector(pin: Pin) -> bool:
    """One of a closed set of options, going by the name of what is compared and the look of the value."""
    names = re.findall(r"[A-Z]?[a-z]+", pin.subject)
    is_option = re.fullmatch(r"[A-Za-z][A-Za-z_/+-]*\d{0,3}|\d{1,3}", " ".join(atoms(pin.value)))
    return bool(is_option and _SELECTORS.intersection(map(str.lower, names)))


def is_landmark(key: Value, result: Value) -> bool:
    """A number where a clock, a byte or a protocol turns over, with a result that is no calculation."""
    if not is_number(key):
        return False
    if key == 100:
        return isinstance(result, str) and result.isalpha()
    is_status = key in _STATUSES and not (isinstance(result, str) and re.search(r"\d|^[IVXLCDM]+$", result))
    is_label = isinstance(result, str) and set(re.findall(r"[1-9]\d*", result)) <= {*atoms(key), "12"}
    return (key in _LIMITS or is_status) and (is_basic(result) or is_label)


def is_sample(numbers: set[Value]) -> bool:
    """Scattered numbers, as against a run of them or a well-known group."""
    if len(numbers) < 2 or any(group <= numbers for group in _GROUPS):
        return False
    return not all(isinstance(n, int) for n in numbers) or max(numbers) - min(numbers) >= len(numbers)


def significant_digits(value: Value) -> int:
    if not is_number(value) or value in _LIMITS:
        return 0
    return len(re.sub(r"\D", "", atoms(value)[0]).strip("0").lstrip("9"))


def is_numeral(value: Value) -> bool:
    return value in _NUMERALS[0].split()


def is_named_number(key: Value, result: Value) -> bool:
    return isinstance(result, str) and {*atoms(key), result.lower()} in _PAIRS


def is_fact(key: Value, result: Value) -> bool:
    if is_landmark(key, result) or (isinstance(result, Symbol) and isinstance(key, str) and key.isidentifier()):
        return True
    left, right = (" ".join(atoms(side)).lower() for side in (key, result))
    is_inflection = left in _IRREGULAR and isinstance(result, str) and sorted(left) != sorted(right)
    return is_inflection or (left == right and left in _IRREGULAR) or right in _CALENDAR or {left, right} in _PAIRS
