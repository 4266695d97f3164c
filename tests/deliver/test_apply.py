import os

import pytest
from support.project import FIX_PYTHON

pytestmark = pytest.mark.usefixtures("quick_check")


LINES = "".join(f"line {number}\n" for number in range(1, 21))
EDIT = "sed 's/line 2$/agent/' notes.txt > new && mv new notes.txt"


def contents(project):
    files = [path for path in project.path.rglob("*") if ".git" not in path.parts and path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mode) for path in [*files, project.path / ".git/index"]}


@pytest.fixture
def verified(project):
    project.commit({"notes.txt": LINES, "logo.bin": b"\0old", "old/file": "old", "run.sh": ""})

    def work(script):
        run = project.fix(f"{FIX_PYTHON}; {script}")
        assert run["outcome"] == "verified", run.err
        return run["run"]

    return work


def test_every_kind_of_change_is_written_once_and_the_index_is_left_alone(project, verified):
    run = verified(r"printf '\0new' > logo.bin; chmod +x run.sh; rm -r old; echo x > old; ln -s calc.py '新 link'")
    index = (project.path / ".git/index").read_bytes()

    first = project.run("apply", run, "--json")
    applied = contents(project)
    second = project.run("apply", run, "--json")

    assert first["applied"] == ["calc.py", "logo.bin", "old", "old/file", "run.sh", "新 link"]
    assert first["next"] == "git diff"
    assert (project.path / "logo.bin").read_bytes() == b"\0new"
    assert (project.path / "old").read_text() == "x\n"
    assert os.access(project.path / "run.sh", os.X_OK)
    assert os.readlink(project.path / "新 link") == "calc.py"
    assert (project.path / ".git/index").read_bytes() == index
    assert (second.code, second["applied"], contents(project)) == (0, [], applied)


@pytest.mark.parametrize("then", ["true", "git add -A", "git commit -am later"])
def test_later_edits_are_merged(project, verified, then):
    run = verified(EDIT)
    mine = LINES.replace("line 19", "mine")
    project.write({"notes.txt": mine, "old/file": "mine"})
    project.sh("sh", "-c", f"chmod +x notes.txt; {then}")

    assert [project.run("apply", run).code for _ in range(2)] == [0, 0]

    assert (project.path / "notes.txt").read_text() == mine.replace("line 2\n", "agent\n")
    assert os.access(project.path / "notes.txt", os.X_OK)
    assert (project.path / "old/file").read_text() == "mine"


@pytest.mark.parametrize(
    ("agent", "later", "named"),
    [
        (EDIT, EDIT.replace("agent", "mine"), "notes.txt"),
        (f"{EDIT}; echo '* merge=union' > .gitattributes", EDIT.replace("agent", "mine"), "notes.txt"),
        (EDIT, "rm notes.txt", "notes.txt"),
        ("rm notes.txt", "echo mine >> notes.txt", "notes.txt"),
        (r"printf '\0agent' > logo.bin", r"printf '\0mine' > logo.bin", "logo.bin"),
        ("echo agent > new", "echo mine > new", "new"),
        ("echo agent > new", "echo mine > new; echo new > .git/info/exclude", "new"),
        ("echo agent > new", "mkdir new; echo mine > new/file", "new"),
        ("mkdir new; echo agent > new/file", "echo mine > new; git add new", "new"),
        ("mkdir new; echo agent > new/file", "ln -s old new", "new"),
        ("rm -r old; echo agent > old", "echo mine > old/mine; git add old", "old"),
    ],
)
def test_a_conflict_writes_nothing(project, verified, agent, later, named):
    run = verified(agent)
    project.sh("sh", "-c", later)
    before = contents(project)

    refusal = project.run("apply", run)

    assert (refusal.code, contents(project)) == (1, before)
    assert "Nothing was applied" in refusal.err and named in refusal.err


@pytest.mark.parametrize(
    "setting", ["git config core.autocrlf true", "echo '*.txt text eol=crlf' > .gitattributes; git add ."]
)
def test_line_endings_follow_the_checkouts_settings(project, verified, setting):
    project.sh("sh", "-c", f"{setting}; rm notes.txt; git checkout notes.txt")
    run = verified(r"printf 'agent\r\n' >> notes.txt")
    mine = f"mine\n{LINES}".replace("\n", "\r\n")
    project.write({"notes.txt": mine})

    assert project.run("apply", run).code == 0

    assert (project.path / "notes.txt").read_bytes().decode() == mine + "agent\r\n"
    assert project.git("diff", "--numstat", "notes.txt") == "2\t0\tnotes.txt"


def test_a_change_outside_a_sparse_checkout_is_written_too(project, verified):
    project.git("sparse-checkout", "set", "tests")
    run = verified("echo agent > old/file; echo agent > old/new")

    assert [project.run("apply", run).code for _ in range(2)] == [0, 0]

    assert {path.name: path.read_text() for path in project.path.glob("old/*")} == {"file": "agent\n", "new": "agent\n"}


def test_unverified_work_takes_a_flag_and_never_brings_a_denied_file(project):
    project.write({".env": "hunter2"})
    maker = "echo tried > notes.txt; echo agent > .env; mkdir .claude; echo {} > .claude/settings.json"
    run = project.fix(maker, "--attempts", "1", "--apply")["run"]

    refusal = project.run("apply", run)
    assert refusal.code == 2 and "--unverified" in refusal.err
    forced = project.run("apply", run, "--unverified", "--json")

    assert (forced["applied"], forced["left_out"]) == (["notes.txt"], [".claude/settings.json", ".env"])
    assert (project.path / ".env").read_text() == "hunter2"


def test_fix_with_apply_keeps_the_branch_when_the_checkout_has_moved_on(project):
    meanwhile = f"echo mine > {project.path}/calc.py"

    run = project.fix(f"{FIX_PYTHON}; {meanwhile}", "--apply", "--sandbox", "off")

    assert (run.code, run["outcome"], run["applied"]) == (1, "verified", None)
    assert run["next"] == f"loopwright diff {run['run']}"
    assert "Nothing was applied" in run.err and f"git merge {run['branch']}" in run.err
    assert (project.path / "calc.py").read_text() == "mine\n"
