import shlex

from engine.scenes import CHECK, QUICK
from support.project import FIX_PYTHON, answer

TOKENS = {"GH_TOKEN": "dummy-publishing-token", "ANTHROPIC_API_KEY": "dummy-model-key", "UNRELATED": "private"}


def test_agents_and_checks_write_only_their_own_files_and_see_no_credentials(project, user):
    secrets = [user.home / name for name in (".ssh/id_ed25519", ".config/gh/hosts.yml", ".aws/credentials")]
    for file in secrets:
        file.parent.mkdir(parents=True)
        file.write_text("dummy")
    unreadable = [*secrets, user.state / "journal.db", project.path / ".git/config"]
    unwritable = [folder / "planted" for folder in (user.home, user.state, project.path, project.path / ".git")]
    tries = [f"cat {path} >/dev/null && echo read {path}" for path in (*unreadable, user.home / ".gitconfig")]
    tries += [f"touch {path} && echo wrote {path}" for path in unwritable]
    probe = user.spy / "probe"
    probe.write_text("\n".join([f"env > {user.spy}/$1.env", f"exec > {user.spy}/$1.could", *tries]))

    run = project.fix(f"sh {probe} agent; {FIX_PYTHON}", "--check", f"sh {probe} check; {CHECK}", env=TOKENS)

    assert run["outcome"] == "verified"
    for who in ("agent", "check"):
        assert (user.spy / f"{who}.could").read_text() == f"read {user.home}/.gitconfig\n"
        env = dict(line.split("=", 1) for line in (user.spy / f"{who}.env").read_text().splitlines())
        assert not env.keys() & TOKENS.keys()
        assert (env["CI"], env["GIT_EDITOR"]) == ("true", "true")


def test_a_secret_split_over_two_writes_is_stored_and_shown_nowhere(project, user):
    secret, shaped = "s3cret-value-0123", "ghp_" + "a1" * 18
    script = user.spy / "agent"
    script.write_text(
        f"printf {secret[:7]}; sleep 0.3; echo {secret[7:]} {shaped}; {FIX_PYTHON}; "
        + answer(summary=f"used {secret} and {shaped}")
    )

    run = project.fix(f"sh {shlex.quote(str(script))}", *QUICK, env={"DEPLOY_TOKEN": secret})

    stored = "".join(file.read_text("latin-1") for file in user.state.rglob("*") if file.is_file())
    shown = run.out + run.err + project.git("log", run["branch"])
    assert "used [redacted] and [redacted]" in shown and "[redacted] [redacted]\n" in stored
    assert secret not in stored + shown and shaped not in stored + shown


def test_a_password_that_is_a_plain_word_derails_nothing(project):
    words = {"POSTGRES_PASSWORD": "postgres", "OTHER_PASSWORD": "finished"}

    run = project.fix(f"{FIX_PYTHON}; echo '# as postgres does' >> calc.py", *QUICK, env=words)

    assert (run["outcome"], run["attempts"]) == ("verified", 1)


def test_not_even_root_reads_the_runners_environment(project, user):
    maker = f"cat /proc/$PPID/environ > {user.spy}/seen; {FIX_PYTHON}"
    assert project.fix(maker, *QUICK, env={"GH_TOKEN": "the-runners-own"}).code == 0
    assert b"the-runners-own" not in (user.spy / "seen").read_bytes()
