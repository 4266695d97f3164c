import json

import jsonschema
import pytest
from patterns.starting import as_its_comment_says
from support.project import answer

from loopwright.api import patterns
from loopwright.core import loop_file, loop_outline, schema
from loopwright.core.documents import parse_yaml
from loopwright.discover import workflows

APPROVE = answer(verdict="approve", findings=[])


@pytest.fixture
def started(user):
    """A repository with a pattern, and one scripted agent for every role."""

    def start(pattern, agent, *flags, files=None):
        defaults = {"maker": f"cmd:{agent}", "sandbox": {"write": [str(user.spy)]}}
        project = user.project({"state": "bad\n", ".loops/defaults.yaml": json.dumps(defaults), **(files or {})})
        written = project.run("init", pattern, *flags)
        assert written.code == 0, written.err
        front_matter = loop_outline.path_of(project.path, pattern).read_text().split("---\n")[1]
        jsonschema.validate(parse_yaml("", front_matter).data, json.loads(schema.SHIPPED.read_text()))
        return project

    return start


def passed(project, pattern):
    done = project.run("run", pattern, "--json")
    assert done.code == 0, done.out + done.err
    return done.json


def test_init_fills_in_this_repository_and_never_overwrites(project):
    project.write({"TODO.md": "- [x] Old\n" + "".join(f"- [ ] Task {n}\n" for n in range(30))})
    assert [each["pattern"] for each in project.run("init", "--json").json] == list(patterns.available())

    written = project.run("init", "backlog", "--json", env={"TZ": "Asia/Tokyo"}, cwd="tests")

    loop = loop_file.load(project.path, written["loop"])
    assert (loop.timezone, loop.discover[0].tasks) == ("Asia/Tokyo", "TODO.md")
    assert "pytest" in loop.checks[0].command
    assert loop.limits.open == 30 and 0.8 * loop.limits.usd_per_day >= 30 * loop.limits.usd
    project.write({".loops/backlog.md": "Mine."})
    assert project.run("init", "backlog").code == 2
    assert (project.path / ".loops/backlog.md").read_text() == "Mine."


@pytest.mark.parametrize("origin", ["", "git@github.com:acme/calc.git", "git@git.example:acme/calc.git"])
def test_every_pattern_is_valid_as_written_and_as_its_comments_say(project, origin, monkeypatch):
    for name in ("GH_REPO", "GH_HOST", "GITHUB_API_URL", "GITHUB_REPOSITORY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "LOOPWRIGHT_HOME"):
        monkeypatch.setenv(name, project.user.env[name])
    if origin:
        project.git("remote", "add", "origin", origin)
    started, raised, notes = {}, {}, {}
    for name in patterns.available():
        notes[name] = " ".join(patterns.write(project.path, name, ["true"]).notes)
        started[name] = loop_file.load(project.path, name)
        if "To have" in (text := loop_outline.path_of(project.path, name).read_text()):
            raised[name] = loop_file.parse(project.path, name, as_its_comment_says(text).encode())

    expected = {
        "daily-triage": ("L1", "0 7 * * *", None),
        "issue-triage": ("L1", "2h", "L1"),
        "changelog-drafter": ("L1", "0 17 * * *", None),
        "post-merge-cleanup": ("L1", "0 18 * * *", "L2"),
        "pr-babysitter": ("L1", "15m", "L2"),
        "ci-sweeper": ("L2", "15m", None),
        "dependency-sweeper": ("L2", "0 6 * * 1", "L3"),
        "issue-to-pr": ("L2", "15m", None),
    }
    for name, levels in expected.items():
        assert (
            started[name].autonomy,
            started[name].schedule,
            (name in raised and raised[name].autonomy) or None,
        ) == levels
    is_github = "github" in origin
    assert (started["dependency-sweeper"].publish == "pr") == is_github
    assert any(source.issues for source in started["daily-triage"].discover) == is_github
    assert ("It reads GitHub" in notes["issue-to-pr"]) != is_github


def test_only_checks_that_every_pull_request_gets_are_required(tmp_path):
    jobs = """
      lint: {name: Lint}
      all: {if: "${{ always() }}"}
      test: {strategy: {matrix: {os: [linux, mac], py: ["3.10", 3.12], exclude: [{os: mac, py: "3.10"}]}}}
      named: {name: "on ${{ matrix.node }}", strategy: {matrix: {include: [{node: 22}]}}}
      deploy: {if: github.ref == 'refs/heads/main'}
      shared: {uses: ./.github/workflows/other.yml}
      planned: {strategy: {matrix: "${{ fromJSON(needs.plan.outputs.matrix) }}"}}
    """
    files = {
        "ci.yml": f"on: {{pull_request: {{branches: [main]}}}}\njobs:{jobs}",
        "docs.yaml": "on: {pull_request: {paths: [docs]}}\njobs: {docs: {}}",
        "release.yml": "on: {push: {tags: [v*]}}\njobs: {release: {}}",
        "broken.yml": "on: [",
    }
    (folder := tmp_path / ".github/workflows").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)

    tests = ["test (linux, 3.10)", "test (linux, 3.12)", "test (mac, 3.12)"]
    assert workflows.check_names(tmp_path, "main") == ["Lint", "all", *tests, "on 22"]


def test_init_raises_no_limit_that_the_defaults_set(started):
    defaults = "limits: {attempts: 1, usd: 1, usd_per_day: 4, open: 2}"
    project = started("keep-green", "", "--check", "true", files={".loops/defaults.yaml": defaults})

    assert loop_file.load(project.path, "keep-green").limits.usd_per_day == 4


def test_backlog_leaves_a_branch_for_each_open_task(started):
    tasks = "- [ ] Second (after: First)\n- [ ] First\n  - [ ] A criterion\n- [x] Old\n"
    project = started("backlog", "echo more >> state", "--check", "true", files={"TASKS.md": tasks})

    runs = passed(project, "backlog")

    assert {run["title"]: project.delivered(run, "state") for run in runs} == {
        "First": "bad\nmore",
        "Second": "bad\nmore\nmore",
    }


def test_keep_green_mends_a_red_check(started):
    project = started("keep-green", "echo good > state", "--check", "grep -q good state")

    (run,) = passed(project, "keep-green")

    assert (run["outcome"], project.delivered(run, "state")) == ("verified", "good")


def test_flaky_gives_three_views_to_one_maker(started, user):
    advise = f"touch notes; {answer(summary='It is the clock.')}"
    agent = f"if [ $LOOPWRIGHT_ROLE = maker ]; then echo good > state; else {advise}; fi"
    fails_once = f"echo >> {user.spy}/runs; grep -q good state || [ $(wc -l < {user.spy}/runs) != 3 ]"
    project = started("flaky", agent, "--check", fails_once)

    (run,) = passed(project, "flaky")

    (to_maker,) = (prompt for call, prompt in project.prompts(run).items() if "maker" in call)
    assert to_maker.count("It is the clock.") == 3
    assert all(name in to_maker for name in ("race", "fixture", "environment"))
    assert (run["outcome"], project.changed(run)) == ("verified", ["state"])


def test_article_is_judged_by_three_reviewers_alone(started):
    write = "mkdir -p docs; echo Hello > docs/article.md"
    project = started("article", f"if [ $LOOPWRIGHT_ROLE = reviewer ]; then {APPROVE}; else {write}; fi")

    (run,) = passed(project, "article")

    reviews = [gate["detail"] for gate in run["evidence"] if gate["gate"] == "review"]
    assert reviews == ["style approved", "code approved", "source approved"]
    assert project.changed(run) == ["docs/article.md"]
