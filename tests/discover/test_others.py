import pytest
from support.project import BUGGY_NODE, FIX_NODE

from loopwright.discover.checks import detect

GO = {"go.mod": "module a\n", "a.go": ""}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Cargo.toml": "[package]", "fuzz/Cargo.toml": ""}, [("cargo test --no-fail-fast", "", "Cargo.toml")]),
        (
            {"rs/Cargo.toml": "[workspace]", "rs/a/Cargo.toml": "[package]"},
            [("cargo test --workspace --no-fail-fast", "rs", "rs/Cargo.toml")],
        ),
        (
            GO | {"tools/go.mod": "", "tools/tools.go": "", "Makefile": "test:\n"},
            [("go test ./...", "", "go.mod"), ("go vet ./...", "", "go.mod")],
        ),
        (
            {"Makefile": "test ::= 1\ncheck lint: all\n", "src/Makefile": "test:\n"},
            [("make check", "", "the check target in Makefile"), ("make lint", "", "the lint target in Makefile")],
        ),
    ],
)
def test_each_check_comes_with_its_reason(user, files, expected):
    checks = detect(user.project(files).path, files, "")
    assert [(check.command, check.folder, check.why) for check in checks] == expected


def test_projects_in_subfolders_are_all_shown_and_checked(user):
    files = {f"web/{name}": text for name, text in BUGGY_NODE.items()}
    project = user.project(files | {"tool/Makefile": "test:\n\tgrep -q good state\n", "tool/state": "bad\n"})
    half = project.run("fix", "--maker", f"cmd:cd web; {FIX_NODE}", "--attempts", "1")
    assert "`npm test` in web/ (found: the test script in web/package.json)" in half.err
    assert "`make test` in tool/ (found: the test target in tool/Makefile)" in half.err
    assert "`make test` in tool/ exited 2" in half.out
    assert project.fix(f"echo good > tool/state; cd web; {FIX_NODE}")["outcome"] == "verified"
