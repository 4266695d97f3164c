import json

from support.project import TOOLS

from loopwright.github.issues import LAST_EDIT

MISTAKES = """
import {validate} from "@octokit/graphql-schema";
console.log(JSON.stringify(process.argv.slice(1).map(query => validate(query).length)));
"""


def test_the_query_fits_the_schema_that_github_publishes(project):
    (project.path / "node_modules").symlink_to(TOOLS / "node/node_modules")

    said = project.sh("node", "--input-type=module", "-e", MISTAKES, LAST_EDIT, LAST_EDIT.replace("editor", "editors"))

    assert json.loads(said) == [0, 1]
