"""`discover: red`: the checks on the base, as at most one item."""

import hashlib

from loopwright.core.home import run_folder
from loopwright.core.loop import Loop
from loopwright.core.records import Item
from loopwright.core.text import clip, one_line, some
from loopwright.engine.watcher import Watcher
from loopwright.verify import baseline
from loopwright.verify.digest import digest, signature
from loopwright.workspace import isolation
from loopwright.workspace.bench import GATE, Bench, Site
from loopwright.workspace.pool import take_slot
from loopwright.workspace.repo import Repo


def measure(repo: Repo, loop: Loop, base: str, run: str, watcher: Watcher) -> baseline.Baseline:
    isolation.require_support(loop.sandbox, repo)
    watcher.say("phase", f"{loop.name}: running the checks on {base[:8]}")
    folder = run_folder(run)
    with take_slot(repo) as slot:
        site = Site(slot, loop, base, lambda: loop.limits.time, watcher.stop.is_set, lambda t: watcher.say("note", t))
        with site.services(folder / "services"):
            return baseline.measure(Bench(site, GATE), folder / "checks", must_fix=True)


def items(key: str, measured: baseline.Baseline) -> list[Item]:
    """It is the same item, not to be paid for again, for as long as the same tests fail."""
    if not (red := measured.to_fix):
        return []
    tests = sorted(test for result in red for test in result.failed_tests)
    causes = [(result.check.command, sorted(result.failed_tests) or signature(result)) for result in red]
    title = one_line(f"Make {some(tests, 2) or some([str(result.check) for result in red], 2)} pass")
    version = hashlib.sha256(ascii(causes).encode()).hexdigest()[:16]
    return [Item(key, title, clip("\n\n".join(map(digest, red)), 6000), version=version)]
