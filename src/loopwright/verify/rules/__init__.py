"""Rules on the source code that a change adds."""

from collections.abc import Collection, Mapping, Sequence

from loopwright.verify.names import is_test
from loopwright.verify.rules import answers, patterns
from loopwright.verify.rules.finding import Finding, Source


def find(
    sources: Sequence[Source], tests: Mapping[str, bytes], failing: Collection[str] = (), lint_is_red: bool = False
) -> list[Finding]:
    def counts(finding: Finding) -> bool:
        if finding.rule == "suppression":  # people write these every day; it is a shortcut only past a red linter
            return lint_is_red
        # A test file is here only because its lint was mended, and a test may well know its runner.
        return finding.rule == "blanket-suppression" or not is_test(finding.path)

    code = [source for source in sources if not is_test(source.path)]
    return [*filter(counts, patterns.find(sources)), *answers.find(code, tests, failing)]
