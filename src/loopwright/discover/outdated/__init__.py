"""Direct dependencies that have a newer release: one file an ecosystem, and an item for each size of bump."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from loopwright.core.records import Item
from loopwright.discover.outdated.base import Bump
from loopwright.discover.outdated.versions import SIZES


def is_ignored(name: str, patterns: Sequence[str], size: str = "") -> bool:
    """A pattern is `NAME`, or `NAME:SIZE` for one size of bump, with `*` for any text."""
    spellings = {name, name.replace("-", "_"), f"{name}:{size}" if size else name}
    return any(fnmatchcase(each.lower(), pattern.lower()) for each in spellings for pattern in patterns)


def items(bumps: Sequence[Bump], ignore: Sequence[str]) -> list[Item]:
    """The smallest first: a limit then leaves the risky ones waiting, and no merge undoes a larger one."""
    wanted = (bump for bump in bumps if not is_ignored(bump.name, ignore, bump.size))
    return [_item(bump) for bump in sorted(wanted, key=lambda bump: (SIZES.index(bump.size), bump.name))]


def _item(bump: Bump) -> Item:
    manifest = bump.manifests[0]
    fields = {
        "name": bump.name,
        "ecosystem": bump.ecosystem,
        "manager": bump.manager,
        "manifest": manifest,
        "current": bump.current,
        "latest": bump.latest,
        "bump": bump.size,
        "update": bump.update,
    }
    return Item(
        f"outdated:{manifest}:{bump.name}:{bump.size}",
        f"Bump {bump.name} to {bump.latest}" + f" in {manifest}" * ("/" in manifest),
        f"A {bump.size} bump from {bump.current}, in {', '.join(bump.manifests)}.",
        fields,
        version=bump.latest,  # a smaller bump that lands first does not make this one new work
    )
