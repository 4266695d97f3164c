"""Every week, bump dependencies and merge only the safe ones."""

import json

from patterns.starting import init, one_pass, step_up
from support.github import GitHubServer

WORKFLOW = "on: pull_request\njobs:\n  test:\n    strategy: {matrix: {node: [22, 24]}}\n"
CHECKS = ("test (22)", "test (24)")


def test_only_a_green_patch_that_needed_no_model_is_merged(user, registry):
    registry.publish("trim", "1.0.0", "exports.trim = 1;")
    registry.publish("trim", "1.0.1", "exports.trimmed = 1;")  # a patch that breaks
    wanted = {"name": "app", "dependencies": {"pad": "1.0.0", "trim": "1.0.0"}}
    project = user.project(
        {
            ".github/workflows/ci.yml": WORKFLOW,
            ".gitignore": "node_modules/\n",
            "package.json": json.dumps(wanted, indent=2),
            "app.js": "require('pad').pad('x');\nrequire('trim').trim.toString();\n",
        }
    )
    project.sh("npm", "install")
    project.commit()
    mend = (
        "case $p in *'Bump pad'*) n=pad e=ded;; *) n=trim e=med;; esac; sed -i.x \"s/)\\.$n/&$e/\" app.js; rm app.js.x"
    )
    with GitHubServer(project) as github:
        init(project, "dependency-sweeper", f"p=$(cat); echo >> {user.spy}/calls; {mend}", "--check", "node app.js")
        step_up(project, "dependency-sweeper")
        path = project.path / ".loops/dependency-sweeper.md"
        path.write_text(path.read_text().replace("ignore: []", "ignore: ['pad:minor']"))

        runs = {run["title"]: run for run in one_pass(project, "dependency-sweeper")}

        pulls = {pull.title: pull for pull in github.pulls.values()}
        patch, mended, major = (pulls[f"Bump {each}"] for each in ("pad to 1.0.1", "trim to 1.0.1", "pad to 2.0.0"))
        assert list(project.prompts(runs[patch.title])) == ["1-first-1"]
        assert (user.spy / "calls").read_text() == "\n" * 2
        verified = github.head_of(patch.number)
        for pull in pulls.values():
            for name in CHECKS[: 1 if pull is patch else 2]:
                github.check(github.head_of(pull.number), name)

        one_pass(project, "dependency-sweeper")
        assert not github.sent("PUT", ".*/merge")  # missing CI is not green

        github.check(verified, CHECKS[1])
        one_pass(project, "dependency-sweeper")

        assert [request.body["sha"] for request in github.sent("PUT", ".*/merge")] == [verified]
        assert github.git("rev-parse", "main^{tree}") == runs[patch.title]["tree"]
        assert (
            json.loads(github.git("show", "main:package-lock.json"))["packages"]["node_modules/pad"]["version"]
            == "1.0.1"
        )
        assert (mended.state, major.state) == ("open", "open")
        assert "did not do it alone" in mended.comments[-1].body and "major" in major.comments[-1].body
        assert (user.spy / "calls").read_text() == "\n" * 2
