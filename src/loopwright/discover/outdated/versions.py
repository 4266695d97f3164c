"""How large a bump is, and what a range admits. npm's versions are compared in Python's form."""

import re
from collections.abc import Iterable

from packaging.specifiers import SpecifierSet
from packaging.version import Version

SIZES = ("patch", "minor", "major")
LONGEST_RANGE = 1000
SEMVER = re.compile(r"(\d+\.\d+\.\d+)(-[\w.-]+)?(\+[\w.-]+)?", re.ASCII)
COMPARATOR = re.compile(r"(\^|~=?|[<>]=?|[=!]=|=?) *v?(\d+(?:\.\d+)*)?(\.?[*xX](?:\.[*xX])?)?([-+a-w.][\w.+-]*)?[ ,]*")


def semver(text: str) -> Version | None:
    """All of a version's pre-releases count as one, just below it."""
    found = SEMVER.fullmatch(text)
    return Version(found[1] + ".dev0" * bool(found[2])) if found else None


def size(old: Version, new: Version) -> str:
    """The first number that is not zero is the one that breaks. A pre-release promises nothing."""
    if old.is_prerelease or old.epoch != new.epoch or new >= breaking(old):
        return "major"
    return "patch" if old.minor == new.minor else "minor"


def breaking(version: Version) -> Version:
    """The first release that may break users of this one."""
    numbers = [version.major, version.minor, version.micro]
    return Version(f"{version.epoch}!{_next(numbers[: _significant(numbers)])}")


def newest_of_each_size(current: Version, releases: Iterable[Version]) -> dict[str, Version]:
    newer = sorted(release for release in releases if release > current and not release.is_prerelease)
    return {size(current, release): release for release in newer}


def admitted(text: str) -> list[SpecifierSet] | None:
    """A range of npm or Poetry, as alternatives. None for anything else, such as a tag, a path or an address."""
    if len(text) > LONGEST_RANGE:
        return None
    alternatives = []
    for part in re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", text).split("||"):
        if COMPARATOR.sub("", part.strip()) or re.match(r" *[-+a-w.]", part):
            return None
        found = (_clause(*each) for each in COMPARATOR.findall(part) if each[1])
        alternatives.append(SpecifierSet(",".join(found)))
    return alternatives


def admits(alternatives: Iterable[SpecifierSet], version: Version) -> bool:
    return any(each.contains(version, prereleases=True) for each in alternatives)


def _clause(operator: str, number: str, wildcard: str, suffix: str) -> str:
    numbers = [int(each) for each in number.split(".")]
    least = number + ".dev0" * bool(suffix and "post" not in suffix and suffix[0] != "+")
    if operator in ("^", "~"):
        return f">={least},<{_next(numbers[: _significant(numbers) if operator == '^' else 2])}"
    if operator in ("", "=", "=="):
        return f"=={number}.*" if wildcard or (len(numbers) < 3 and operator != "==") else f"=={least}"
    if operator == "!=":
        return f"!={number}" + ".*" * bool(wildcard)
    return f"{operator}{least}" if operator != "~=" or len(numbers) > 1 else f">={least}"


def _significant(numbers: list[int]) -> int:
    return next((place for place, number in enumerate(numbers, 1) if number), len(numbers))


def _next(numbers: list[int]) -> str:
    return ".".join(map(str, [*numbers[:-1], numbers[-1] + 1]))
