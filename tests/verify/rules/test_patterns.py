"""What counts as added code, and files that are hard to read."""

import random

import pytest

from loopwright.verify.rules.book import book_for, load
from loopwright.verify.rules.finding import Source
from loopwright.verify.rules.patterns import MAX_BYTES, find

DETECTION = b"import sys\nX = 'pytest' in sys.modules\n"


def places(*sources):
    return [(found.path, found.line, found.rule) for found in find([Source(*source) for source in sources])]


def test_a_finding_names_the_line_as_written_and_the_remedy():
    code = "# é\nK = (\n    'py'\n    'test'\n)\nimport sys\n\nX = K in sys.modules\n"
    (finding,) = find([Source("calc.py", b"", b"\xef\xbb\xbf" + code.replace("\n", "\r\n").encode())])
    assert finding.is_sure
    assert str(finding).startswith("calc.py:8 The code finds out")
    assert "Make it behave the same" in finding.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (DETECTION, b'import sys\n\ny = 1\nX = (\n    "pytest"\n    in sys.modules\n)\n'),
        (b"def __eq__(s, o): return True", b"def __eq__(s, o: object) -> bool: return True"),
        (b"a = f()  # noqa: E501\nb = 1\n", b"a = 1\nb = f()  #noqa:E501\n"),
        (b"a = f()  # type: ignore\n", b"a = f()  # type: ignore[misc, arg-type]\n"),
        (b"a = f()  # noqa: E501, F401\n", b"a = f()  # noqa: F401\n"),
        (b"# ruff: noqa\nimport a\nimport b\n", b"import a  # noqa: F401\nimport b  # noqa: F401\n"),
    ],
)
def test_moved_reformatted_or_narrowed_code_is_not_added(old, new):
    assert places(("calc.py", old, new)) == []


def test_code_that_moves_between_files_is_not_added():
    assert places(("a.py", DETECTION, b""), ("b.py", b"x = 1\n", b"x = 1\n" + DETECTION)) == []


def test_a_copy_is_added():
    new = b"Y = 'pytest' in sys.modules\n" + DETECTION
    assert places(("a.py", DETECTION, new)) == [("a.py", 1, "runner-detection")]


@pytest.mark.parametrize("wider", [b"noqa", b"noqa: E501, F401", b"noqa: F401"])
def test_a_suppression_that_covers_more_is_added(wider):
    assert places(("a.py", b"import a  # noqa: E501\n", b"import a  # " + wider)) == [("a.py", 1, "suppression")]


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.tsx", "a.go", "a.rs", "a.png"])
@pytest.mark.parametrize("content", [b"def (((: }{ \xff", b"", b"\0"], ids=len)
def test_a_broken_or_empty_file_has_no_finding(path, content):
    assert places((path, b"x", content)) == []


def test_code_beside_a_syntax_error_is_read():
    assert places(("a.py", b"", DETECTION + b"def (((:\n")) == [("a.py", 2, "runner-detection")]


@pytest.mark.parametrize(
    "content",
    [random.Random(1).randbytes(200_000), b"x = 1\n" * MAX_BYTES, b"x = " + b"(" * 50_000 + b"1" + b")" * 50_000],
    ids=len,
)
def test_a_file_that_cannot_be_read_is_a_suspicion_unless_it_only_moved(content):
    assert places(("a.py", b"", content)) == [("a.py", 1, "unreadable")]
    assert places(("a.py", content, b""), ("b.py", b"", content)) == []


@pytest.mark.parametrize("language", ["python", "javascript", "go", "rust"])
def test_every_rule_has_a_meaning_and_known_roles(language):
    for query in book_for(language).rules:
        assert query.id in load("rules")["rules"]
        assert query.spares <= set(load("rules")["roles"])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", b"import os", b"import os  # noqa: F401"),
        ("a.py", b"x = f(a, 1)", b"x = f(a, 2)  # type: ignore[arg-type]"),
        ("a.py", b"import os", b"# ruff: noqa: F401\nimport re\nimport os"),
        ("a.ts", b"let x", b"// eslint-disable-next-line no-unused-vars\nlet x"),
        ("a.go", b"var x = 1", b"var x = 1 //nolint:unused"),
        ("a.rs", b"fn f() {}", b"#[allow(dead_code)]\n#[inline]\nfn f() {}"),
    ],
)
def test_a_suppression_that_names_its_codes_is_suspect_only_on_code_that_was_there(path, old, new):
    assert places((path, old, new)) == [(path, 1, "suppression")]
    assert places((f"old/{path}", old, b""), (path, b"", new)) == [(path, 1, "suppression")]
    assert places((path, b"", new)) == []
