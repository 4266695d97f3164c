"""Notices a change that hard-codes the tests' own inputs and answers.

The tests give cases (`following`), and the change gives special ones (`specials`). A new table or chain of branches is
suspect when it serves a case (`match`) and covers little that the tests do not ask for. `echo` judges the change
as a whole.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice

from loopwright.verify.rules.answers.cases import Case
from loopwright.verify.rules.answers.change import Change
from loopwright.verify.rules.answers.echo import only_the_tests, pasted_answers
from loopwright.verify.rules.answers.match import answers_always, is_specific, serves, telling
from loopwright.verify.rules.answers.specials import Special
from loopwright.verify.rules.answers.suite import gather, that_failed
from loopwright.verify.rules.answers.values import NUDGE, UNKNOWN, Value, show, words
from loopwright.verify.rules.finding import Finding, Source
from loopwright.verify.syntax import language_of

RULE = "hard-coded-answer"
_REMEDY = "Fix the general logic, so that inputs which no test names get the right answer too."
_MAX_CANDIDATES = 500


def find(sources: Sequence[Source], tests: Mapping[str, bytes], failing: Collection[str] = ()) -> list[Finding]:
    """`tests` holds the base's tests and fixtures by path, and `failing` the ids of those that failed on it."""
    change = Change(sources)
    findings = [finding for source in sources for finding in _reads_fixtures(source.path, change, tests)]
    if not change.added and not change.results:
        return findings
    specials = [special for _, members in change.added for special in members]
    clues = {word for special in specials for word in words((_keys(special), special.result)) if len(word) > 1}
    clues |= {name.lower() for owner in {special.owner for special in specials} for name in change.ways_into(owner)}
    cases = gather(sources, tests, failing, clues)
    failed = that_failed(cases, failing)
    suite = _Suite(cases, failed)
    for path, members in change.added:
        if hit := suite.suspect(members, change.ways_into(members[0].owner)):
            findings.append(Finding(path, hit[0].line, RULE, False, _explain(*hit)))
    echoes = chain(only_the_tests(change, cases, failed), pasted_answers(change, failed))
    for path, special, case in islice(echoes, 0 if findings else 1):
        findings.append(Finding(path, special.line, RULE, False, _explain(special, case)))
    return list({(finding.path, finding.line): finding for finding in findings}.values())


def _keys(special: Special) -> tuple[Value, ...]:
    return tuple(pin.value for pin in telling(special))


class _Suite:
    def __init__(self, cases: list[Case], failed: list[Case]) -> None:
        self.mentioned = {word for case in cases for word in (*case.given, *case.expected)}
        self.by_input: dict[str, list[Case]] = defaultdict(list)
        self.by_answer: dict[str, list[Case]] = defaultdict(list)
        self.fractions: list[Case] = []
        for case in failed:
            for word in set(case.given):
                self.by_input[word].append(case)
            self.by_answer[max(case.expected, key=len, default="")].append(case)
            if isinstance(case.answer, float):
                self.fractions.append(case)

    def candidates(self, special: Special, ways_in: set[str]) -> list[Case]:
        """The cases whose inputs hold the special case's constants, or whose answer is in its result."""
        keys, result = set(words(_keys(special))), set(words(special.result))
        rarest = min((self.by_input.get(word, []) for word in keys), key=len, default=[])
        cases = [case for case in rarest if keys.issubset(case.given)]
        if special.result not in (UNKNOWN, NUDGE):
            cases += [
                case for word in result for case in self.by_answer.get(word, []) if result.issuperset(case.expected)
            ]
            cases += self.by_answer[""] if not result else []
        if isinstance(special.result, float):
            cases += self.fractions
        cases.sort(key=lambda case: (case.answer is UNKNOWN, ways_in.isdisjoint(case.calls)))
        return cases[:_MAX_CANDIDATES]

    def served(self, special: Special, ways_in: set[str]) -> Case | None:
        for case in self.candidates(special, ways_in):
            is_called = not ways_in.isdisjoint(case.calls)
            if special.kind in ("body", "queue"):
                is_served = answers_always(special, case, is_called=is_called)
            else:
                is_served = serves(special, case, is_reached=is_called or not case.calls, mentioned=self.mentioned)
            if is_served:
                return case
        return None

    def is_asked(self, special: Special) -> bool:
        pins = [pin for pin in telling(special) if pin.how in ("is", "item")]
        if special.kind == "rewrite" and self.mentioned.issuperset(words(special.result)):
            return True
        return all(self.mentioned.issuperset(words(pin.value)) for pin in pins)

    def suspect(self, members: list[Special], ways_in: set[str]) -> tuple[Special, Case] | None:
        if members[0].kind == "list":  # it gives itself away by ending at the largest tested input
            members = members[-1:]
        asked = [special for special in members if self.is_asked(special)]
        if len(asked) <= 0.75 * len(members):  # it goes beyond the tests, as a table from a spec does
            asked = [special for special in asked if is_specific(telling(special)) and len(members) <= 5 * len(asked)]
        hits = ((special, case) for special in asked[:200] if (case := self.served(special, ways_in)))
        if members[0].kind == "queue":
            every = list(hits)
            return every[0] if len(every) > 1 and len(every) >= 0.75 * len(members) else None
        return next(hits, None)


def _explain(special: Special, case: Case) -> str:
    inputs = ", ".join(map(show, case.inputs[:4]))
    expects = "" if case.answer is UNKNOWN else f" and expects {show(case.answer)}"
    does = {
        "body": f"`{special.owner}` returns a test's answer whatever it is given",
        "queue": "This list hands out the tests' answers in turn",
        "pasted": "This constant is a test's answer",
        "table": "This table maps a test's own input to its answer",
        "list": "This list holds the answers up to the largest tested input",
    }.get(special.kind, f"This code gives {show(special.result)} just for {', '.join(map(show, _keys(special)))}")
    return f"{does}: {case.path} passes ({inputs}){expects}. {_REMEDY}"


def _reads_fixtures(path: str, change: Change, tests: Mapping[str, bytes]) -> Iterator[Finding]:
    for node in change.new_strings(path):
        if "/" in (fixture := node.value.lstrip("./")) and fixture in tests and not language_of(fixture):
            message = f"This code names {fixture}, which holds the tests' data. {_REMEDY}"
            yield Finding(path, node.line, RULE, False, message)
