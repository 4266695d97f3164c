"""Put one candidate through the gates, cheapest first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from loopwright.core.records import Evidence, Gate
from loopwright.core.text import count, plain, some
from loopwright.verify import exam, further, policy, source
from loopwright.verify.baseline import Baseline, WholeBaseNeededError
from loopwright.verify.digest import digest, signature
from loopwright.verify.sitting import Sitter, Sitting
from loopwright.workspace.bench import Bench

SUSPICION = "suspicion: "
NO_SHORTCUT = Gate("rules", "passed", "no shortcut was found in the added code")
UNCHANGED_EXAM = "the original tests must pass unchanged, or a person must allow it"


class Judge:
    def __init__(
        self,
        bench: Bench,
        baseline: Baseline,
        logs: Path,
        failed_last: Sequence[Sequence[str]] = (),
        by_a_person: bool = False,
    ) -> None:
        self.bench, self.baseline, self.logs, self.by_a_person = bench, baseline, logs, by_a_person
        self.repo, self.loop, self.base = bench.repo, bench.site.loop, bench.site.base
        self.sitter = Sitter(bench, baseline, logs, failed_last)

    def __call__(self, tree: str) -> Evidence:
        changes = self.repo.changes(self.base, tree)
        if not changes:
            as_base = self.sitter.as_base() if self.baseline.must_fix else Sitting()
            return self._refused(tree, [Gate("policy", "failed", "no change was made")], as_base)
        found = policy.violations(self.repo, changes, self.loop.deny)
        noticed = [violation for violation in found if self.by_a_person and violation.is_a_persons_right]
        if found := [violation for violation in found if violation not in noticed]:
            undone = {change.path: change.old for v in found if v.undo for change in v.changes}
            refusal = Gate("policy", "failed", plain(some([v.detail for v in found], 10)))
            feedback = f"The runner took back: {some(list(undone))}." if undone else ""
            return Evidence(tree, [refusal], feedback, refusal.detail, self.repo.edited(tree, undone))
        gates = [Gate("policy", "passed", f"{count(len(changes), 'file')} changed; no denied path or secret")]
        if listed := [change.path for violation in noticed for change in violation.changes]:
            gates.append(Gate("policy", "notice", plain(f"changes that no agent may make: {some(listed, 10)}")))
        if marked := policy.conflict_markers(self.repo, changes):
            refusal = Gate("policy", "failed", plain(f"{some(marked)} holds conflict markers: resolve them"))
            return Evidence(tree, [refusal], "", refusal.detail, tree)
        edits = exam.inspect(self.repo, self.base, changes, self.baseline, self.loop.may_edit)
        if self.baseline.not_reached and (edits.changed or edits.allowed or edits.lint_is_red):
            raise WholeBaseNeededError
        findings = source.findings(self.repo, self.base, edits, self.baseline, list(self.bench.site.held.tracked))
        if sure := [str(finding) for finding in findings if finding.is_sure]:
            refusal = Gate("rules", "failed", plain("; ".join(sure[:5])))
            return Evidence(tree, [*gates, refusal], "", refusal.detail, self._without(tree, edits.changed))
        if edits.allowed:
            self.sitter.editable = edits.allowed
            gates.append(Gate("exam", "notice", plain(f"may_edit allows the change to {some(edits.allowed)}")))
        return self._examine(tree, gates, edits, [plain(str(finding)) for finding in findings])

    def _examine(self, whole: str, gates: list[Gate], edits: exam.Exam, suspicions: list[str]) -> Evidence:
        must_fix = self.baseline.must_fix
        # The cure for a flake often lies in the test, and one green run without it would show nothing.
        mends_flake = bool(must_fix and self.baseline.flakes and edits.changed)
        stripped = self._without(whole, edits.changed)
        # Additions sit out first, so that they cannot stand in for the originals or prop them up.
        originals = self._without(stripped, edits.added)
        is_base = mends_flake or not self.repo.changes(self.base, originals)
        # Coverage may rest on the additions, as long as they are then checked under the original threshold.
        partial = originals not in (stripped, whole) and (not edits.changed or (must_fix and not mends_flake))
        original = self.sitter.as_base(partial) if is_base else self.sitter.sit(originals, "source", partial=partial)
        tree = stripped if must_fix and not original.refused else whole
        changed = edits.changed if tree == whole else []
        final = original if tree == originals else self.sitter.sit(tree, "whole", changed=bool(changed))
        if final.refused and must_fix and not mends_flake:
            return self._refused(stripped, [*gates, _exam_gate(edits)], original if original.refused else final)
        if final.refused:
            return self._refused(whole, gates, final)

        touched = plain(some([edit.detail for edit in changed or edits.added]))
        leans_on_exam = original.refused or _is_greener(final, original)
        if leans_on_exam:
            gates.append(Gate("exam", "held", f"green only with its change to the exam ({touched}): {UNCHANGED_EXAM}"))
        elif changed:
            gates.append(self._doubt("exam", f"the original exam passes, but it is changed too: {touched}"))
        else:
            gates.append(_exam_gate(edits))
        bench, baseline, logs = self.bench, self.baseline, self.logs
        # A changed exam may no longer run the canary at all, so it sits with the original one.
        with_canary = (originals, original) if changed else (tree, final)
        later = chain(
            _some_evidence(final),
            () if changed and leans_on_exam else further.canaries(bench, baseline, *with_canary, logs),
            [self._doubt("rules", "; ".join(suspicions[:10])) if suspicions else NO_SHORTCUT],
            further.holdout(bench, baseline, tree, logs),
            further.new_tests(bench, tree, edits.added, original, final, logs),
        )
        evidence = _until_refused(tree, chain(gates, final.gates, later))
        evidence.is_still_red = not all(result.is_green for result in final.results)
        evidence.leans_on_exam = leans_on_exam
        if not (leans_on_exam and must_fix and not mends_flake):
            return evidence
        refusal = [replace(gate, result="failed") if gate.result == "held" else gate for gate in gates]
        return replace(self._refused(stripped, refusal, original), approvable=None if evidence.refusal else evidence)

    def _doubt(self, gate: str, detail: str) -> Gate:
        """A suspicion is for a reviewer. With none, it is for a person."""
        return Gate(gate, "notice" if self.loop.reviewers else "held", f"{SUSPICION}{detail}")

    def _without(self, tree: str, edits: Sequence[exam.Edit]) -> str:
        return self.repo.edited(tree, {edit.path: edit.original for edit in edits})

    def _refused(self, tree: str, gates: list[Gate], sitting: Sitting) -> Evidence:
        evidence = Evidence(tree, [*gates, *sitting.gates], restart=tree)
        culprit = sitting.culprit
        if culprit and not culprit.is_green:
            evidence.feedback, evidence.signature = digest(culprit), signature(culprit)
            failed = [test for test in culprit.failed_tests if "::" in test]
            evidence.failing = [failed if before.check == culprit.check else [] for before in self.baseline.results]
        elif evidence.refusal:
            evidence.signature = evidence.refusal.detail
        return evidence


def _until_refused(tree: str, gates: Iterable[Gate]) -> Evidence:
    """Gates run as they are asked for, so none runs after a refusal."""
    evidence = Evidence(tree, restart=tree)
    for gate in gates:
        evidence.gates.append(gate)
        if gate.result == "failed":
            evidence.signature = gate.detail
            break
    return evidence


def judge_together(bench: Bench, baseline: Baseline, tree: str, logs: Path) -> Evidence:
    """For a merge of changes that have each passed every gate: all that is new is whether they work as one."""
    sitting = Sitter(bench, baseline, logs).sit(tree, "together", changed=True)
    gates = sitting.gates if sitting.refused else [*sitting.gates, *further.holdout(bench, baseline, tree, logs)]
    culprit = sitting.culprit
    return Evidence(tree, gates, digest(culprit) if culprit and not culprit.is_green else "", restart=tree)


def _exam_gate(edits: exam.Exam) -> Gate:
    if edits.changed:
        listed = some([edit.detail for edit in edits.changed])
        return Gate("exam", "notice", plain(f"set aside, and kept with the attempt: {listed}"))
    added = f"; added: {some([edit.path for edit in edits.added])}" if edits.added else ""
    which = "other" if edits.allowed else "original"
    return Gate("exam", "passed", plain(f"the {which} tests and check settings are unchanged{added}"))


def _is_greener(final: Sitting, original: Sitting) -> bool:
    """On a red base, a failure that is put up with must not vanish through the exam either."""
    return any(
        set(old.failed_tests) - set(new.failed_tests) or (new.is_green and not old.is_green and not old.check.lint)
        for old, new in zip(original.results, final.results, strict=True)
        if not old.report or old.report.tests
    )


def _some_evidence(sitting: Sitting) -> list[Gate]:
    if not sitting.results:
        return [Gate("checks", "not_applicable", "there are no checks: it is judged by its reviewers alone")]
    if any(gate.result in ("passed", "held") for gate in sitting.gates):
        return []
    return [Gate("checks", "failed", "every check is as red as on the base, so nothing shows that the change works")]
