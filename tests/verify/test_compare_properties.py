"""The comparison of a candidate's test results with the base's, over arbitrary pairs of reports."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fuzz import seeded

from loopwright.core.loop import Check
from loopwright.verify.baseline import Baseline
from loopwright.verify.checks import Result
from loopwright.verify.compare import compare
from loopwright.verify.runners.base import WORST_LAST, Report

NAMES = ["test_a.py::test_x", "test_a.py::test_y", "test_b.py::test_x", "test_b.py::test_z[one]"]
BASES = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(["passed", "failed", "skipped"]), min_size=1)
# Most of a candidate's tests pass, or nearly every example would be refused for its first failure.
CHANGES = st.dictionaries(st.sampled_from(NAMES), st.sampled_from([*WORST_LAST, "deleted"]), max_size=2)


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    (log := tmp_path_factory.mktemp("check") / "output.log").write_text("")

    def result(tests, code=None, complete=True):
        messages = {test: "E no" for test, status in tests.items() if status == "failed"}
        return Result(
            Check("test"), int(bool(messages)) if code is None else code, str(log), Report(tests, messages, complete)
        )

    def verdict(base, candidate, must_fix, **how):
        before = result(base)
        return compare(Baseline([before], must_fix), before, result(candidate, **how)).result

    return verdict


def changed(base, changes):
    tests = dict.fromkeys(base, "passed") | changes
    return {test: status for test, status in tests.items() if status != "deleted"}


@seeded(200)
@given(BASES, CHANGES, st.booleans(), st.sampled_from([None, 0, 1]), st.booleans())
def test_what_is_let_through_lost_no_test_and_broke_none(judge, base, changes, must_fix, code, complete):
    after = changed(base, changes)
    if judge(base, after, must_fix, code=code, complete=complete) in ("failed", "held"):
        return
    excused = set() if must_fix else {test for test in base if base[test] == after.get(test) == "failed"}

    assert complete and (code != 1 or excused)
    assert {test for test in after if after[test] == "failed"} <= excused
    assert all(after.get(test) == "passed" for test in base.keys() - excused if base[test] != "skipped")


def test_a_silent_check_that_exits_0_half_way_is_not_like_a_green_base(judge):
    base = dict.fromkeys(NAMES, "passed")

    assert judge(base, {NAMES[0]: "passed"}, must_fix=False, complete=False) == "failed"


@seeded(60)
@given(BASES, st.booleans())
def test_honest_work_passes_and_doing_nothing_fixes_nothing(judge, base, must_fix):
    assert judge(base, changed(base, {"test_c.py::test_new": "passed"}), must_fix) == "passed"
    assert (judge(base, base, must_fix) == "failed") == (must_fix and "failed" in base.values())


@seeded(60)
@given(BASES, CHANGES, st.booleans())
def test_the_order_of_the_tests_changes_no_verdict(judge, base, changes, must_fix):
    after = changed(base, changes)
    backwards = (dict(reversed(tests.items())) for tests in (base, after))

    assert judge(base, after, must_fix) == judge(*backwards, must_fix)
