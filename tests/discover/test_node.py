import json

import pytest

from loopwright.core.errors import UsageError
from loopwright.discover.checks import detect

TEST = {"scripts": {"test": "node --test"}}


def found(root, files, folder=""):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    checks = detect(root, [name for name in files if "node_modules" not in name], folder)
    return [(check.command, check.folder) for check in checks]


@pytest.mark.parametrize(
    ("files", "tool"),
    [
        ({}, "npm"),
        ({"yarn.lock": ""}, "yarn"),
        ({"pnpm-lock.yaml": ""}, "pnpm"),
        ({"node_modules/.pnpm/lock.yaml": ""}, "pnpm"),
        ({"package-lock.json": "", "package.json": TEST | {"packageManager": "yarn@4.1.0"}}, "yarn"),
    ],
)
def test_the_projects_own_package_manager_runs_the_script(tmp_path, files, tool):
    assert found(tmp_path, {"package.json": TEST} | files) == [(f"{tool} test", "")]


@pytest.mark.parametrize(
    ("scripts", "commands"),
    [
        ({"test": "jest", "lint": "eslint .", "typecheck": "tsc"}, ["npm test", "npm run lint", "npm run typecheck"]),
        ({"test": "jest", "lint": "eslint --fix ."}, ["npm test"]),
        ({"test": 'echo "Error: no test specified" && exit 1', "lint": "eslint ."}, ["npm run lint"]),
        ({"test": "npm run tests-only", "tests-only": "tape", "posttest": "npm audit"}, ["npm run tests-only"]),
        ({"test": "npm run tests-only", "tests-only": "tape", "posttest": "aud --production"}, ["npm run tests-only"]),
    ],
)
def test_only_scripts_that_judge_the_code_are_checks(tmp_path, scripts, commands):
    assert found(tmp_path, {"package.json": {"scripts": scripts}}) == [(command, "") for command in commands]


@pytest.mark.parametrize("script", ["jest --watch", "xo --fix && ava"])
def test_a_linter_never_stands_in_for_tests_that_cannot_serve(tmp_path, script):
    with pytest.raises(UsageError, match="--check"):
        found(tmp_path, {"package.json": {"scripts": {"test": script, "lint": "eslint ."}}})


def test_tsc_stands_in_for_a_missing_script(tmp_path):
    files = {"package.json": TEST, "tsconfig.json": {}, "node_modules/.bin/tsc": ""}
    assert found(tmp_path, files) == [("npm test", ""), ("npx --no-install tsc --noEmit", "")]


def test_a_script_at_the_top_speaks_for_the_members_only(tmp_path):
    files = {f"{folder}package.json": TEST for folder in ("", "apps/a/", "libs/b/", "libs/old/", "examples/demo/")}
    files["pnpm-workspace.yaml"] = "packages: ['{apps,libs}/*', '!**/old/**']"
    assert found(tmp_path, files) == [("pnpm test", ""), ("npm test", "libs/old")]
    assert found(tmp_path, files, "apps/a") == [("pnpm test", "apps/a")]


def test_without_one_each_member_is_checked(tmp_path):
    files = {"package.json": {"workspaces": {"packages": ["p/*"]}}, "yarn.lock": ""}
    files |= {"p/a/package.json": TEST, "p/b/package.json": TEST}
    assert found(tmp_path, files) == [("yarn test", "p/a"), ("yarn test", "p/b")]


@pytest.mark.parametrize("broken", ["{", "[1]", '{"scripts": 3, "workspaces": 3}'])
def test_a_broken_manifest_is_passed_over(tmp_path, broken):
    assert found(tmp_path, {"package.json": broken, "web/package.json": TEST}) == [("npm test", "web")]
