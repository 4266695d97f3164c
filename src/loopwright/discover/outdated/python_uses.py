"""Where a Python project names its direct dependencies, and how each such place is rewritten."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import VERSION_PATTERN, Version

from loopwright.discover.outdated import base, versions
from loopwright.discover.outdated.base import BLANK
from loopwright.workspace.environments.python import requirements
from loopwright.workspace.environments.python.requirements import lookup

PARTS = re.compile(r"([\w.-]+\s*(?:\[[^]]*\])?\s*\(?)([^;)]*)")


@dataclass(frozen=True)
class Use:
    manifest: str
    name: str
    written: str
    """What stands before the range: the name as it is spelled, with its extras."""
    range: str
    admitted: Sequence[SpecifierSet]
    is_poetry: bool = False
    is_optional: bool = False
    """A plain sync of the lockfile leaves it out."""
    has_marker: bool = False
    source: str = ""

    @property
    def pin(self) -> Version | None:
        found = re.fullmatch(rf"={{0,3}}\s*({VERSION_PATTERN})", self.range, re.VERBOSE | re.IGNORECASE)
        return Version(found[1]) if found else None

    def moved_to(self, version: Version) -> str:
        """A range that must change starts at this version, so that the checks cannot meet an older one."""
        if versions.admits(self.admitted, version):
            return self.range
        if simple := re.fullmatch(r"(={0,3} *|\^|~(?!=))\d[\w.!+]*", self.range):
            return f"{simple[1]}{version}"
        if re.fullmatch(r"~= *\d+\.\d+\.\d+|(==)? *\d+\.\d+\.\*", self.range) and len(version.release) == 3:
            return f"~={version}"
        return f">={version},<{versions.breaking(version)}"

    def edit(self, wanted: str, earlier: Sequence[str]) -> str:
        """A `sed` script. `earlier` holds what smaller bumps, which may land first, would have written."""
        name, ranges = base.literal(self.written), dict.fromkeys([self.range, *earlier])
        old = "({})".format("|".join(base.literal(each) for each in ranges if each)) + "?" * (not self.range)
        if self.is_poetry:
            key = f"""^{BLANK}["']?{name}["']?{BLANK}={BLANK}([{{].*version{BLANK}={BLANK})?"""
            return f"""s/({key}["']){old}(["'])/\\1{wanted}\\4/"""
        start = """["']""" if self.manifest.endswith(".toml") else f"^{BLANK}"
        return f"""s/({start}{name}){old if any(ranges) else "()"}({BLANK}([;#)"']|$))/\\1{wanted}\\3/"""


def in_list(path: str, text: str, python: str) -> Iterator[Use]:
    for line in text.splitlines():
        yield from _standard(path, re.sub(r"(^|\s)#.*|\s--hash\S+|\\$", "", line).strip(), python)


def in_pyproject(path: str, document: dict[str, Any], python: str) -> Iterator[Use]:
    usual = [lookup(document, key) for key in ("project.dependencies", "tool.uv.dev-dependencies")]
    groups = dict(_table(document, "dependency-groups"))
    usual.append(groups.pop("dev", None))
    optional = [*groups.values(), *_table(document, "project.optional-dependencies").values()]
    for lines, is_optional in [*((each, False) for each in usual), *((each, True) for each in optional)]:
        for line in lines if isinstance(lines, list) else ():
            yield from _standard(path, line, python, is_optional) if isinstance(line, str) else ()
    for key in ("dependencies", "dev-dependencies"):
        yield from _poetry(path, _table(document, f"tool.poetry.{key}"), False)
    for group in _table(document, "tool.poetry.group").values():
        yield from _poetry(path, _table(group, "dependencies"), bool(lookup(group, "optional")))


def source_of(use: Use, documents: Sequence[dict[str, Any]]) -> list[str] | None:
    """The indexes that a pyproject.toml names for it. None if it comes from a path, an address or a repository."""
    for document in documents:
        tables = _table(document, "tool.uv.sources") | _table(document, "tool.poetry.dependencies")
        rule = next((rule for name, rule in tables.items() if canonicalize_name(name) == use.name), None)
        rule = {} if rule is None or isinstance(rule, str) else rule
        if not isinstance(rule, dict) or rule.keys() & {"git", "path", "url", "workspace"}:
            return None
        of_poetry = lookup(document, "tool.poetry.source") or []
        if named := use.source or rule.get("index") or rule.get("source"):
            indexes = [*of_poetry, *(lookup(document, "tool.uv.index") or [])]
            return [each["url"] for each in indexes if each.get("name") == named and "url" in each]
        primary = [each for each in of_poetry if each.get("priority", "primary") in ("primary", "default")]
        supplemental = [each for each in of_poetry if each.get("priority") == "supplemental"]
        if urls := [each.get("url", "") for each in (primary or [{}] * bool(supplemental)) + supplemental]:
            return sorted(urls, key=bool)  # one with no address is the installer's usual index, and comes first
    return []


def _standard(path: str, line: str, python: str, is_optional: bool = False) -> Iterator[Use]:
    """Nothing for a line that does not apply here, since no check could judge its bump."""
    for wish in requirements.parse([line], python):
        if not wish.url and (parts := PARTS.match(line.strip())):
            written, wanted = parts[1] if parts[2].strip() else parts[1].strip(), parts[2].strip()
            yield Use(path, wish.name, written, wanted, [wish.specifier], False, is_optional, bool(wish.marker))


def _poetry(path: str, listed: dict[str, Any], is_optional: bool) -> Iterator[Use]:
    for name, rule in listed.items():
        about = rule if isinstance(rule, dict) else {"version": rule}
        wanted = about.get("version")
        if name == "python" or not isinstance(wanted, str) or not re.fullmatch(r"\w[\w.-]*", name):
            continue
        # Poetry reads a bare `1.2` as that version, and npm as any 1.2.x.
        if (admitted := versions.admitted(re.sub(r"^(?=\d)", "==", wanted))) is not None:
            has_marker = bool(about.keys() & {"python", "markers", "platform"})
            may_lack = is_optional or has_marker or bool(about.get("optional"))
            yield Use(
                path,
                canonicalize_name(name),
                name,
                wanted,
                admitted,
                True,
                may_lack,
                has_marker,
                about.get("source", ""),
            )


def _table(document: Any, dotted: str) -> dict[str, Any]:
    found = lookup(document, dotted)
    return found if isinstance(found, dict) else {}


def edits(uses: Sequence[Use], wanted: Sequence[str], earlier: Sequence[Version], folder: str) -> list[str]:
    """Shell commands, to be run in `folder`, that give each use its range."""
    scripts: dict[str, dict[str, None]] = {}
    for use, new in zip(uses, wanted, strict=True):
        if new:
            script = use.edit(new, [use.moved_to(each) for each in earlier])
            scripts.setdefault(os.path.relpath(use.manifest, folder or "."), {})[script] = None
    return [base.sed(path, *listed) for path, listed in scripts.items()]
