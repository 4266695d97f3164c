"""Several machines, each with its own home, journal and clone of one bare remote."""

import json

from support.project import Project, User


def with_remote(project):
    remote = project.user.root / "remote.git"
    project.commit()
    project.git("clone", "-q", "--bare", ".", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.git("fetch", "-q", "origin")
    project.git("branch", "-q", "-u", "origin/main")
    return Project(project.user, remote)


def machine(remote, name):
    """It shares the first user's `spy` folder, since the loop file names it."""
    (root := remote.user.root / name).mkdir()
    user = User(root)
    user.started, user.spy = remote.user.started, remote.user.spy
    remote.git("clone", "-q", "--no-local", ".", str(root / "checkout"))
    return Project(user, root / "checkout")


def shared(remote, path, loop="work"):
    return json.loads(remote.git("show", f"loopwright-state:loops/{loop}/{path}"))


def everything(remote):
    """Every object that the remote holds, as text."""
    return remote.sh("sh", "-c", "git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'")
