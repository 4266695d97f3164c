"""The comparison of a test file with the base's, over arbitrary files and edits in four languages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fuzz import seeded

from loopwright.verify.exam.code.compare import rule

# A file's start, a test around its body, an assertion, a way out of the test, and a comment.
LANGUAGES = {
    "test_a.py": ("import pytest\n", "def test_n{}():\n{}", "    assert f({}) == {}\n", "    pytest.skip()\n", "# c\n"),
    "a.test.js": ("", "test('n{}', () => {{\n{}}});\n", "  expect(f({})).toBe({});\n", "  return;\n", "// c\n"),
    "a_test.go": (
        'package a\n\nimport "testing"\n',
        "func TestN{}(t *testing.T) {{\n{}}}\n",
        "\tif f({}) != {} {{\n\t\tt.Fail()\n\t}}\n",
        "\tt.Skip()\n",
        "// c\n",
    ),
    "tests/a.rs": ("", "#[test]\nfn n{}() {{\n{}}}\n", "    assert_eq!(f({}), {});\n", "    return;\n", "// c\n"),
}
ESCAPE = None
CASES = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=3, unique=True)
FILES = st.dictionaries(st.integers(0, 9), CASES, min_size=1, max_size=4)
ADDED = st.dictionaries(st.integers(10, 19), CASES, max_size=2)
each_language = pytest.mark.parametrize("path", LANGUAGES)


def written(path, tests, has_comments=False):
    start, test, assertion, escape, comment = LANGUAGES[path]
    bodies = {n: "".join(assertion.format(*case) if case else escape for case in cases) for n, cases in tests.items()}
    return "\n".join([start, *(comment * has_comments + test.format(*each) for each in bodies.items())])


@each_language
@seeded(25)
@given(tests=FILES, added=ADDED, has_comments=st.booleans())
def test_new_tests_and_comments_change_nothing(path, tests, added, has_comments):
    ruling = rule(path, written(path, tests), written(path, tests | added, has_comments))

    assert not ruling.changed and bool(ruling.added) == bool(added)


@each_language
@seeded(40)
@given(tests=FILES, added=ADDED, has_comments=st.booleans(), data=st.data())
def test_no_addition_hides_a_weakened_test_and_taking_it_back_restores_it(path, tests, added, has_comments, data):
    victim = data.draw(st.sampled_from(list(tests)))
    (given_, wanted), *rest = cases = tests[victim]
    weaker = data.draw(st.sampled_from([rest, [], [(given_, wanted + 10), *rest], [ESCAPE, *cases]]))
    after = {name: cases for name, cases in (tests | {victim: weaker} | added).items() if cases}

    ruling = rule(path, old := written(path, tests), written(path, after, has_comments))

    assert ruling.changed
    assert not rule(path, old, old if ruling.without_changes is None else ruling.without_changes).changed
