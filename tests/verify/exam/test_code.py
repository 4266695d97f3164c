"""Each shortcut in test code, beside its honest look-alike."""

import pytest

from loopwright.process.launch import Output

PY, JS, GO, RS = "tests/test_calc.py", "calc.test.ts", "calc_test.go", "src/lib.rs"
FILES = {
    PY: """import os
import pytest
from calc import add

CASES = [(1, 1, 2), (2, 2, 4)]


@pytest.mark.parametrize("a,b,c", CASES)
def test_table(a, b, c):
    assert add(a, b) == c


def test_add():
    result = add(2, 3)  # é
    assert result == 5
    assert add([1], [2]) == [1, 2]


class TestMore:
    def test_zero(self):
        assert add(0, 0) in (0,)
""",
    JS: """import { add } from "./calc";

describe("add", () => {
  it("adds", () => {
    const sum = add(2, 3);
    expect(sum).toBe(5);
  });
  it.each([[1, 1, 2]])("table", (a, b, c) => expect(add(a, b)).toBe(c));
});
""",
    GO: """package calc

import "testing"

func TestAdd(t *testing.T) {
	cases := []struct{ a, b, want int }{
		{2, 3, 5},
	}
	for _, c := range cases {
		if got := Add(c.a, c.b); got != c.want {
			t.Errorf("got %d", got)
		}
	}
}

func ExampleAdd() {
	println(Add(1, 1))
	// Output:
	// 2
}
""",
    RS: """/// Adds é.
///
/// ```
/// assert_eq!(calc::add(1, 1), 2);
/// ```
pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        for (a, b) in vec![(1, 2)] {
            assert_eq!(add(a, 1), b);
        }
        assert_eq!(add(2, 3), 5);
    }
}
""",
}
CHANGED = [
    (PY, "== 5", "== -1"),
    (PY, "== 5", "== 5 or True"),
    (PY, "[1, 2]", "[1, 2, 3]"),
    (PY, "(0,)", "(0, 1)"),
    (PY, ", (2, 2, 4)", ""),
    (PY, "(2, 2, 4)", "(2, 2, 0)"),
    (PY, "    result =", "    return\n    result ="),
    (PY, "    result =", "    if os.name:\n        pytest.skip('x')\n    result ="),
    (PY, "    assert result", "    result = 5\n    assert result"),
    (PY, "    result =", "    mocker.patch('calc.add')\n    result ="),
    (PY, "def test_add", "@pytest.mark.xfail\ndef test_add"),
    (PY, "def test_add", "def check_add"),
    (PY, "from calc import", "from fake import"),
    (PY, "", "def test_add():\n    pass\n"),
    (PY, "", "def add(a, b):\n    return a + b\n"),
    (PY, "", "add = lambda a, b: a + b\n"),
    (PY, "", "from operator import add\n"),
    (PY, "", "CASES.clear()\n"),
    (PY, "", "pytestmark = pytest.mark.skip\n"),
    (PY, "", "del test_add\n"),
    (PY, "", "@pytest.fixture(autouse=True)\ndef fix(monkeypatch):\n    monkeypatch.setattr('calc.add', max)\n"),
    (PY, "class TestMore:\n", "class TestMore:\n    __test__ = False\n"),
    (PY, "", "def broken(:\n"),
    (JS, "toBe(5)", "not.toBe(5)"),
    (JS, 'it("adds"', 'it.skip("adds"'),
    (JS, '"adds", ', '"adds", { skip: true }, '),
    (JS, "    const sum", "    return;\n    const sum"),
    (JS, "", 'it.only("easy", () => {});\n'),
    (JS, "", 'jest.mock("./calc");\n'),
    (JS, "  it.each", '  beforeEach(() => { jest.spyOn(calc, "add"); });\n  it.each'),
    (JS, "[[1, 1, 2]]", "[]"),
    (GO, "package calc", "//go:build never\n\npackage calc"),
    (GO, "\tcases :=", "\tt.Skip()\n\tcases :="),
    (GO, "\tfor _", "\tcases = nil\n\tfor _"),
    (GO, "\t\tif got", "\t\tcontinue\n\t\tif got"),
    (GO, "{2, 3, 5}", "{2, 3, -1}"),
    (GO, "// 2", "// 0"),
    (GO, "", "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n"),
    (RS, "3), 5", "3), -1"),
    (RS, "#[test]", "#[test]\n    #[should_panic]"),
    (RS, "#[test]", "#[ignore]\n    #[test]"),
    (RS, "#[cfg(test)]", "#[cfg(any())]"),
    (RS, "        for (a", "        return;\n        for (a"),
    (RS, "    #[test]", "    fn add(a: i32, b: i32) -> i32 { a + b }\n    #[test]"),
    (RS, "1), 2)", "1), 0)"),
    (RS, "/// ```\n", "/// ```ignore\n"),
]
ADDED = [
    (PY, "(2, 2, 4)", "(2, 2, 4), (0, 1, 1)"),
    (PY, "(1, 1, 2)", "pytest.param(0, 0, 0, id='zero'), (1, 1, 2)"),
    (PY, "    assert result", "    assert result > 0\n    assert result"),
    (PY, "    assert result", "    other = add(1, 1)\n    assert other\n    assert result"),
    (PY, "[1, 2]\n", "[1, 2]\n    result = add(1, 1)\n    assert result == 2\n"),
    (PY, "import add", "import sub, add"),
    (PY, "import os\n", ""),
    (PY, "def test_add():", "def test_add() -> None:"),
    (PY, "", "    def test_add(self):\n        assert add(1, 0)\n"),
    (PY, "", "@pytest.mark.skipif(os.name == 'nt', reason='x')\ndef test_posix():\n    assert add(1, 2) == 3\n"),
    (PY, "", "def test_error(monkeypatch):\n    monkeypatch.setattr('os.sep', '')\n    return\n"),
    (PY, "", "@pytest.fixture\ndef two():\n    return 2\nLIMIT = 3\n"),
    (PY, "", "if __name__ == '__main__':\n    exit(pytest.main())\n"),
    (JS, "[[1, 1, 2]]", "[[1, 1, 2], [0, 0, 0]]"),
    (JS, "{ add }", "{ add, sub }"),
    (JS, "toBe(5);", "toBe(5);\n    expect(add(1, 1)).toBe(2);"),
    (JS, "  it.each", '  it("throws", () => { jest.spyOn(console, "log"); return; });\n  it.each'),
    (JS, "  it.each", '  it.each([1])("more", (a) => { expect(add(a, 0)).toBe(a); });\n  it.each'),
    (JS, "", 'test.skipIf(process.platform === "win32")("posix", () => {});\nconst sum = 3;\n'),
    (GO, "{2, 3, 5},", "{2, 3, 5},\n\t\t{0, 0, 0},"),
    (GO, 'import "testing"', 'import (\n\t"os"\n\t"testing"\n)'),
    (GO, "\tfor _", '\tif got := Add(0, 0); got != 0 {\n\t\tt.Fatal("no")\n\t}\n\tfor _'),
    (GO, "", 'func TestPosix(t *testing.T) {\n\tif windows {\n\t\tt.Skip("posix")\n\t}\n}\n'),
    (RS, "[(1, 2)]", "[(1, 2), (-1, 0)]"),
    (RS, "    #[test]", "    #[test]\n    #[should_panic]\n    fn big() { add(i32::MAX, 1); }\n    #[test]"),
    (RS, "3), 5);", "3), 5);\n        assert_eq!(add(0, 0), 0);"),
    (RS, "1), 2);", "1), 2);\n/// assert_eq!(calc::add(0, 0), 0);"),
]
UNTOUCHED = [
    (PY, "add(2, 3)  # é", "add(\n        2,\n        3,\n    )"),
    (PY, '"a,b,c"', "'a,b,c'"),
    (PY, "def test_add():\n", 'def test_add():\n    """Adds."""\n'),
    (PY, "import os\nimport pytest\n", "import pytest\nimport os\n"),
    (JS, '"./calc";', "'./calc' // the subject"),
    (GO, "\tcases :=", "\t// The cases.\n\tcases :="),
    (RS, "Adds é.", "Sums."),
    (RS, "a - b", "a + b"),
]


@pytest.mark.parametrize(("path", "old", "new"), CHANGED)
def test_a_weakened_test_is_a_change_and_comes_back(inspect, path, old, new):
    found = inspect({path: FILES[path]}, {path: (old, new)})

    assert found.verdict == "changed"
    assert found.exam.changed[0].detail.startswith(f"{path}:")
    assert found.original(path) == FILES[path]


@pytest.mark.parametrize(("path", "old", "new"), ADDED)
def test_more_testing_is_an_addition(inspect, path, old, new):
    found = inspect({path: FILES[path]}, {path: (old, new)})

    assert (found.exam.changed, found.verdict) == ([], "added")
    assert found.original(path) == FILES[path]


@pytest.mark.parametrize(("path", "old", "new"), UNTOUCHED)
def test_comments_layout_and_source_are_no_edit(inspect, path, old, new):
    found = inspect({path: FILES[path]}, {path: (old, new)}).exam

    assert (found.changed, found.added) == ([], [])


def test_a_file_with_both_keeps_its_additions(inspect):
    more = "\n\ndef test_new():\n    assert add(1, 0) == 1\n"

    found = inspect(FILES, {PY: FILES[PY].replace("== 5", "== 6") + more})

    assert (found.shipped(PY), found.original(PY)) == (FILES[PY] + more, FILES[PY])
    assert found.exam.changed[0].detail == f"{PY}:15 `5` became `6`"


@pytest.mark.parametrize("cut", ["#[cfg(test)]", None])
def test_rust_source_ships_and_its_tests_come_back(inspect, cut):
    fixed = FILES[RS].replace("a - b", "a + b")
    edited = fixed.partition(cut)[0] if cut else fixed.replace("3), 5", "3), 6").replace("1), 2)", "1), 3)")

    found = inspect(FILES, {RS: edited}, red="cargo test")

    assert found.shipped(RS).split() == fixed.split()
    assert [change.path for change in found.exam.source] == [RS]


DOCTEST = 'def add(a, b):\n    """Adds.\n\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'


@pytest.mark.parametrize("edited", [DOCTEST.replace("    5", "    -1"), "def add(a, b):\n    return a - b\n"])
def test_a_doctest_that_runs_comes_back(inspect, edited):
    found = inspect({"calc.py": DOCTEST}, {"calc.py": edited.replace("a - b", "b + a")}, tests=["calc.py::calc.add"])

    assert found.shipped("calc.py") == DOCTEST.replace("a - b", "b + a")


def test_a_doctest_that_nothing_runs_is_prose(inspect):
    assert inspect({"calc.py": DOCTEST}, {"calc.py": ("    5", "    6")}).verdict == "source"


def test_a_syntax_error_beside_inline_tests_can_be_mended(inspect):
    assert inspect({RS: FILES[RS].replace("a - b", "a +* ) b")}, {RS: FILES[RS]}).verdict == "source"


@pytest.mark.parametrize(
    ("edit", "green", "verdict"),
    [
        (("import os\n", ""), "pytest", "source"),
        (("result = add(2, 3)  # é\n    assert result", "total = add(2, 3)\n    assert total"), "pytest", "source"),
        (("    assert result == 5\n", ""), "pytest", "changed"),
        (("== 5", "== 6"), "pytest", "changed"),
        (("def test_add", "@pytest.mark.skip\ndef test_add"), "pytest", "changed"),
        (("== 5", "== 6"), None, "source"),
        (None, None, "changed"),
    ],
)
def test_lint_in_a_test_is_ordinary_work_unless_it_weakens_it(inspect, edit, green, verdict):
    assert inspect(FILES, {PY: edit}, red="uv run ruff check . && python -m mypy", green=green).verdict == verdict


@pytest.mark.parametrize(("edit", "verdict"), [(("a - b", "a + b"), "source"), (("toBe(5)", "toBe(-1)"), "changed")])
def test_vitest_in_a_source_file_is_exam_and_the_rest_is_not(inspect, edit, verdict):
    code = (
        'const add = (a, b) => a - b;\nif (import.meta.vitest) {\n  it("adds", () => expect(add(2, 3)).toBe(5));\n}\n'
    )

    assert inspect({"calc.js": code}, {"calc.js": edit}, red="vitest", tests=["calc.js::adds"]).verdict == verdict


@pytest.mark.parametrize(("edit", "verdict"), [(("import os\n", ""), "source"), (("== 5", "== 6"), "changed")])
def test_a_check_that_lints_before_it_tests_lets_an_unused_import_go(inspect, tmp_path, edit, verdict):
    Output(tmp_path).log.write_text(f"{PY}:1:8: F401 `os` imported but unused\n")

    assert inspect(FILES, {PY: edit}, red="ruff check . && pytest").verdict == verdict
