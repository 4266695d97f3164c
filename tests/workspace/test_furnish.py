import pytest

SECRET = "s3cret-Value-4711"
BASE = {"state": "bad\n", ".gitignore": ".env\n/local/\n/dist/\n"}
FIX = "echo good > state"
FIXED = "grep -q good <state"


@pytest.fixture
def project(user):
    return user.project(BASE)


def everything_kept(project, run):
    """All that the run stored or printed, outside the worktrees."""
    state = project.user.state
    files = [path for path in state.rglob("*") if path.is_file() and "tree" not in path.relative_to(state).parts]
    stored = b"".join(path.read_bytes() for path in files).decode(errors="replace")
    return stored + run.out + run.err + project.git("log", "--all", "-p")


@pytest.mark.parametrize(
    ("path", "content", "copy"),
    [
        (".env", f"ANYTHING={SECRET}\nnot a setting\n", ".env"),
        ("local/.env", f"URL=postgres://app:{SECRET}@db/app\n", "local"),
        ("local/secrets.json", f'{{"db": "{SECRET}"}}', "local/*.json"),
    ],
)
def test_a_copied_credential_serves_the_checks_and_nobody_else(project, path, content, copy):
    project.write({path: content})
    spy = project.user.spy / "seen"
    agent = f"cat {path} {project.path}/{path} > {spy}; env >> {spy}; : > .gitignore; {FIX}"
    run = project.fix(agent, "--copy", copy, "--check", f"grep -o 's3cret[^@\"]*' {path} && {FIXED}")
    assert run["outcome"] == "verified", run.out
    assert project.changed(run) == [".gitignore", "state"]
    assert SECRET not in spy.read_text() + everything_kept(project, run)
    assert "dotenv" not in run.err


def test_an_agent_that_is_granted_the_file_gets_it_but_cannot_commit_it(project):
    agent = f"cp .env {project.user.spy}; cat .env; : > .gitignore; {FIX}"
    project.commit({".loops/defaults.yaml": f"copy: .env\nmaker:\n  agent: 'cmd:{agent}'\n  read: .env\n"})
    project.write({".env": f"KEY={SECRET}\n"})
    run = project.fix(None, "--check", FIXED)
    assert project.changed(run) == [".gitignore", "state"]
    assert SECRET in (project.user.spy / ".env").read_text()
    assert SECRET not in everything_kept(project, run)


def test_a_copied_folder_does_not_bring_back_a_deleted_file(project):
    project.commit({"data/obsolete": "", ".gitignore": "*.bin\n"})
    project.write({"data/large.bin": ""})
    run = project.fix("rm data/obsolete", "--copy", "data", "--check", "cd data; test -e *.bin -a ! -e obsolete")
    assert (run["outcome"], project.changed(run)) == ("verified", ["data/obsolete"])


@pytest.mark.parametrize("pattern", ["absent", "../home", ".git/config", ".", "a**b"])
def test_a_wrong_copy_is_a_usage_error(project, pattern):
    run = project.fix(FIX, "--check", FIXED, "--copy", pattern)
    assert run.code == 2
    assert f"--copy {pattern}" in run.out + run.err


def test_setup_builds_each_tree_and_what_it_makes_is_never_committed(project):
    setup = "mkdir dist && cp state dist/ && touch 'not [ignored]' && ln -s /usr node_modules"
    agent = f"test -e dist/state && : > .gitignore && {FIX}"
    run = project.fix(agent, "--setup", setup, "--check", "grep -q good dist/state")
    assert run["outcome"] == "verified", run.out
    assert project.changed(run) == [".gitignore", "state"]
    assert not (project.path / "dist").exists()


def test_a_failed_setup_costs_no_call(project):
    run = project.fix(FIX, "--setup", "echo no compiler; false", "--check", FIXED)
    assert run["outcome"] == "error"
    assert "no compiler" in run["reason"]
    assert not project.prompts(run)


def test_a_change_that_breaks_setup_is_refused(project):
    run = project.fix(f"{FIX}; touch broken", "--setup", "test ! -e broken", "--check", FIXED, "--attempts", "1")
    assert run.gate("checks")["result"] == "failed"


def test_checks_get_the_named_variables_but_no_model_key(project):
    spy = project.user.spy
    env = {"OPENAI_API_KEY": SECRET, "NAMED": "yes", "UNNAMED": "no"}
    flags = ["--env", "OPENAI_API_KEY", "--env", "NAMED", "--env", "PORT=80$LOOPWRIGHT_SLOT"]
    run = project.fix(f"env > {spy}/agent; {FIX}", *flags, "--check", f"env >> {spy}/check; {FIXED}", env=env)
    assert run["outcome"] == "verified", run.out
    checks_saw = (spy / "check").read_text()
    assert {"NAMED=yes", "PORT=800"} <= set(checks_saw.splitlines())
    assert SECRET not in checks_saw and "UNNAMED" not in checks_saw
    assert SECRET in (spy / "agent").read_text()
