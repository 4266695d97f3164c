"""The tracked files in which to look for checks."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from loopwright.workspace.environments.base import contents

# A manifest in one of these is a fixture, an example or someone else's code.
ASIDE = re.compile(
    r"(^|/)(\.[^/]+|node_modules|site-packages|vendor|third_party|tests?|__tests__|testdata|(__)?fixtures(__)?"
    r"|examples?|samples?|templates?|docs?|bench(es|marks?)?|fuzz)(/|$)"
)


class Survey:
    def __init__(self, checkout: Path, tracked: Collection[str], top: str) -> None:
        self.checkout, self.tracked, self.top = checkout, tracked, top
        self.paths = [path for path in tracked if not top or path.startswith(f"{top}/")]

    @staticmethod
    def is_aside(folder: str) -> bool:
        return bool(ASIDE.search(folder))

    def folders_with(self, *names: str) -> list[str]:
        """The shallowest first."""
        found = {os.path.dirname(p) for p in self.paths if p.endswith(names) and os.path.basename(p) in names}
        return sorted((f for f in found if not self.is_aside(f[len(self.top) :])), key=lambda f: (len(f), f))

    def first(self, folder: str, *names: str) -> str | None:
        return next((path for name in names if (path := os.path.join(folder, name)) in self.tracked), None)

    def text(self, path: str | None) -> str:
        return contents(self.checkout / path).decode("utf-8-sig", errors="replace") if path else ""
