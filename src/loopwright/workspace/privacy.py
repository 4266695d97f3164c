"""Text that leaves the machine names none of its folders, and holds no secret."""

import re
from collections.abc import Callable
from pathlib import Path

from loopwright.core.home import state_home
from loopwright.core.redact import redact
from loopwright.workspace.repo import Repo


def scrubber(repo: Repo) -> Callable[[str], str]:
    """Scrubbing what is already scrubbed changes nothing."""
    places = {repo.root: "<checkout>", repo.state: "<work>", state_home(): "<state>", Path.home(): "~"}
    names = {str(path): name for path, name in places.items() if path != path.parent}
    paths = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.>~-])(?:{paths})(?![\w-])")
    return lambda text: pattern.sub(lambda found: names[found[0]], redact(text))
