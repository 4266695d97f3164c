import json
import time

import pytest
from packaging.version import Version
from support.loops import loop_file
from support.project import TOOLS
from support.python import PLAIN_PYTHON

from loopwright.discover.outdated import python_uses, versions

FIRST = 'sh -c "$LOOPWRIGHT_ITEM_UPDATE"'
PROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'


def sweeper(project, check, ignore=(), **options):
    """With no agent to fall back on, so that whatever is verified was made by `update`."""
    keys = {"autonomy": "L2", "first": FIRST, "maker": "cmd:false", "checks": [check]}
    loop_file(project, "bump", discover={"outdated": {"ignore": list(ignore), **options}}, **keys)


def listed(project):
    done = project.run("run", "bump", "--dry-run", "--json")
    assert done.code == 0, done.err
    return [item["fields"] for item in done.json[0]["items"]]


def moves(found):
    return [f"{each['name']} {each['current']} {each['bump']} {each['latest']}" for each in found]


def manifest(name, **fields):
    return json.dumps({"name": name, "version": "1.0.0", "private": True, **fields}, indent=2) + "\n"


@pytest.mark.parametrize(
    ("old", "new", "size"),
    [
        ("1.2.3", "1.2.4", "patch"),
        ("1.2.3", "1.3", "minor"),
        ("1.2", "1.2.post1", "patch"),
        ("0.2.3", "0.2.4", "patch"),
        ("0.2.3", "0.3.0", "major"),
        ("0.0.3", "0.0.4", "major"),
        ("2.0.0rc1", "2.0.0", "major"),
        ("1.2.3", "1!1.2.4", "major"),
    ],
)
def test_the_first_number_that_is_not_zero_is_the_major_one(old, new, size):
    assert versions.size(Version(old), Version(new)) == size


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("~1.2", "1.2.9", "1.3.0"),
        ("1.x", "1.9.0", "2.0.0"),
        (">=1.1 <3", "2.5.0", "3.0.0"),
        ("^1 || ^3.1.0", "3.2.0", "2.0.0"),
        ("1.0.0 - 1.4.0", "1.4.0", "1.4.1"),
        ("^2.0.0-beta.1", "2.0.0", "3.0.0"),
    ],
)
def test_ranges(text, inside, outside):
    admitted = versions.admitted(text)
    assert [versions.admits(admitted, Version(each)) for each in (inside, outside)] == [True, False]


@pytest.mark.parametrize("text", ["latest", "next", "workspace:*", "npm:pad@1", "../pad", "user/repo", "catalog:"])
def test_what_is_no_range(text):
    assert versions.admitted(text) is None


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Dep[fast] == 1.0.0  # why\r", "Dep[fast] == 2.1.0  # why\r"),
        ("dep~=1.0.0; os_name == 'posix'", "dep~=2.1.0; os_name == 'posix'"),
        ("dep>=1, <2", "dep>=2.1.0,<3"),
    ],
)
def test_a_requirement_keeps_its_style_and_its_neighbours(user, before, after):
    others = "\nother-dep==1.0.0\ndep==1.0.0.1; os_name == 'nt'\n"
    project = user.project({"my list.txt": before + others})
    use, _ = python_uses.in_list("my list.txt", before + others, "3.11")

    project.sh("sh", "-c", *python_uses.edits([use], [use.moved_to(Version("2.1.0"))], [], ""))

    assert (project.path / "my list.txt").read_bytes().decode() == after + others
    assert project.git("status", "--short") == ' M "my list.txt"'


@pytest.mark.parametrize("tool", ["npm", "pnpm", "yarn"])
def test_a_patch_behind_a_major_is_locked_exactly_in_every_workspace(user, registry, tool):
    files = {
        ".gitignore": "node_modules/\n",
        "package.json": manifest("top", workspaces=["apps/*"], devDependencies={"pad": "~1.0.0"}),
        "apps/a b/package.json": manifest("a", dependencies={"pad": "^1.0.0"}),
    }
    project = user.project(files | ({"pnpm-workspace.yaml": "packages: [apps/*]\n"} if tool == "pnpm" else {}))
    published = registry.files["/pad"]
    first = json.loads(published)["versions"]["1.0.0"]
    old = {"name": "pad", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": first}}
    registry.files["/pad"] = json.dumps(old).encode()
    project.sh(tool, "install")
    project.commit()
    registry.files["/pad"] = published
    sweeper(project, f"""cd apps/a* && node -p 'require("pad").version' >> {user.spy}/seen""", ["*:m*"])

    (run,) = project.run("run", "bump", "--json").json

    assert (run["outcome"], run["title"]) == ("verified", "Bump pad to 1.0.1"), run
    assert set((user.spy / "seen").read_text().split()) == {"1.0.0", "1.0.1"}
    assert len(project.changed(run)) == 3
    for path in ("package.json", "apps/a b/package.json"):
        assert project.delivered(run, path) + "\n" == files[path].replace("^1.0.0", "^1.0.1").replace(
            "~1.0.0", "~1.0.1"
        )


def test_only_releases_meant_for_use_are_offered_and_a_failed_read_is_no_all_clear(user, registry):
    registry.publish("@team/young", "0.1.0")
    registry.publish("@team/young", "0.1.1")
    registry.publish("@team/young", "0.1.2", deprecated="Broken.")
    registry.publish("@team/young", "0.2.0")
    registry.publish("@team/young", "0.3.0", tag="next")
    registry.publish("@team/young", "0.2.1-rc.1", tag="rc")
    wanted = {"pad": "^1.0.0", "@team/young": "0.1.0", "alias": "npm:pad@1.0.0"}
    project = user.project({"package.json": manifest("app", dependencies=wanted)})
    sweeper(project, "true")
    project.write({"package.json": manifest("app", dependencies=wanted | {"uncommitted": "1.0.0"})})

    # With no lockfile, ^1.0.0 installs 1.1.0 already.
    assert moves(listed(project)) == [
        "@team/young 0.1.0 patch 0.1.1",
        "@team/young 0.1.0 major 0.2.0",
        "pad 1.1.0 major 2.0.0",
    ]

    project.git("checkout", "package.json")
    registry.token = "now-private"
    failed = project.run("run", "bump", "--json")
    assert failed.code == 5 and "The releases of pad could not be read" in failed.json[0]["reason"]


@pytest.mark.parametrize("tool", ["pip", "compiled", "uv", "poetry"])
def test_a_python_patch_is_verified_as_installed(user, index, tool):
    files = {
        "pip": {"requirements.txt": "dep==1.0.0\n"},
        "compiled": {"requirements.in": "dep==1.0.0\n"},
        "uv": {"pyproject.toml": PROJECT + 'dependencies = ["dep==1.0.0"]\n'},
        "poetry": {
            "pyproject.toml": f'[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "own"\n'
            f'url = "{index.url}"\n[tool.poetry.dependencies]\npython = "^3.11"\ndep = "==1.0.0"\n'
        },
    }[tool]
    project = user.project({".gitignore": ".venv\n", "app.py": "", **files})
    project.sh("uv", "venv", "-q", "--python", PLAIN_PYTHON)
    pip = TOOLS.glob("wheels/pip-*") if tool == "pip" else []
    project.sh("uv", "pip", "install", "-q", "dep==1.0.0", *pip)
    lock = {
        "compiled": ["uv", "pip", "compile", "requirements.in", "--generate-hashes", "-o", "requirements.txt"],
        "uv": ["uv", "lock"],
        "poetry": ["poetry", "lock"],
    }.get(tool)
    if lock:  # then widen the range, which keeps what is locked
        project.sh(*lock)
        project.write({n: text.replace("==1.0.0", "^1.0" if tool == "poetry" else ">=1") for n, text in files.items()})
        project.sh(*lock)
    if tool == "uv":  # whose old pin would win over the lockfile
        project.sh("uv", "export", "-o", "requirements.txt")
    project.commit()
    sweeper(project, f"python -c 'import dep; print(dep.VERSION)' >> {user.spy}/seen", ["dep:minor", "dep:major"])

    (run,) = project.run("run", "bump", "--json").json

    assert (run["outcome"], run["title"]) == ("verified", "Bump dep to 1.0.1"), run
    assert set((user.spy / "seen").read_text().split()) == {"1.0.0", "1.0.1"}
    changed = {"uv": ["requirements.txt", "uv.lock"], "poetry": ["poetry.lock"]}.get(tool, ["requirements.txt"])
    assert project.changed(run) == changed


def test_python_bumps_apply_one_after_another_and_an_unknown_package_fails_the_read(user, index):
    files = {"requirements.txt": "dep==1.0.0\n", "pyproject.toml": PROJECT + 'dependencies = ["dep~=1.0.0"]\n'}
    project = user.project({"app.py": "", **files})
    project.sh("uv", "venv", "-q", "--python", PLAIN_PYTHON)
    sweeper(project, "true")

    found = listed(project)

    assert moves(found) == ["dep 1.0.0 patch 1.0.1", "dep 1.0.0 minor 1.1.0", "dep 1.0.0 major 2.0.0"]
    for each, wanted in zip(found, ("~=1.0.0", "~=1.1.0", "~=2.0.0"), strict=True):
        project.sh("sh", "-c", each["update"])
        assert (project.path / "requirements.txt").read_text() == f"dep=={each['latest']}\n"
        assert f'["dep{wanted}"]' in (project.path / "pyproject.toml").read_text()
    project.commit({"requirements-dev.txt": "unknown==1\n"})
    failed = project.run("run", "bump", "--json")
    assert failed.code == 5 and "The releases of unknown could not be read" in failed.json[0]["reason"]


@pytest.mark.parametrize("tool", ["npm", "pip", "uv"])
def test_a_release_is_offered_only_once_it_is_three_days_old(user, registry, index, tool):
    is_node = tool == "npm"
    for version, days in {"1.0.0": 90, "1.0.1": 4, "1.0.2": 2, "2.0.0": 0}.items():
        at = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(time.time() - days * 86400 - 60))
        (registry if is_node else index).publish("new", version, at=at)
    files = {"package.json": manifest("app", dependencies={"new": "1.0.0"})}
    files = files if is_node else {"app.py": "", "requirements.txt": "new==1.0.0\n"}
    project = user.project(files)
    if not is_node:
        project.sh("uv", "venv", "-q", "--python", PLAIN_PYTHON)
        project.sh("uv", "pip", "install", "-q", "new==1.0.0", *(TOOLS.glob("wheels/pip-*") if tool == "pip" else []))
    sweeper(project, "true")

    assert moves(listed(project)) == ["new 1.0.0 patch 1.0.1"]

    if tool == "uv":
        sweeper(project, "true", min_age=0)
        assert moves(listed(project)) == ["new 1.0.0 patch 1.0.2", "new 1.0.0 major 2.0.0"]
