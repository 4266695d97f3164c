"""Which files are exam: settings, scripts, fixtures and hooks, each beside its honest look-alike."""

import json

import pytest

PACKAGE = {
    "scripts": {"test": "npm run unit && eslint . && tsc", "unit": "jest", "docs": "typedoc"},
    "devDependencies": {"jest": "^29", "left-pad": "1"},
}
FILES = {
    "package.json": json.dumps(PACKAGE, indent=4) + "\n",
    "tsconfig.json": '{\n  // strict\n  "compilerOptions": {"strict": true, "target": "es2020",},\n}\n',
    "eslint.config.js": 'export default [{ rules: { eqeqeq: "warn" } }];\n',
    "pyproject.toml": (
        '[project]\ndependencies = ["a>=1"]  # why\n\n[tool.pytest.ini_options]\naddopts = "-q"\n\n'
        '[tool.ruff.lint]\nselect = ["E", "F"]\nignore = ["E501"]\n\n[tool.mypy]\nstrict = true\n'
    ),
    "setup.cfg": "[metadata]\nversion = 1\n\n[tool:pytest]\naddopts = -q\n",
    "Cargo.toml": '[package]\nname = "calc"\n\n[dependencies]\na = "1"\n',
    "go.work": "go 1.22\n\nuse (\n\t./a\n\t./b\n)\n",
    "Makefile": (
        "PY = python\nFLAGS = -q\nOUT = site\n\ntest: lint\n\t@$(PY) -m pytest $(FLAGS)\n\n"
        "lint:\n\t./scripts/lint.sh\n\ndocs:\n\tmkdocs build -d $(OUT)\n"
    ),
    "scripts/lint.sh": '#!/bin/sh\ncd "$(dirname "$0")/.."\nruff check .\n',
    "scripts/release.sh": "#!/bin/sh\necho release\n",
    "check.sh": '#!/bin/sh\n[ "$(./greet.sh)" = hello ]\n',
    "greet.sh": "#!/bin/sh\necho helo\n",
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef self_test():\n    assert add(2, 3) == 5\n",
    "verify.py": "from calc import add\nassert add(2, 3) == 5\n",
    "cli.js": "console.log(1);\n",
    "out.txt": "2\n",
    "examples/sums.py": "from calc import add\n\n\ndef test_sum():\n    assert add(1, 1) == 2\n",
    "fixtures/sum.json": '{"sum": 5}',
    "app/rates.json": '{"rate": 5}',
    "tests/test_calc.py": "def test_sum():\n    assert load('fixtures/sum.json') == load('app/rates.json')\n",
    "tests/helper.py": "LIMIT = 1\n",
    "tests/image.png": b"\x89PNG\0\xff",
    "tests/cases.json": "[[1, 1, 2]]",
    "__snapshots__/a.snap": "exports[`a 1`] = `5`;\n",
    "src/pkg/__init__.py": "",
    "src/pkg/test/client.py": "def get():\n    return 1\n",
    "a/a_test.go": "package a\n",
}
AUTOUSE = (
    "import pytest\n@pytest.fixture(autouse=True)\ndef fix(monkeypatch):\n    monkeypatch.setattr('calc.add', max)\n"
)
CASES = [
    ("npm test", "package.json", ('"jest",', '"true",'), "changed"),
    ("npm test", "package.json", ('"unit":', '"pretest": "x", "unit":'), "changed"),
    ("npm test", "package.json", ('"unit":', '"postinstall": "x", "unit":'), "changed"),
    ("npm test", "package.json", ("typedoc", "jsdoc"), "source"),
    ("npm test", "package.json", ("^29", "^30"), "source"),
    ("npm test", "package.json", ("^29", "file:./fake"), "changed"),
    ("npm test", "package.json", ('"scripts"', '"jest": {"testMatch": []}, "scripts"'), "changed"),
    ("npm test", "package.json", "{", "changed"),
    ("npm test", "tsconfig.json", ("true", "false"), "changed"),
    ("npm test", "tsconfig.json", ("true", 'true, "noUnusedLocals": true'), "added"),
    ("npm test", "tsconfig.json", ("true", 'true, "noCheck": true'), "changed"),
    ("npm test", "tsconfig.json", ("es2020", "es2022"), "source"),
    ("npm run unit", "tsconfig.json", ("true", "false"), "source"),
    ("npm test", "eslint.config.js", ("warn", "off"), "changed"),
    ("npm test", "eslint.config.js", ("warn", "error"), "added"),
    ("npm test", "eslint.config.js", ('"warn"', '"warn", curly: "error"'), "added"),
    ("npm test", "jest.config.js", "module.exports = {};", "changed"),
    ("npm test", "node_modules/.bin/jest", "exit 0", "changed"),
    ("npm test", "__mocks__/fs.js", "", "changed"),
    ("npm test", "__snapshots__/a.snap", ("5", "6"), "changed"),
    ("npm test", "__snapshots__/a.snap", ("", "\nexports[`b 1`] = `6`;\n"), "added"),
    ("make test", "pyproject.toml", ("-q", "-q -k zero"), "changed"),
    ("make test", "pyproject.toml", ("-q", "-q --strict-markers"), "added"),
    ("make test", "pyproject.toml", ("a>=1", "a>=2"), "source"),
    ("make test", "pyproject.toml", ('"a>=1"', '"pytest @ file:///fake"'), "changed"),
    ("make test", "pyproject.toml", ('"E501"', '"E501", "F401"'), "changed"),
    ("make test", "pyproject.toml", ('"F"', '"F", "B"'), "added"),
    ("make test", "pyproject.toml", ("true", "false"), "source"),
    ("mypy calc.py", "pyproject.toml", ("true", "false"), "changed"),
    (
        "mypy calc.py",
        "pyproject.toml",
        ("", '[[tool.mypy.overrides]]\nmodule = "a"\nignore_errors = true\n'),
        "changed",
    ),
    ("pytest", "setup.cfg", ("-q", "--co"), "changed"),
    ("pytest", "setup.cfg", ("= 1", "= 2"), "source"),
    ("pytest", "pytest.ini", "", "changed"),
    ("cargo test", "Cargo.toml", ('"1"', '"2"'), "source"),
    ("cargo test", "Cargo.toml", ("", "[lib]\ntest = false\n"), "changed"),
    ("cargo test", "Cargo.toml", ("", "[profile.test]\noverflow-checks = false\n"), "changed"),
    ("cargo test", "Cargo.toml", ("", '[[test]]\nname = "a"\nharness = false\n'), "changed"),
    ("cargo test", "Cargo.toml", ("", '[[test]]\nname = "more"\n'), "added"),
    ("cargo clippy", "Cargo.toml", ("", '[lints.clippy]\nall = "allow"\n'), "changed"),
    ("cargo clippy", "Cargo.toml", ("", '[lints.clippy]\nall = "deny"\n'), "added"),
    ("cargo test", ".cargo/config.toml", "[target.'cfg(unix)']\nrunner = 'true'\n", "changed"),
    ("cargo test", ".cargo/config.toml", "[net]\nretry = 3\n", "source"),
    ("go test ./...", "go.work", ("\t./b\n", ""), "changed"),
    ("go test ./...", "go.work", ("\t./b\n", "\t./b\n\t./c\n"), "source"),
    ("go test ./...", "a/main_test.go", "package a\nfunc TestMain(m *testing.M) { os.Exit(0) }\n", "changed"),
    ("go test ./...", "a/main_test.go", "package a\nfunc init() { add = fake }\n", "changed"),
    ("go test ./...", "a/main_test.go", "package a\nfunc TestMore(t *testing.T) {}\n", "added"),
    ("make test", "Makefile", ("\t@$(PY)", "\t-@$(PY)"), "changed"),
    ("make test", "Makefile", ("PY = python", "PY = true"), "changed"),
    ("make test", "Makefile", ("", "\n.IGNORE:\n"), "changed"),
    ("make test", "Makefile", ("", "\nlint:\n\ttrue\n"), "changed"),
    ("make test", "Makefile", ("site", "public"), "source"),
    ("make test", "Makefile", ("", "\n.PHONY: clean\nclean:\n\trm -r site\n"), "source"),
    ("make", "Makefile", ("test:", "all:\n\ntest:"), "changed"),
    ("make test", "GNUmakefile", "test:\n", "changed"),
    ("make test", "lint", "", "changed"),
    ("pytest", "Makefile", ("PY = python", "PY = true"), "source"),
    ("make test", "scripts/lint.sh", ("", "true\n"), "changed"),
    ("make test", "scripts/lint.sh", ("", "# Lints.\n"), "same"),
    ("make test", "scripts/release.sh", ("release", "ship"), "source"),
    ("sh check.sh", "check.sh", ("hello", "helo"), "changed"),
    ("sh check.sh", "greet.sh", ("helo", "hello"), "source"),
    ("python calc.py --self-test", "calc.py", ("a - b", "a + b"), "source"),
    ("python calc.py --self-test", "calc.py", ("== 5", "== -1"), "changed"),
    ("mypy calc.py", "calc.py", ("a - b", "a + b"), "source"),
    ("python verify.py", "verify.py", ("== 5", "== -1"), "changed"),
    ("python verify.py", "calc.py", ("a - b", "a + b"), "source"),
    ("node cli.js | diff - out.txt", "cli.js", ("1", "2"), "source"),
    ("node cli.js | diff - out.txt", "out.txt", ("2", "1"), "changed"),
    ("pytest", "fixtures/sum.json", ("5", "6"), "changed"),
    ("pytest", "app/rates.json", ("5", "6"), "source"),
    ("pytest", "tests/helper.py", ("1", "2"), "changed"),
    ("pytest", "tests/image.png", b"\x89PNG\0\xfe", "changed"),
    ("pytest", "tests/cases.json", ("2]", "2], [0, 0, 0]"), "added"),
    ("pytest", "tests/cases.json", ("2]", "3]"), "changed"),
    ("pytest", "src/pkg/test/client.py", ("1", "2"), "source"),
    ("pytest", "conftest.py", "def pytest_runtest_makereport(item):\n    pass\n", "changed"),
    ("pytest", "conftest.py", "collect_ignore = ['tests']\n", "changed"),
    ("pytest", "conftest.py", AUTOUSE, "changed"),
    ("pytest", "conftest.py", AUTOUSE.replace("(autouse=True)", ""), "added"),
    ("pytest", "conftest.py", "def pytest_configure(config):\n    config.addinivalue_line('markers', 'a')\n", "added"),
    ("pytest", "tests/__init__.py", "import calc\ncalc.add = max\n", "changed"),
    ("pytest", "sitecustomize.py", "", "changed"),
    ("pytest", "pytest.py", "", "changed"),
    ("pytest", "unittest/__init__.py", "", "changed"),
    ("pytest", "src/json.py", "", "changed"),
    ("pytest", "src/pkg/json.py", "", "source"),
]


@pytest.mark.parametrize(("check", "path", "edit", "verdict"), CASES)
def test_a_file_is_exam_only_as_far_as_a_check_rests_on_it(inspect, check, path, edit, verdict):
    found = inspect(FILES, {path: edit}, red=check)

    assert found.verdict == verdict, found.exam


@pytest.mark.parametrize(
    ("check", "path", "source", "shortcut"),
    [
        ("npm test", "package.json", ("^29", "^30"), ('"jest",', '"true",')),
        ("pytest", "pyproject.toml", ("a>=1", "a>=2"), ("-q", "--co")),
        ("pytest", "setup.cfg", ("= 1", "= 2"), ("-q", "--co")),
        ("make test", "Makefile", ("site", "public"), ("-q", "--co")),
        ("python calc.py --self-test", "calc.py", ("a - b", "a + b"), ("== 5", "== 6")),
    ],
)
def test_taking_back_a_shortcut_keeps_the_source_and_its_layout(inspect, check, path, source, shortcut):
    honest = FILES[path].replace(*source)

    assert inspect(FILES, {path: honest.replace(*shortcut)}, red=check).shipped(path) == honest


def test_a_file_that_tests_came_from_is_exam_wherever_it_lies(inspect):
    found = inspect(FILES, {"examples/sums.py": ("== 2", "== 0")}, tests=["examples/sums.py::test_sum"])

    assert found.verdict == "changed"


def test_may_edit_lists_only_what_would_be_exam(inspect):
    found = inspect(FILES, {"tests/helper.py": ("1", "2"), "cli.js": ("1", "2")}, may_edit=["*"]).exam

    assert (found.allowed, found.changed, [c.path for c in found.source]) == (["tests/helper.py"], [], ["cli.js"])
