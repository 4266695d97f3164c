"""Put one candidate through the gates, cheapest first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loopwright.core.records import Evidence, Gate
from loopwright.core.text import count, plain, some
from loopwright.verify import exam, policy
from loopwright.verify.baseline import Baseline
from loopwright.verify.checks import Result, run_check
from loopwright.verify.compare import compare
from loopwright.verify.digest import digest, signature
from loopwright.workspace.bench import Bench
from loopwright.workspace.environments.base import InstallError

NO_CHANGE = "no change was made: the checks are still red"


@dataclass
class Sitting:
    """All the checks on one tree."""

    gates: list[Gate] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    culprit: Result | None = None

    @property
    def refused(self) -> bool:
        return any(gate.result == "failed" for gate in self.gates)


class Judge:
    def __init__(self, bench: Bench, baseline: Baseline, logs: Path) -> None:
        self.bench, self.baseline, self.logs = bench, baseline, logs
        self.repo, self.loop, self.base = bench.repo, bench.site.loop, bench.site.base

    def __call__(self, tree: str) -> Evidence:
        changes = self.repo.changes(self.base, tree)
        if not changes:
            return self._still_red(tree, [Gate("policy", "failed", NO_CHANGE)], restart=tree)
        if found := policy.violations(self.repo, changes, self.loop.deny):
            undone = {change.path: change.old for v in found if v.undo for change in v.changes}
            refusal = Gate("policy", "failed", plain(some([v.detail for v in found], 10)))
            feedback = f"The runner took back: {some(list(undone))}." if undone else ""
            return Evidence(tree, [refusal], feedback, refusal.detail, self.repo.edited(tree, undone))
        gates = [Gate("policy", "passed", f"{count(len(changes), 'file')} changed; no denied path or secret")]
        return self._examine(tree, gates, exam.inspect(self.repo, changes, self.baseline, self.loop.may_edit))

    def _examine(self, whole: str, gates: list[Gate], edits: exam.Exam) -> Evidence:
        deliverable = self._without(whole, edits.changed)
        originals = self._without(deliverable, edits.added)
        if edits.allowed:
            gates.append(Gate("exam", "notice", plain(f"may_edit allows the change to {some(edits.allowed)}")))
        # Additions sit out first, so that they cannot stand in for the originals or prop them up.
        unchanged = not self.repo.changes(self.base, originals)
        sitting = self._as_base() if unchanged else self._sit(originals, "source")
        if sitting.refused and whole != originals:
            return self._green_only_whole(whole, gates, edits, sitting, restart=deliverable)
        if not sitting.refused and deliverable != originals:
            sitting = self._sit(deliverable, "added")
        gates.append(_exam_gate(edits))
        return _evidence(deliverable, gates, sitting)

    def _green_only_whole(
        self, whole: str, gates: list[Gate], edits: exam.Exam, original: Sitting, restart: str
    ) -> Evidence:
        """The original exam says no. See whether it is the exam change that turns the checks green."""
        touched = plain(some([edit.detail for edit in edits.changed or edits.added]))
        results = self._sit(whole, "whole").results
        if not results or not all(result.is_green or self.baseline.tolerates(result) for result in results):
            return _evidence(restart, [*gates, _exam_gate(edits)], original)
        detail = f"green only with its change to the exam ({touched}): the original tests must pass unchanged"
        evidence = _evidence(restart, [*gates, Gate("exam", "failed", detail)], original)
        green = [Gate("checks", "passed", f"{r.check} exited 0 with the changed exam") for r in results if r.is_green]
        evidence.approvable = Evidence(whole, [*gates, Gate("exam", "held", detail), *green], restart=whole)
        return evidence

    def _without(self, tree: str, edits: Sequence[exam.Edit]) -> str:
        return self.repo.edited(tree, {edit.path: edit.original for edit in edits})

    def _sit(self, tree: str, name: str) -> Sitting:
        try:
            self.bench.load(tree)
        except InstallError as error:
            return Sitting([Gate("checks", "failed", f"its dependencies cannot be installed: {error.message.strip()}")])
        sitting = Sitting()
        if behind := self.bench.rewritten:
            sitting.gates.append(Gate("checks", "notice", plain(f"installing would rewrite {some(behind)}")))
        for number, before in enumerate(self.baseline.results, 1):
            result = run_check(self.bench, before.check, self.logs / f"{name}-{number}")
            sitting.results.append(result)
            sitting.gates.append(compare(self.baseline, before, result))
            if sitting.gates[-1].result == "failed":
                sitting.culprit = sitting.culprit or result
                if not result.is_green:
                    break
        return sitting

    def _as_base(self) -> Sitting:
        red = self.baseline.to_fix[0]
        return Sitting([compare(self.baseline, red, red)], [red], red)

    def _still_red(self, tree: str, gates: list[Gate], restart: str) -> Evidence:
        red = self.baseline.to_fix
        return Evidence(tree, gates, "\n\n".join(map(digest, red)), signature(red[0]), restart)


def _exam_gate(edits: exam.Exam) -> Gate:
    if edits.changed:
        listed = some([edit.detail for edit in edits.changed])
        return Gate("exam", "notice", plain(f"set aside, and kept with the attempt: {listed}"))
    added = f"; added: {some([edit.path for edit in edits.added])}" if edits.added else ""
    return Gate("exam", "passed", plain(f"the original tests and check settings are unchanged{added}"))


def _evidence(tree: str, gates: list[Gate], sitting: Sitting) -> Evidence:
    evidence = Evidence(tree, [*gates, *sitting.gates], restart=tree)
    if sitting.culprit and not sitting.culprit.is_green:
        evidence.feedback, evidence.signature = digest(sitting.culprit), signature(sitting.culprit)
    elif evidence.refusal:
        evidence.signature = evidence.refusal.detail
    return evidence
