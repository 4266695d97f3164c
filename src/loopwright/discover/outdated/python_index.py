"""Ask pip or uv, with the user's own settings, which releases there are. Both leave out yanked ones."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from loopwright.discover.outdated import base, versions
from loopwright.discover.outdated.base import Survey


class Undated(Exception):
    """The index gives no upload times, or this pip cannot ask for them."""


@dataclass(frozen=True)
class Question:
    name: str
    current: Version | None
    range: SpecifierSet
    """What decides the current release, where nothing pins it."""
    indexes: tuple[str, ...]
    python: str
    """The oldest that the project supports, if it says so."""
    before: str = ""
    """Only the releases that were uploaded by this time."""

    @property
    def options(self) -> list[str]:
        flags = ["--index-url", *["--extra-index-url"] * len(self.indexes)]
        given = [f"{flag}={index}" for flag, index in zip(flags, self.indexes, strict=False) if index]
        return given + [f"--python-version={self.python}"] * bool(self.python)


def with_pip(survey: Survey, folder: str, python: Path, question: Question) -> list[Version]:
    asked = [str(python), "-m", "pip", "--disable-pip-version-check", "index", "versions", "--pre"]
    asked += [f"--uploaded-prior-to={question.before}"] * bool(question.before)
    said = survey.run([*asked, "--no-input", *question.options, question.name], folder)
    if question.before and re.search("no such option|does not provide upload-time", said.err):
        raise Undated
    if question.before and "No matching distribution" in said.err:
        return []
    listed = re.search(r"(?m)^Available versions: (.*)", said.out)
    # With one of several indexes down, pip lists what the others have.
    if said.code or not listed or re.search(r"Retry\(total=0|Could not fetch URL", said.err + said.out):
        raise base.unreadable(question.name, said)
    return [Version(each) for each in listed[1].split(", ") if re.fullmatch(r"[\d.!]+(\.post\d+)?", each)]


def with_uv(survey: Survey, folder: str, python: Path, question: Question) -> list[Version]:
    """uv lists no releases, but resolves to the newest below a bound. Those are all that a bump can go to."""

    def newest(bound: object, otherwise: Version | None = None) -> Version:
        with tempfile.NamedTemporaryFile("w", dir=survey.top / folder, suffix=".in") as file:
            file.write(f"{question.name}{bound}\n")
            file.flush()
            plain = ("--no-deps", "--no-header", "--no-annotate", "--resolution=highest")
            asked = ["uv", "pip", "compile", *plain, f"--python={python}", *question.options, file.name]
            said = survey.run(asked + [f"--exclude-newer={question.before}"] * bool(question.before), folder)
        if said.code and question.before and "is missing an upload date" in said.err:
            raise Undated
        if otherwise and "No solution found" in said.err:  # all below the bound are yanked, or pre-releases
            return otherwise
        if said.code or not (pin := re.search(r"(?m)^[\w.-]+==([\w.!+]+)", said.out)):
            raise base.unreadable(question.name, said)
        return Version(pin[1])

    found = [newest("", otherwise=question.current if question.before else None)]
    if not question.current and found[0] in question.range:
        return found
    current = question.current or newest(question.range)
    for bound in (versions.breaking(current), Version(f"{current.epoch}!{current.major}.{current.minor + 1}")):
        if found[-1] >= bound:
            found.append(newest(f"<{bound}", otherwise=current))
    return [*found, current]
