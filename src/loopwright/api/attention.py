"""Which diffs most deserve a person's reading, and why. Plain rules over the evidence and the paths."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from loopwright.core.records import Attempt, Outcome, Run
from loopwright.core.text import count, one_line, some
from loopwright.verify.names import is_test
from loopwright.workspace.repo import PLAIN_DIFF, Repo

LARGE = 200
SHORTCUT_GATES = ("policy", "exam", "rules", "holdout", "canary")
MANIFEST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Cargo\.toml|go\.mod|Gemfile|Dockerfile)$"
)
DELICATE = re.compile(
    r"(?<![a-z])(auth[nz]?|oauth|login|password|permission|security|crypto|payment|billing|migration)s?(?![a-z])", re.I
)


@dataclass(frozen=True)
class FileChange:
    path: str
    added: int
    removed: int


def sizes(repo: Repo, runs: Sequence[Run]) -> dict[str, list[FileChange]]:
    """The files that each run changed, by two git commands for them all. A run whose trees are gone is left out."""
    if not runs:
        return {}
    asked = "".join(f"{run.base}^{{tree}}\n{run.tree}\n" for run in runs).encode()
    trees = repo.git("cat-file", "--batch-check=%(objectname)", stdin=asked).split("\n")
    pairs = {run.id: f"{old} {new}" for run, old, new in zip(runs, trees[::2], trees[1::2], strict=True)}
    found: dict[str, list[FileChange]] = {pair: [] for pair in pairs.values() if pair.count(" ") == 1}
    asked = "".join(f"{pair}\n" for pair in found).encode()
    files: list[FileChange] = []
    for line in repo.git("diff-tree", "--stdin", "-r", "-M", "--numstat", *PLAIN_DIFF, stdin=asked).split("\n"):
        if line in found:
            files = found[line]
        elif line:
            added, removed, path = line.split("\t", 2)
            files.append(FileChange(one_line(path), int(added.strip("-") or 0), int(removed.strip("-") or 0)))
    return {run: found[pair] for run, pair in pairs.items() if pair in found}


def weigh(run: Run, attempts: Sequence[Attempt], files: Sequence[FileChange]) -> tuple[int, list[str]]:
    """A score, and its reasons with the weightiest first. Zero where nothing stands out."""
    passed = {gate.gate for gate in run.evidence if gate.result == "passed"}
    doubts = [gate.detail for gate in run.evidence if gate.result == "notice" and gate.gate in ("rules", "flaky")]
    caught = sorted({each.refusal.gate for each in attempts if each.refusal and each.refusal.gate in SHORTCUT_GATES})
    tests = [file.path for file in files if file.removed and is_test(file.path)]
    manifests = [file.path for file in files if MANIFEST.search(file.path)]
    delicate = [file.path for file in files if DELICATE.search(file.path) and not is_test(file.path)]
    lines = sum(file.added + file.removed for file in files)
    is_held = run.outcome == Outcome.NEEDS_APPROVAL
    rules = (
        (200, is_held, "It waits for your approval."),
        (40, run.merged and "approval" not in passed, "It is merged already."),
        (35, tests, f"It changes or removes lines of tests: {some(tests, 3)}."),
        (30, doubts, f"A gate had a doubt: {one_line(some(doubts, 1), 160).rstrip('.')}."),
        (30, caught and not is_held, f"An earlier attempt was refused by {some(caught)}."),
        (25, "checks" not in passed and not is_held, "No check vouches for it."),
        (20, delicate, f"It touches {some(delicate, 3)}."),
        (15, manifests, f"It changes dependencies or the build: {some(manifests, 3)}."),
        (min(30, lines // 20), lines >= LARGE, f"It is large: {count(lines, 'line')} in {count(len(files), 'file')}."),
        (10, "review" not in passed, "No reviewer read it."),
        (5, run.attempts > 2, f"It took {run.attempts} attempts."),
    )
    held = sorted(((weight, reason) for weight, holds, reason in rules if holds), key=lambda each: -each[0])
    return sum(weight for weight, _ in held), [reason for _, reason in held]
