"""A base that is red only through isolation costs no call. A real bug is not mistaken for that."""

import re
import shlex
import socket
import sys

import pytest
from support.project import BUGGY_PYTHON, FIX_PYTHON

IGNORED = {".gitignore": ".env\n*.env\ndata/\nbuild/\n*.db\nlocal_settings.py\n__pycache__\n"}
LOADS_ENV = "import dotenv; dotenv.load_dotenv('.env'); "
SECRET = "tok-3f9a1c77e2b04d"
CROWD = {f"OPTION_{number}": "on" for number in range(20)}
# The test's body, the checkout's untracked files, the shell's variables, and the flags to add.
CAUSES = {
    "ignored folder": ("open('data/rates.csv')", {"data/rates.csv": ""}, {}, "--copy data"),
    "ignored module": ("import local_settings", {"local_settings.py": ""}, {}, "--copy local_settings.py"),
    "file that the check makes anew": (
        "assert open('dev.db', 'a').tell()", {"dev.db": "rows"}, {}, "--copy dev.db",
    ),
    ".env, named": (LOADS_ENV + "os.environ['API_TOKEN']", {".env": f"API_TOKEN={SECRET}"}, {}, "--copy .env"),
    ".env, silent secret": (
        LOADS_ENV + "token = os.getenv('API_TOKEN', ''); assert token.startswith('tok-')",
        {".env": f"API_TOKEN={SECRET}"}, {}, "--copy .env",
    ),
    ".env, silent setting": (
        LOADS_ENV + "rate = int(os.getenv('RATE', 1)); assert rate * 2 == 6", {".env": "RATE=3"}, {}, "--copy .env",
    ),
    "other file of secrets": (
        "print(open('test.env').read()); assert 'tok-' in open('test.env').read()",
        {"test.env": f"API_TOKEN={SECRET}"}, {}, "--copy test.env",
    ),
    "variable": ("os.environ['API_TOKEN']", {}, {"API_TOKEN": SECRET}, "--env API_TOKEN"),
    "one silent variable of many": (
        f"found = [*map(os.getenv, {list(CROWD)})]; assert found[17]", {}, CROWD, "--env OPTION_17",
    ),
    "two variables": (
        "both = os.getenv('REGION') and os.getenv('ZONE'); assert both", {}, {"REGION": "eu", "ZONE": "b"},
        "--env REGION --env ZONE",
    ),
}  # fmt: skip
BYSTANDERS = {".env": f"API_TOKEN={SECRET}\nPORT=8000\nBASE=http://a.test\n", "data/a": "", "build/a": ""}
REAL_BUGS = {
    "mentions everything": LOADS_ENV + f"{list(CROWD)}, 'data', 'build', int(os.getenv('PORT', 1)); assert add(1, 1)",
    "names a folder, differently each time": "assert add(1, 1), f'no data for {os.urandom(8).hex()}'",
    "shows a setting": LOADS_ENV + "url = os.getenv('BASE', ''); assert f'{url}/{add(1, 1)}' == f'{url}/2'",
    "mocks a refusal": "add(1, 1) or (_ for _ in ()).throw(ConnectionRefusedError())",
    "expects a refusal's words": "assert ('Connection refused' if add(1, 1) else '') == 'Connection refused'",
    "denies itself a file": "add(1, 1) or (_ for _ in ()).throw(PermissionError(13, 'Permission denied', __file__))",
}


def project_with(user, body, untracked=None):
    test = f"import os\nfrom calc import add\n\ndef test_more():\n    {body}\n"
    project = user.project(BUGGY_PYTHON | IGNORED | {"tests/test_more.py": test})
    project.write(untracked or {})
    return project


def refused_with_flags(project, **how):
    run = project.fix(FIX_PYTHON, **how)
    assert (run.code, run["outcome"], project.prompts(run)) == (5, "error", {}), run["reason"]
    return shlex.split(" ".join(re.findall(r"`(--[^`]+)`", run["reason"]))), run["reason"]


@pytest.mark.parametrize("cause", CAUSES)
def test_the_flag_that_is_named_makes_the_run_verify(user, cause):
    body, untracked, env, expected = CAUSES[cause]
    project = project_with(user, body, untracked)

    flags, _ = refused_with_flags(project, env=env)

    assert flags == expected.split()
    assert not any(SECRET.encode() in file.read_bytes() for file in user.state.rglob("*") if file.is_file())
    assert project.fix(FIX_PYTHON, *flags, env=env)["outcome"] == "verified"


@pytest.mark.parametrize("exists", [True, False])
def test_a_denied_write_names_its_folder_and_never_the_whole_home(user, exists):
    folder = user.home / ".calc"
    if exists:
        folder.mkdir()
    project = project_with(user, "os.makedirs(os.path.expanduser('~/.calc/history'), exist_ok=True)")

    flags, reason = refused_with_flags(project)

    assert flags == ["--sandbox", f"write={folder}"]
    assert (f"Create {folder}" in reason) != exists
    folder.mkdir(exist_ok=True)
    assert project.fix(FIX_PYTHON, *flags)["outcome"] == "verified"


@pytest.mark.parametrize("path", [".env.test", "migrations/2.sql"])
def test_an_uncommitted_edit_to_a_denied_path_is_named(user, path):
    project = project_with(user, f"assert 'RATE=2' in open('{path}').read()")
    project.commit({".env.test": "RATE=1\n", ".loops/defaults.yaml": "deny: [migrations/]"})
    project.write({path: "RATE=2\n"})

    _, reason = refused_with_flags(project)

    assert f"a commit of {path}" in reason
    project.commit()
    assert project.fix(FIX_PYTHON)["outcome"] == "verified"


def test_real_values_in_a_tracked_env_file_are_neither_blamed_nor_shown(user):
    project = project_with(user, "assert add(1, 1) and open('.env.test').read()")
    project.commit({".env.test": "API_TOKEN=changeme\n"})
    project.git("update-index", "--skip-worktree", ".env.test")
    project.write({".env.test": f"API_TOKEN={SECRET}\n"})

    run = project.fix(f"cat .env.test {project.path}/.env.test > {user.spy}/seen; {FIX_PYTHON}")

    assert run["outcome"] == "verified", run["reason"]
    assert (user.spy / "seen").read_text() == "API_TOKEN=changeme\n"


def test_a_check_that_makes_up_a_name_at_home_is_offered_its_own_home(user):
    project = project_with(user, "os.mkdir(os.path.expanduser(f'~/.shim-{os.urandom(6).hex()}'))")

    flags, _ = refused_with_flags(project)

    assert project.fix(FIX_PYTHON, *flags)["outcome"] == "verified"


def test_tools_that_would_write_at_home_get_a_folder_of_their_own(user):
    writes = 'touch "${IPYTHONDIR:-$HOME}/history" "${SPAWN_WRAP_SHIM_ROOT:-$HOME}/shim"'
    run = user.project().fix(FIX_PYTHON, "--check", writes)

    assert run["outcome"] == "nothing_to_do", run["reason"]


def test_a_check_with_no_test_report_is_diagnosed_from_its_log(user):
    project = user.project(BUGGY_PYTHON | IGNORED)
    project.write({"data/a": ""})

    run = project.fix(FIX_PYTHON, "--check", f"{sys.executable} -c \"open('data/a')\" && pytest")

    assert run["outcome"] == "error" and "`--copy data`" in run["reason"]


def test_a_service_that_is_down_is_named(user):
    with socket.socket() as service:
        service.bind(("127.0.0.1", 0))
        project = project_with(user, f"import socket; socket.create_connection({service.getsockname()})")

        _, reason = refused_with_flags(project)

        assert "a service is down" in reason and "services: {up, down}" in reason
        service.listen()
        assert project.fix(FIX_PYTHON)["outcome"] == "verified"


@pytest.mark.parametrize("bug", REAL_BUGS)
def test_a_real_bug_is_not_blamed_on_what_merely_lies_around(user, bug):
    project = project_with(user, REAL_BUGS[bug], BYSTANDERS)

    run = project.fix(FIX_PYTHON, env=CROWD | {f"OTHER_{number}": "1" for number in range(600)})

    assert run["outcome"] == "verified", run["reason"]


def test_trust_baseline_overrules_it(user):
    project = user.project(BUGGY_PYTHON | {"calc.py": "import os\nos.environ['REGION']\nadd = int.__add__\n"})

    assert refused_with_flags(project, env={"REGION": "eu"})[0] == ["--env", "REGION"]
    assert project.fix(FIX_PYTHON, "--trust-baseline", env={"REGION": "eu"})["outcome"] == "verified"
