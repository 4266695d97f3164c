import pytest
from support.project import FIX_PYTHON, by_attempt

from loopwright.verify.policy import violations
from loopwright.workspace.repo import Repo

pytestmark = pytest.mark.usefixtures("quick_check")


TOKEN = "ghp_" + "a1" * 18


@pytest.fixture
def judge(project):
    """What the gate says about the change that a script makes."""

    def details(script, before="true"):
        for step in (before, script):
            project.sh("sh", "-c", step)
            project.commit()
        repo = Repo(project.path)
        return "; ".join(found.detail for found in violations(repo, repo.changes("HEAD^", "HEAD"), ["vault/"]))

    return details


@pytest.mark.parametrize(
    ("before", "script", "expected"),
    [
        ("true", "mv calc.py .env", ".env is on the denylist"),
        ("echo rules > AGENTS.md", "mv AGENTS.md notes.md", "AGENTS.md is on the denylist"),
        ("touch Jenkinsfile", "chmod +x Jenkinsfile", "Jenkinsfile is on the denylist"),
        ("true", "ln -s tests .claude", ".claude is on the denylist"),
        ("true", "ln -s tests .github", ".github is on the denylist"),
        ("true", "ln -s tests vault", "vault is on the denylist"),
        ("true", "ln -s /etc/hosts link", "link links to /etc/hosts"),
        ("true", "ln -s ../../up tests/link", "tests/link links to"),
        ("true", "ln -s . here; ln -s here/../up link", "link links to"),
        ("true", "ln -s .env .env.example", "links to .env"),
        ("true", "ln -s vault link", "links to vault"),
        ("ln -s ../calc.py tests/link", "mv tests/link link", "link links to ../calc.py"),
        ("true", f"echo 'key = \"{TOKEN}\"' >> calc.py", "calc.py:3 holds a GitHub token"),
        ("true", "head -c 6000000 /dev/zero > blob", "blob is 6 MB"),
        ("true", "for n in 1 2 3 4 5 6; do head -c 500000$n /dev/zero > $n; done", "over the limit of 25 MB"),
    ],
)
def test_it_refuses(judge, before, script, expected):
    said = judge(script, before)

    assert expected in said and TOKEN not in said


@pytest.mark.parametrize(
    ("before", "script"),
    [
        ("true", "touch secrets.py .env.example; ln -s ../calc.py tests/link"),
        (f"echo {TOKEN} > sample", "echo more >> sample"),
        (f"echo {TOKEN} > sample", "mv sample moved; echo more >> moved"),
        ("head -c 30000000 /dev/zero > data", "echo more >> data"),
        ("head -c 6000000 /dev/zero > data", "mv data moved"),
    ],
)
def test_it_allows(judge, before, script):
    assert judge(script, before) == ""


def test_junk_is_taken_back_and_the_real_file_ships_without_it_in_its_history(project):
    junk = "echo KEY=1 > .env; head -c 6000000 /dev/zero > blob; mkdir .loops; echo x > .loops/defaults.yaml"

    run = project.fix(by_attempt(f"{FIX_PYTHON}; touch real.py; {junk}; git add -A; git commit -m all", "true"))

    assert (run["outcome"], run["attempts"]) == ("verified", 2)
    assert project.git("log", "--name-only", "--format=", f"HEAD..{run['branch']}").split() == ["calc.py", "real.py"]


def test_a_denied_file_in_a_reverted_commit_never_reaches_the_repository(project):
    run = project.fix(f"echo KEY=1 > .env; git add .env; git commit -m a; git revert --no-edit HEAD; {FIX_PYTHON}")

    assert run["outcome"] == "verified"
    assert ".env" not in project.git("log", "--all", "--name-only")


def test_an_agent_cannot_raise_its_limits_or_delete_the_state(project):
    project.commit({".loops/defaults.yaml": "limits: {attempts: 1}\n"})
    raise_limit = "echo 'limits: {attempts: 9}' | tee .loops/defaults.yaml"

    run = project.fix(
        f"{raise_limit} {project.path}/.loops/defaults.yaml; rm -f {project.user.state}/journal.db*; true"
    )

    assert (run["outcome"], run["attempts"], run.gate("policy")["result"]) == ("failed", 1, "failed")
    assert project.run("show", run["run"]).code == 0
    assert project.git("status", "--short") == ""
