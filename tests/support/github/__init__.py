"""A loopback GitHub over a real bare remote. Requests and replies are validated by githubkit-schemas.

    def test_it(project, github):       # the fixture is `with GitHubServer(project) as github`
        number = github.issue("Add subtracts", by=STRANGER)
        github.label(number, "agent", by=WRITER)
        github.fail("POST", "pulls", 502, after=True)
        project.run("run")
        assert len(github.pulls) == len(github.sent("POST", "pulls")) == 1

`world.py` has what people do and the state to assert on, `server.py` the faults and the request log, and `routes.py`
the API.
"""

from support.github.server import TOKEN, GitHubServer
from support.github.world import ACTIONS, BOT, OWNER, STRANGER, TRIAGER, WRITER

__all__ = ["ACTIONS", "BOT", "OWNER", "STRANGER", "TOKEN", "TRIAGER", "WRITER", "GitHubServer"]
