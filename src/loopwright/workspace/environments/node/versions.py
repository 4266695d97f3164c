"""Notice a `node_modules` that is behind its manifests or its lockfile, as after a pull with no install."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopwright.workspace.environments.installed import Unmet
from loopwright.workspace.environments.node.manifests import dependencies, read_json, read_text, resolve, table

SIMPLE_RANGE = re.compile(r"(\^|~|>=|=?)(\d{1,99})\.(\d{1,99})\.(\d{1,99})")


def unmet(top: Path, packages: Sequence[Path]) -> Unmet:
    found = Unmet(wrong=list(_not_as_locked(top)))
    manifest = read_json(top / "package.json")
    forced = json.dumps([manifest.get(key) for key in ("overrides", "resolutions", "pnpm")])
    forced += read_text(top / "pnpm-workspace.yaml").partition("overrides:")[2]
    for package in packages:
        for name, spec in dependencies(package).items():
            if not (installed := resolve(package, name, top)):
                found.missing.append(name)
            elif name not in forced and not _satisfies(version := _version(installed), spec):
                found.wrong.append(f"{name} {version} (not {spec})")
    return found


def _version(package: Path) -> str:
    return str(read_json(package / "package.json").get("version"))


def _satisfies(version: str, spec: str) -> bool:
    """A range of any other form is left to the lockfile."""
    has, asked = SIMPLE_RANGE.match(version), SIMPLE_RANGE.fullmatch(spec)
    if not has or not asked:
        return True
    actual, least = ([int(number) for number in each.groups()[1:]] for each in (has, asked))
    fixed = {">=": 0, "~": 2, "^": 1 if least[0] else 2 if least[1] else 3}.get(asked[1], 3)
    return actual >= least and actual[:fixed] == least[:fixed]


def _not_as_locked(top: Path) -> Iterator[str]:
    """Hold each manager's record of what it installed against its lockfile."""
    modules = top / "node_modules"
    if lock := read_text(top / "pnpm-lock.yaml"):
        # Direct dependencies with their versions, and then every package.
        entries = re.compile(r"(?m)^ +(\S+:\n +specifier: .*\n +version: .*)|^  (\S+@\S+):$")
        installed = set(entries.findall(read_text(modules / ".pnpm/lock.yaml")))
        yield from sorted("".join(entry) for entry in installed - set(entries.findall(lock)))
    elif lock := read_text(top / "yarn.lock"):
        classic = table(read_json(modules / ".yarn-integrity"), "lockfileEntries").values()
        berry = re.findall(r'(?m)^"(\S+@npm:[^"]+)":$', read_text(modules / ".yarn-state.yml"))
        locked = set(re.findall(r'(?m)^  resol(?:ved|ution:) "?([^"\r\n]+)', lock))
        yield from (str(entry) for entry in (*classic, *berry) if entry and entry not in locked)
    else:
        npm = read_json(top / "npm-shrinkwrap.json") or read_json(top / "package-lock.json")
        for path, entry in table(npm, "packages").items():
            version = entry.get("version") if isinstance(entry, dict) and "node_modules/" in path else None
            if version and (top / path).is_dir() and _version(top / path) != version:
                yield f"{path} (not {version})"
