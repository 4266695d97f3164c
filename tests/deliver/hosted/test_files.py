import json
import os
import re
import shutil
import subprocess
import sys
from importlib import metadata

import pytest
from engine.standing.crew import FILES, listing
from ruamel.yaml import YAML
from support.loops import loop_file
from support.machines import machine, with_remote
from support.project import TOOLS, answer

from loopwright.api import hosting
from loopwright.core.errors import UsageError

SOURCE = "git+https://example.com/me/loopwright@1234abcd"
ACTION = TOOLS.parent / "action.yml"
# Its `-m venv` makes an environment whose pip notes what it is asked for, and whose `loopwright` is the one under test.
PYTHON = f"""#!/bin/sh
mkdir -p "$3/bin" && cd "$3/bin"
printf '#!/bin/sh\\necho "$3" > "$HOME/installed"' > pip
printf '#!/bin/sh\\nexec {sys.executable} -P -m loopwright "$@"' > loopwright
chmod +x pip loopwright
"""


@pytest.fixture
def project(user, monkeypatch):
    for name in ("HOME", "LOOPWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    return user.project(FILES)


def stand_in_python(project):
    (python := project.user.bin / "python3").write_text(PYTHON)
    python.chmod(0o755)
    return str(python)


def run_steps(project, steps, event, **inputs):
    """The shell steps, as the runner starts them. Returns the last one's end, the summary and the outputs."""
    root = project.user.root
    values = {"steps.python.outputs.python-path": stand_in_python(project)}
    values |= {f"inputs.{name}": value for name, value in inputs.items()}
    files = {"GITHUB_STEP_SUMMARY": root / "summary", "GITHUB_OUTPUT": root / "outputs"}
    for file in files.values():
        file.write_text("")
    env = (
        project.user.env
        | files
        | {"RUNNER_TEMP": root, "GITHUB_ACTION_PATH": ACTION.parent, "GITHUB_EVENT_NAME": event}
    )
    for step in (step for step in steps if "run" in step):
        own = {name: re.sub(r"\$\{\{ (.*?) }}", lambda m: values.get(m[1], ""), v) for name, v in step["env"].items()}
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(argv, cwd=project.path, env=env | own, capture_output=True, text=True)
    return done, *(file.read_text() for file in files.values())


def test_workflows_pass_actionlint_and_ask_for_no_more_than_their_loops_need(project):
    shared = {"state": "branch", "schedule": "15m"}
    loop_file(project, "quiet", **shared, notify=["$SLACK_URL"])
    loop_file(project, "triage", **shared, discover=["issues", "ci"], propose={"comments": 1}, maker="gemini")
    issues = {"issues": {"label": ["agent", "it's ${{ odd }}"], "mention": True}}
    loop_file(project, "work", **shared, discover=issues, autonomy="L2", publish="pr", reviewers=["codex"])
    ci = {"name": "C++ CI", "on": ["push"], "jobs": {"test": {"runs-on": "ubuntu-latest", "steps": [{"run": "make"}]}}}
    project.write({".github/workflows/ci.yml": json.dumps(ci)})
    with_remote(project)
    done = hosting.install(project.path, "github", None, SOURCE, only_print=False)
    after_ci = [YAML().load(text)["on"].get("workflow_run") for text in done["files"].values()]
    wanted = {"workflows": [r"C\+\+ CI"], "types": ["completed"], "branches": ["loopwright/work/*"]}
    assert after_ci == [None, None, wanted]
    jobs = {path.rpartition("-")[2]: YAML().load(text)["jobs"]["pass"] for path, text in done["files"].items()}
    assert jobs["quiet.yml"]["permissions"] == {"contents": "write"}
    assert {"ANTHROPIC_API_KEY", "SLACK_URL"} < jobs["quiet.yml"]["steps"][-1]["env"].keys()
    writes = {name: [s for s, level in job["permissions"].items() if level == "write"] for name, job in jobs.items()}
    assert writes["triage.yml"] == ["contents", "issues"]
    assert writes["work.yml"] == ["contents", "issues", "pull-requests"]
    assert jobs["work.yml"]["if"].count("github.event.sender.type == 'User'") == 3
    assert "@openai/codex" in jobs["work.yml"]["steps"][2]["run"]
    assert not any("${{" in step.get("run", "") for job in jobs.values() for step in job["steps"])
    assert "starts no CI" in " ".join(done["notes"])

    shutil.copy(ACTION, project.path)
    steps = [{"uses": "./", "id": "it", "with": {"command": "verify", "checks": "true"}}]
    steps.append({"run": 'echo "$SAID"', "env": {"SAID": "${{ steps.it.outputs.outcome }}"}})
    using = {"on": "pull_request", "jobs": {"verify": {"runs-on": "ubuntu-latest", "steps": steps}}}
    project.write({".github/workflows/verify.yml": json.dumps(using)})
    project.sh(str(TOOLS / "actionlint/bin/actionlint"))

    edited = project.path / ".github/workflows/loopwright-work.yml"
    edited.write_text(edited.read_text().replace("ubuntu-latest", "self-hosted"))
    with pytest.raises(UsageError, match="holds edits"):
        hosting.install(project.path, "github", None, SOURCE, only_print=False)
    assert hosting.remove(project.path, "github", "quiet")["loops"] == ["triage", "work"]
    assert "self-hosted" in edited.read_text()


@pytest.mark.parametrize(
    ("host", "keys", "source", "said"),
    [
        ("github", {"state": "local"}, SOURCE, "Add `state: branch`"),
        ("github", {"autonomy": "L3", "auto_merge": {"max_lines": 5}}, SOURCE, "Add `publish: pr`"),
        ("github", {}, "loopwright", "neither an https address"),
        ("github", {}, "git+https://me:secret@example.com/x", "neither an https address"),
        ("routine", {"schedule": "30m"}, SOURCE, "a routine runs at most every 1h"),
    ],
)
def test_a_loop_that_would_not_work_there_is_refused(project, host, keys, source, said):
    loop_file(project, "a", **{"state": "branch", "schedule": "1h"} | keys)
    with pytest.raises(UsageError, match=said):
        hosting.install(project.path, host, "a", source, only_print=False)
    assert sorted(os.listdir(project.path)) == [".git", ".loops", "README.md"]


def test_the_source_is_where_loopwright_was_installed_from(project, monkeypatch):
    loop_file(project, "a", state="branch")
    direct = {"url": "file:///src/loopwright", "dir_info": {}}
    monkeypatch.setattr(metadata.PathDistribution, "read_text", lambda *_: json.dumps(direct))
    with pytest.raises(UsageError, match="Give `--source"):
        hosting.install(project.path, "github", "a", None, only_print=True)
    direct = {"url": "https://example.com/me/loopwright", "vcs_info": {"vcs": "git", "commit_id": "1234abcd"}}
    [text] = hosting.install(project.path, "github", "a", None, only_print=True)["files"].values()
    assert f"loopwright[claude] @ {SOURCE}" in text


def test_a_workflows_steps_report_in_text_and_the_laptop_sees_it(project):
    report = "```\n![x](https://example.com/x) <b>@all</b>\n::error::no"
    loop_file(project, "a", state="branch", maker=f"cmd:{answer(report=report)}", discover=listing(project, "x"))
    remote = with_remote(project)
    [text] = hosting.install(project.path, "github", "a", SOURCE, only_print=False)["files"].values()
    done, summary, outputs = run_steps(
        machine(remote, "runner"), YAML().load(text)["jobs"]["pass"]["steps"], "schedule"
    )
    assert (done.returncode, outputs) == (0, "outcome=reported\nexit-code=0\n"), done.stderr
    assert re.search(rf"^``````text\n.*\n{re.escape(report)}\n.*\n``````$", summary, re.M)
    assert done.stderr.startswith("::stop-commands::")
    [row] = hosting.listing(project.path, "github", None)
    assert row["last_success"] and not row["pushed"]


def test_the_actions_steps_verify_a_change_and_run_no_pull_requests_loop(project):
    steps = YAML().load(ACTION)["runs"]["steps"]
    project.commit({"broken": ""})
    inputs = {"command": "verify", "base": "HEAD~", "checks": "true\ntest ! -e broken\n"}
    done, summary, outputs = run_steps(project, steps, "pull_request", **inputs)
    assert (done.returncode, outputs) == (1, "outcome=failed\nexit-code=1\n"), done.stderr
    assert "test ! -e broken" in summary
    done = run_steps(project, steps, "pull_request", command="run")[0]
    assert done.returncode == 2 and "does not work on `pull_request`" in done.stderr
    assert (project.user.home / "installed").read_text() == f"{ACTION.parent}[claude]\n"


def test_a_routines_set_up_and_commands_keep_their_state_on_a_branch_that_it_may_push(project):
    loop_file(
        project, "a", state="branch", schedule="0 7 * * 1-5", timezone="Asia/Tokyo", discover=listing(project, "x")
    )
    remote = with_remote(project)
    said = project.run("schedule", "install", "--to", "routine", "--source", SOURCE).out
    assert "That is your step" in said and "`0 22 * * 0-4`" in said
    project.commit()
    project.git("push", "-q")

    cloud = machine(remote, "cloud")
    stand_in_python(cloud)
    cloud.sh("env", f"LOOPWRIGHT_PREFIX={cloud.user.root}", "bash", ".claude/skills/loopwright-a/setup.sh")
    skill = (cloud.path / ".claude/skills/loopwright-a/SKILL.md").read_text()
    run = json.loads(cloud.sh(*re.search(r"`(loopwright claude next .*?)`", skill)[1].split(), "--json"))["work"]["run"]
    cloud.sh("sh", "-c", f"""echo '{{"report": "Seen."}}' | loopwright claude record {run}""")
    assert (
        json.loads(remote.git("show", f"claude/loopwright-state:loops/a/runs/{run}.json"))["run"]["report"] == "Seen."
    )
    assert hosting.remove(project.path, "routine", None)["removed"]
    assert os.listdir(project.path / ".claude/skills") == []
