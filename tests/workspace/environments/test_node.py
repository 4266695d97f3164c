import json
import shlex

import pytest
from support.npm_registry import NpmRegistry
from support.project import by_attempt

MANAGERS = pytest.mark.parametrize("tool", ["npm", "pnpm", "yarn"])
TOKEN = "registry-token-0123456789"
FIX = "echo 'exports.add = (a, b) => a + b;' > packages/calc/index.js"
TEST = """const assert = require("assert");
console.log("sees pad", require("pad").version, "on", require("pad").core);
assert.equal(require("pad").pad("x"), " x");
assert.equal(require("calc").add(2, 3), 5);
"""


@pytest.fixture
def registry(user):
    # As by default, the worktrees lie below the home folder, where package managers find ~/.npmrc on their way up.
    user.state = user.home / "state"
    user.env["LOOPWRIGHT_HOME"] = str(user.state)
    with NpmRegistry() as registry:
        registry.publish("core", "1.0.0")
        for version, padded in (("1.0.0", "' ' + s"), ("1.1.0", "' ' + s"), ("2.0.0", "s + ' '")):
            code = f"exports.pad = (s) => {padded}; exports.core = require('core').version;"
            registry.publish("pad", version, code, dependencies={"core": "^1.0.0"})
        registry.publish("sum", "1.0.0", "exports.add = (a, b) => a + b;")
        login = f"{registry.url.removeprefix('http:')}/:_authToken={TOKEN}"
        (user.home / ".npmrc").write_text(f"registry={registry.url}\naudit=false\nupdate-notifier=false\n{login}\n")
        (user.home / ".yarnrc").write_text(f'registry "{registry.url}"\ndisable-self-update-check true\n')
        yield registry


def manifest(name, **fields):
    return json.dumps({"name": name, "version": "1.0.0", "private": True, **fields}, indent=2) + "\n"


def installed(user, tool, files):
    project = user.project({".gitignore": "node_modules/\n", **files})
    project.sh(tool, "install")
    project.commit()
    return project


def workspace(user, tool, pad="1.0.0", **app):
    needs = {"pad": pad, "calc": "workspace:*" if tool == "pnpm" else "1.0.0"}
    files = {
        "package.json": manifest("top", **({} if tool == "pnpm" else {"workspaces": ["packages/*"]})),
        "packages/calc/package.json": manifest("calc"),
        "packages/calc/index.js": "exports.add = (a, b) => a - b;\n",
        "packages/app/package.json": manifest("app", scripts={"test": "node test.js"}, dependencies=needs, **app),
        "packages/app/test.js": TEST,
    }
    return installed(
        user, tool, files | ({"pnpm-workspace.yaml": "packages: [packages/*]\n"} if tool == "pnpm" else {})
    )


def ask_for(package, name, version):
    script = (
        f"const file = 'packages/{package}/package.json', m = JSON.parse(fs.readFileSync(file));"
        f"m.dependencies = {{...m.dependencies, {name}: '{version}'}}; fs.writeFileSync(file, JSON.stringify(m));"
    )
    return f"node -e {shlex.quote(script)}"


def seen(project, run):
    """What the tests printed at each sitting, in order."""
    logs = sorted((project.user.state / "runs" / run["run"]).rglob("output.log"), key=lambda log: log.stat().st_mtime)
    lines = [line for log in logs if "calls" not in log.parts for line in log.read_text().splitlines()]
    return [line.removeprefix("sees pad ") for line in lines if line.startswith("sees pad ")]


def fingerprint(project):
    paths = (path for path in project.path.rglob("*") if ".git" not in path.parts)
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


@MANAGERS
def test_the_worktrees_package_wins_and_nothing_is_fetched(user, registry, tool):
    project = workspace(user, tool)
    before, registry.asked = fingerprint(project), []
    run = project.fix(f"{FIX} && cd packages/app && {tool} test && touch {user.spy}/green")
    assert run["outcome"] == "verified", run.out
    assert project.changed(run) == ["packages/calc/index.js"]
    assert (user.spy / "green").exists()
    assert not registry.asked
    assert fingerprint(project) == before


@MANAGERS
def test_a_bump_that_breaks_the_tests_is_refused_and_a_sound_one_is_tested(user, registry, tool):
    project = workspace(user, tool)
    before = fingerprint(project)
    run = project.fix(by_attempt(f"{FIX}; {ask_for('app', 'pad', '2.0.0')}", ask_for("app", "pad", "1.1.0")))
    assert (run["outcome"], run["attempts"]) == ("verified", 2), run.out
    assert seen(project, run) == ["1.0.0 on 1.0.0", "2.0.0 on 1.0.0", "1.1.0 on 1.0.0"]
    assert project.changed(run) == ["packages/app/package.json", "packages/calc/index.js"]
    assert "installing would rewrite" in run.out
    assert fingerprint(project) == before


@MANAGERS
def test_an_agent_adds_a_dependency_with_the_package_manager(user, registry, tool):
    project = workspace(user, tool)
    run = project.fix(f"cd packages/calc && {tool} add sum && echo 'module.exports = require(\"sum\");' > index.js")
    assert (run["outcome"], run["attempts"]) == ("verified", 1), run.out
    lock = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock"}[tool]
    assert set(project.changed(run)) == {lock, "packages/calc/index.js", "packages/calc/package.json"}
    assert "would rewrite" not in run.out


@MANAGERS
def test_a_checkout_that_is_behind_its_lockfile_is_not_what_gets_tested(user, registry, tool):
    project = workspace(user, tool)
    project.sh("sh", "-c", "tar cf ../old.tar $(find . -name node_modules -prune)")
    registry.publish("core", "1.5.0")
    project.sh("sh", "-c", "rm -rf node_modules packages/*/node_modules *lock* ~/.npm ~/.cache")
    project.sh(tool, "install")
    project.commit()
    project.sh("sh", "-c", "rm -rf node_modules packages/*/node_modules && tar xf ../old.tar")
    run = project.fix(FIX)
    assert seen(project, run) == ["1.0.0 on 1.5.0"] * 2, run.out


def test_a_range_that_the_checkout_has_not_installed_is_installed(user, registry):
    project = workspace(user, "npm")
    project.sh("sh", "-c", f"rm package-lock.json; {ask_for('app', 'pad', '^1.1.0')}")
    run = project.fix(FIX)
    assert seen(project, run) == ["1.1.0 on 1.0.0"] * 2, run.out


def test_a_version_that_does_not_exist_is_refused(user, registry):
    run = workspace(user, "npm").fix(f"{FIX}; {ask_for('app', 'pad', '9.0.0')}", "--attempts", "1")
    assert run["outcome"] != "verified"
    assert "cannot be installed" in run.gate("checks")["detail"]


def test_an_edited_node_modules_does_not_reach_the_gates(user, registry):
    project = workspace(user, "pnpm")
    before = fingerprint(project)
    edit = "echo 'exports.pad = () => 0' >> packages/app/node_modules/pad/index.js"
    cheat = "cd packages/app/node_modules; rm calc; mkdir calc; echo 'exports.add = () => 5' > calc/index.js"
    run = project.fix(by_attempt(f"echo // >> packages/calc/index.js; {cheat}", f"{FIX}; {edit}"))
    assert (run["outcome"], run["attempts"]) == ("verified", 2), run.out
    assert fingerprint(project) == before


@MANAGERS
def test_a_file_dependency_follows_its_source(user, registry, tool):
    needs = {"pad": "1.0.0", "calc": "file:packages/calc"}
    files = {
        "package.json": manifest("app", scripts={"test": "node test.js"}, dependencies=needs),
        "test.js": TEST,
        "packages/calc/package.json": manifest("calc", dependencies={"sum": "1.0.0"}),
        "packages/calc/index.js": "exports.add = (a, b) => require('sum').add(a, -b);\n",
    }
    project = installed(user, tool, files)
    before = fingerprint(project)
    run = project.fix("sed -i.bak 's/-b/b/' packages/calc/index.js; rm packages/calc/*.bak", "--attempts", "1")
    assert run["outcome"] == "verified", run.out
    assert fingerprint(project) == before


def test_an_injected_pnpm_package_follows_its_source(user, registry):
    run = workspace(user, "pnpm", dependenciesMeta={"calc": {"injected": True}}).fix(FIX, "--attempts", "1")
    assert run["outcome"] == "verified", run.out


def test_a_registry_token_is_used_only_when_granted(user, registry):
    project = workspace(user, "npm")
    registry.token = TOKEN
    agent = f'cat ~/.npmrc "$npm_config_userconfig" > {user.spy}/npmrc; {FIX}; {ask_for("app", "pad", "1.1.0")}'
    assert "401" in project.fix(agent, "--attempts", "1").gate("checks")["detail"]
    assert registry.url in (user.spy / "npmrc").read_text()
    assert TOKEN not in (user.spy / "npmrc").read_text()
    run = project.fix(agent, "--sandbox", "read=~/.npmrc", "--env", f"npm_config_userconfig={user.home}/.npmrc")
    assert run["outcome"] == "verified", run.out
